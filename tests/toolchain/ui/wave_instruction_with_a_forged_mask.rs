use rockernel::wave::Number;

// NVIDIA's reduction is undefined for a mask other than the lanes that take part.
fn forge<T: Number>() -> Option<u32> {
    T::INSTRUCTIONS.map(|[sum, ..]| sum(0, 1))
}

fn main() {}

use rockernel::Bits;

struct Line<const EVEN: bool>;

trait Pick {
    type Field;
}

impl Pick for Line<true> {
    type Field = u8;
}

impl Pick for Line<false> {
    type Field = u64;
}

#[derive(Bits, Clone, Copy)]
#[repr(C)]
struct Padded<const N: usize> {
    narrow: <Line<{ line!() % 2 == 0 }> as Pick>::Field,
    wide: <Line<{ line!() % 2 == 0 }> as Pick>::Field,
}

fn main() {}

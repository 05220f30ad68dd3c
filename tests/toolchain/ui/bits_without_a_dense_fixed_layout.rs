use rockernel::Bits;

#[derive(Bits, Clone, Copy)]
struct Unordered {
    a: u32,
}

#[derive(Bits, Clone, Copy)]
#[repr(C)]
struct Padded {
    tag: u8,
    value: u32,
}

#[derive(Bits, Clone, Copy)]
#[repr(C)]
struct PerhapsPadded<T> {
    tag: u8,
    value: T,
}

#[derive(Bits, Clone, Copy)]
#[repr(u8)]
enum Mode {
    On,
}

#[derive(Bits, Clone, Copy)]
#[repr(C)]
#[r#repr(r#align(16))]
struct AlignedByRawNames<T>(T);

fn main() {}

//! Element-wise functions.

rockernel_algorithms::elementwise! {
    pub fn axpy(a: f32, x: f32, y: f32) -> f32 {
        a.mul_add(x, y)
    }

    /// Operands of four sizes, one too large to travel as a scalar argument. One has the function's name.
    pub fn pick(pick: u8, table: [i32; 5], scale: f64) -> i16 {
        (f64::from(table[usize::from(pick % 5)]) * scale) as i16
    }

    /// Panics on a zero, which is what a chunk is padded with.
    pub fn quotient(a: u32, b: u32) -> u32 {
        a / b
    }

    pub fn first_word(record: [u32; 5]) -> i32 {
        record[0] as i32
    }

    pub fn weigh(
        a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: u64,
        h: u64, i: u64, j: u64, k: u64, l: u64, m: u64, n: u64,
    ) -> u64 {
        [a, b, c, d, e, f, g, h, i, j, k, l, m, n].iter().fold(0, |sum, x| sum * 3 + x)
    }
}

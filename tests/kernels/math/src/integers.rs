//! The `integer` module.

use rockernel::integer::*;
use rockernel::prelude::*;

pub fn word_operations<T: Word>([a, b]: [T; 2], [offset, width]: [u32; 2]) -> [T; 6] {
    [
        extract_field(a, offset, width),
        insert_field(a, b, offset, width),
        funnel_shift_left(b, a, offset),
        funnel_shift_right(b, a, offset),
        mul_high(a, b),
        mul_24(a, b),
    ]
}

pub fn byte_operations([a, b, c]: [u32; 3]) -> [u32; 6] {
    let (x, y) = (a.to_le_bytes(), b.to_le_bytes());
    [
        permute_bytes(a, b, c as u16),
        dot_u8x4(x, y, c),
        dot_i8x4(x.map(u8::cast_signed), y.map(u8::cast_signed), c as i32) as u32,
        sum_abs_diff_u8x4(x, y, c),
        dot_packed_u8(a, b, !c),
        dot_packed_i8(a, b, !c as i32) as u32,
    ]
}

#[kernel(instances(u32, i32, u64, i64))]
pub fn words<T: Word>(x: &[[T; 2]], fields: &[[u32; 2]], out: Disjoint<[T; 6]>) {
    for (i, out) in out {
        *out = word_operations(x[i], fields[i]);
    }
}

#[kernel]
pub fn bytes(x: &[[u32; 3]], out: Disjoint<[u32; 6]>) {
    for (i, out) in out {
        *out = byte_operations(x[i]);
    }
}

//! The `integer` module, against definitions that go one bit or one byte at a time.

use math_kernels::integers;
use rockernel::launch;
use test_harness::{Outcome, Test, tests};

use super::random::Random;
use super::{BLOCK, groups};

/// The results of `word_operations` for a type of `size` bits, in their low bits. The operands come
/// extended to 128 bits.
fn bit_by_bit([a, b]: [i128; 2], [offset, width]: [u32; 2], size: u32, signed: bool) -> [i128; 6] {
    let bit = |value: i128, at: u32| value >> at & 1;
    let gather = |source: &dyn Fn(u32) -> i128| (0..size).map(|at| source(at) << at).sum::<i128>();
    let extract = |value, offset: u32, width: u32| {
        let width = width.min(size - offset);
        gather(&|at| match at < width {
            true => bit(value, offset + at),
            false if signed && width > 0 => bit(value, offset + width - 1),
            false => 0,
        })
    };
    let offset = offset % size;
    let joined = |at| {
        if at < size {
            bit(b, at)
        } else {
            bit(a, at - size)
        }
    };
    let inside = |at| at >= offset && at - offset < width;
    [
        extract(a, offset, width),
        gather(&|at| {
            if inside(at) {
                bit(b, at - offset)
            } else {
                bit(a, at)
            }
        }),
        gather(&|at| joined(size + at - offset)),
        gather(&|at| joined(at + offset)),
        a.wrapping_mul(b) >> size,
        extract(a, 0, 24).wrapping_mul(extract(b, 0, 24)),
    ]
}

fn fields_shifts_and_products_match_their_definitions() -> Outcome {
    let gpu = crate::support::gpu();
    let mut random = Random::new(7);
    let counts = || [0, 1, 7, 24, 31, 32, 33, 63, 64, 65, 256, u32::MAX].into_iter();
    let mut fields: Vec<_> = counts()
        .flat_map(|offset| counts().map(move |width| [offset, width]))
        .collect();
    fields.extend((0..500).map(|_| [random.below(64) as u32, random.below(40) as u32]));
    let on_device = gpu.upload(&fields)?;
    macro_rules! check {
        ($($word:ident)*) => {$(
            let x: Vec<_> = fields.iter().map(|_| [random.bits() as $word, random.bits() as $word]).collect();
            let (input, mut out) = (gpu.upload(&x)?, gpu.zeros(x.len())?);
            launch!(integers::words::<$word><<<groups(x.len()), BLOCK>>>(&input, &on_device, &mut out))?;
            for ((x, &field), got) in x.into_iter().zip(&fields).zip(out.to_vec()?) {
                let wanted = bit_by_bit(x.map(i128::from), field, $word::BITS, $word::MIN != 0);
                let wanted = wanted.map(|value| value as $word);
                assert_eq!([got, integers::word_operations(x, field)], [wanted; 2], "{x:x?} {field:?}");
            }
        )*};
    }
    check!(u32 i32 u64 i64);
    Ok(())
}

fn byte_permutes_and_dot_products_match_their_definitions() -> Outcome {
    let mut random = Random::new(8);
    let mut x = vec![
        [u32::MAX; 3],
        [0x8080_8080, 0x8080_8080, i32::MAX as u32],
        [0, u32::MAX, u32::MAX],
    ];
    x.extend((0..1000).map(|_| [(); 3].map(|()| random.bits() as u32)));
    let gpu = crate::support::gpu();
    let (input, mut out) = (gpu.upload(&x)?, gpu.zeros(x.len())?);
    launch!(integers::bytes<<<groups(x.len()), BLOCK>>>(&input, &mut out))?;
    for (x @ [a, b, c], got) in x.into_iter().zip(out.to_vec()?) {
        let byte = |n: u32| i64::from(([a, b][n as usize / 4] >> (n % 4 * 8)) as u8);
        let signed = |n| i64::from(byte(n) as i8);
        let total = |start: u32, term: &dyn Fn(u32) -> i64| {
            (i64::from(start) + (0..4).map(term).sum::<i64>()) as u32
        };
        let wanted = [
            total(0, &|n| byte(c >> (4 * n) & 7) << (8 * n)),
            total(c, &|n| byte(n) * byte(n + 4)),
            total(c, &|n| signed(n) * signed(n + 4)),
            total(c, &|n| (byte(n) - byte(n + 4)).abs()),
            total(!c, &|n| byte(n) * byte(n + 4)),
            total(!c, &|n| signed(n) * signed(n + 4)),
        ];
        assert_eq!([got, integers::byte_operations(x)], [wanted; 2], "{x:x?}");
    }
    Ok(())
}

pub fn tests() -> Vec<Test> {
    tests![
        fields_shifts_and_products_match_their_definitions,
        byte_permutes_and_dot_products_match_their_definitions
    ]
}

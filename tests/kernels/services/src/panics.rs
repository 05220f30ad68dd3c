//! Kernels that fail.

use core::fmt;

use rockernel::prelude::*;

/// This file, in which the tests look up the lines that panics report.
pub const SOURCE: &str = include_str!("panics.rs");

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: Disjoint<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

#[kernel]
pub fn assert_not(culprit: usize) {
    assert!(workitem::global_index() != culprit, "this is the one");
}

#[kernel]
pub fn all_fail() {
    panic!("work-item {} gives up", workitem::global_index());
}

/// Panics that need no formatting on the GPU. The host runs this too, for the expected messages.
#[inline(always)]
pub fn fail_plainly(case: u32, x: &[u32], f: f32) -> u32 {
    let (n, big) = (x[0], x[1] as usize);
    match case {
        0 => x[big],
        1 => x[..big].len() as u32,
        2 => x[big..].len() as u32,
        3 => x[n as usize + 1..n as usize].len() as u32,
        4 => x.get(big).copied().unwrap(),
        5 => x.get(big).copied().expect("no such {element}"),
        6 => n / (n - 1),
        7 => u8::try_from(big).unwrap().into(),
        8 => panic!(
            "{f:+08.2} {n:#06x} {:?} {}",
            f > 0.0,
            char::from(n as u8 + b'a')
        ),
        9 => {
            assert_eq!(-(big as i64), 7);
            0
        }
        10 => {
            assert_ne!(f, f.abs(), "after {n} steps");
            0
        }
        11 => {
            assert_eq!([n, 2], [3, n]);
            0
        }
        12 => unreachable!(),
        13 => {
            let mut three = [0; 3];
            three.copy_from_slice(x);
            three[2]
        }
        // Only the value tells whether these two are too small or too large, and some releases of Rust say which.
        14 => u8::try_from(x[2] as i32 - x[3] as i32).unwrap().into(),
        15 => u8::try_from(x[1] as i32 - x[3] as i32).unwrap().into(),
        16 => <[u32; 3]>::try_from(x).unwrap()[0],
        17 => core::alloc::Layout::from_size_align(1, big).unwrap().size() as u32,
        _ => 0,
    }
}

pub const PLAIN_CASES: u32 = 18;

#[kernel]
pub fn plain(case: u32, x: &[u32], f: f32, out: Scatter<u32>) {
    out.set(0, fail_plainly(case, x, f));
}

#[derive(Debug, PartialEq)]
pub enum Shape {
    Point,
    Circle { centre: (f32, f32), radius: u64 },
}

/// Panics whose messages only their `fmt` methods know.
pub fn fail_richly(case: u32, n: u32, f: f32) {
    let circle = Shape::Circle {
        centre: (f, -f),
        radius: n.into(),
    };
    match case {
        0 => assert_eq!(circle, Shape::Point),
        1 => panic!("{circle:#.1?}"),
        2 => (n == 0).then_some(()).ok_or(circle).expect("not round"),
        3 => panic!("{} {n} {f} {} {}", n + 1, n + 2, u128::from(n) << 100),
        4 => panic!("{f:>0$.1$}", n as usize + 9, n as usize),
        5 => panic!("{}", ["even", "odd"][n as usize % 2]),
        _ => {}
    }
}

pub const RICH_CASES: u32 = 6;

#[kernel]
pub fn rich(case: u32, n: u32, f: f32) {
    fail_richly(case, n, f);
}

#[kernel]
pub fn endless_message() {
    panic!(
        "{}",
        fmt::from_fn(|f| (0u32..).try_for_each(|i| write!(f, "{i} ")))
    );
}

#[kernel]
pub fn panic_while_formatting(x: &[u32]) {
    panic!(
        "so far {}",
        fmt::from_fn(|f| write!(f, "{}", x[x.len()..][0]))
    );
}

#[inline(never)]
#[track_caller]
fn require_small(n: u32) {
    assert!(n < 10, "{n} is too large");
}

#[kernel]
pub fn blame_the_caller(a: u32, b: u32) {
    require_small(a);
    require_small(b);
}

#[kernel(workgroup_size = 256)]
pub fn fail_before_barrier(culprit: usize, out: Scatter<u32>, #[shared] tile: Shared<u32, 256>) {
    let me = workitem::local_index();
    assert!(me != culprit, "not coming");
    tile.set(me, 1);
    workgroup::barrier();
    out.set(me, tile.get(255 - me));
}

/// The last wave would raise the flag that the others wait for.
#[kernel(workgroup_size = 256)]
pub fn fail_before_flag(fail: bool, flag: &[Atomic<u32>]) {
    let me = workitem::local_index();
    if me == 255 {
        assert!(!fail, "no flag today");
        flag[0].store(1);
    } else if me < 128 {
        grid::spin_until(|| flag[0].load() != 0);
        flag[1].fetch_add(1);
    }
}

/// One work-item panics: in the kernel's own code, in a function that stays one, or with a formatted message.
#[kernel]
pub fn by_route(route: u32, culprit: u32) {
    let through_a_pointer: fn() = core::hint::black_box(|| panic!("called"));
    if workitem::local_index() as u32 == culprit {
        match route {
            0 => panic!("inline"),
            1 => through_a_pointer(),
            _ => panic!("{:?}", Shape::Point),
        }
    }
}

/// In each round one lane lets the workgroup go on, its own wave included.
#[kernel]
pub fn fail_before_own_flag(bad_round: u32, limits: &[u32], flag: &[Atomic<u32>]) {
    for round in 1..=limits[0] {
        if workitem::local_index() == 5 {
            assert!(round != bad_round, "not in round {round}");
            flag[0].store(round);
        }
        rockernel::wave::barrier();
        grid::spin_until(|| flag[0].load() >= round);
    }
}

//! Launches around the limit of 2³¹ work-items, beyond which indices need 64 bits.
//!
//! The emulator would take hours for one. But a kernel reads the launch's sizes from its argument block, so it can
//! be told of a huge grid while only a few of that grid's workgroups run.

use entries_kernels::bundle;
use entries_kernels::shapes::milestones;
use rockernel::__private::abi::Header;
use rockernel::{Arg, Bits, DeviceKind, Launch, launch};
use test_harness::{Outcome, Test, tests};

use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        indices_go_on_past_32_bits,
        a_fast_entry_is_for_at_most_two_gibi_work_items,
    ]
}

/// The workgroup size of `milestones`.
const ITEMS: u32 = 1024;

/// The argument block of `milestones`.
#[derive(Bits, Clone, Copy)]
#[repr(C)]
struct Arguments {
    header: Header,
    found: u64,
    len: u64,
}

impl Arguments {
    /// For a grid of `x` by `y` workgroups, and two counters at the address `found`.
    fn new([x, y]: [u32; 2], found: u64) -> Self {
        let header = Header {
            grid: [x, y, 1],
            workgroup_items: ITEMS,
            block: [ITEMS, 1, 1],
            work_items: work_items([x, y]),
            ..Header::default()
        };
        Self {
            header,
            found,
            len: 2,
        }
    }
}

fn work_items([x, y]: [u32; 2]) -> u64 {
    u64::from(x) * u64::from(y) * u64::from(ITEMS)
}

/// How many indices of a grid are multiples of 2³⁰, and the greatest of them.
fn expected(grid: [u32; 2]) -> [u64; 2] {
    let count = work_items(grid).div_ceil(1 << 30);
    [count, (count - 1) << 30]
}

fn indices_go_on_past_32_bits() -> Outcome {
    // Each row has 2³⁰ work-items, so the grid's first column holds every milestone.
    const GRID: [u32; 2] = [1 << 20, 9];
    let gpu = gpu();
    let bundle = bundle()?;
    let image = bundle.image_for(gpu.properties().arch.parse()?);
    let mut kernels = bundle.kernels.iter();
    let listing = kernels.find(|kernel| kernel.name == milestones().name());
    // SAFETY: our own build made the image, and it has no initialisers.
    let module = unsafe { gpu.load_module(image.ok_or("no code for this device")?.bytes) }?;
    let general_entry = module.kernel(&listing.ok_or("no such kernel")?.symbol)?;

    let mut found = gpu.upload(&[0u64; 2])?;
    let arguments = Arguments::new(GRID, found.as_mut_ptr().expose_provenance() as u64);
    gpu.synchronize()?;
    // SAFETY: this is the kernel's argument block. The kernel cannot panic, so it needs no place to report to.
    // It touches only `found`, which nothing else uses until the wait below.
    unsafe { general_entry.launch(Launch::new([1, GRID[1]], ITEMS), &[Arg::value(arguments)]) }?;
    gpu.synchronize()?;
    assert_eq!(found.to_vec()?, expected(GRID));

    // This device is fast enough to run whole grids too.
    if gpu.properties().kind == DeviceKind::Cuda {
        for grid in [[1 << 21, 1], [(1 << 21) + 1, 1], [1 << 21, 3]] {
            found.fill(0)?;
            launch!(milestones<<<grid, ITEMS>>>(&mut found))?;
            assert_eq!(found.to_vec()?, expected(grid), "{grid:?}");
        }
    }
    Ok(())
}

fn a_fast_entry_is_for_at_most_two_gibi_work_items() -> Outcome {
    let bundle = bundle()?;
    let entry = bundle.fast_entry(milestones().name(), gpu().properties().arch.parse()?);
    let conditions = &entry.ok_or("the kernel has no fast entry")?.conditions;
    for (workgroups, is_fast) in [(1 << 21, true), ((1 << 21) + 1, false), (1 << 22, false)] {
        let arguments = Arguments::new([workgroups, 1], 0);
        // SAFETY: a `Bits` type has no padding.
        let block: [u8; size_of::<Arguments>()] = unsafe { std::mem::transmute(arguments) };
        assert_eq!(conditions.hold(&block), is_fast, "{workgroups} workgroups");
    }
    Ok(())
}

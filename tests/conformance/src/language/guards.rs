//! A test of the arch may have any form, also before an intrinsic that takes vectors.

use language_kernels::guards::{SPELLINGS, guarded};
use rockernel::{DeviceKind, f16, launch};
use test_harness::{Outcome, Test, tests};

use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![each_arch_runs_only_the_intrinsics_that_its_tests_let_through]
}

fn each_arch_runs_only_the_intrinsics_that_its_tests_let_through() -> Outcome {
    let gpu = gpu();
    let mut out = gpu.zeros::<f32>(SPELLINGS + 2)?;
    launch!(guarded<<<1, 1>>>([3.0, 4.0].map(f16::from_f32), [1, 20, 300, 4000], &mut out))?;
    let is_gfx942 = gpu.properties().arch.starts_with("gfx942");
    let is_nvidia = gpu.properties().kind == DeviceKind::Cuda;
    let mut expected = vec![if is_gfx942 { 25.0 } else { -1.0 }; SPELLINGS];
    expected.extend([if is_nvidia { 1220.0 } else { -1.0 }, 4321.0]);
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}

//! Code objects from clang, which have line tables only with `-g`, and no annotations.

use rockernel::emulator::{Checks, checking, profile};
use rockernel::{Arg, Device, Launch};
use rockernel_code_object::CodeObject;
use test_harness::{Outcome, Test, assert_fails, tests, tools};

use crate::{ARCHS, gpus};

pub fn tests() -> Vec<Test> {
    tests![
        a_race_in_hip_is_reported_with_or_without_lines,
        the_last_workgroup_may_read_what_the_others_released,
        damaged_line_tables_cost_only_the_lines,
    ]
}

const SOURCE: &str = r#"#include "prelude.h"
extern "C" __global__ void mirror(unsigned *data, unsigned *) {
  __shared__ unsigned tile[256];
  tile[threadIdx.x] = threadIdx.x;
  data[threadIdx.x] = tile[255 - threadIdx.x];
}
extern "C" __global__ void sum(unsigned *data, unsigned *done) {
  if (threadIdx.x != 0) return;
  data[1 + blockIdx.x] = blockIdx.x;
  if (__hip_atomic_fetch_add(done, 1, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_AGENT) == 99)
    for (int i = 1; i <= 100; i++) data[0] += data[i];
}
"#;

/// Runs a kernel with every check, and returns the first word of its `data`.
fn run(gpu: &Device, image: &[u8], name: &str, groups: u32) -> rockernel::Result<u32> {
    let (mut data, mut done) = (gpu.zeros::<u32>(256)?, gpu.zeros::<u32>(1)?);
    // SAFETY: the source has no initialisers, and its kernels stay within these buffers.
    checking(Checks::ALL, || unsafe {
        let kernel = gpu.load_module(image)?.kernel(name)?;
        let arguments = [Arg::writes(&mut data), Arg::writes(&mut done)];
        kernel.launch(Launch::new(groups, 256), &arguments)
    })?;
    Ok(data.to_vec()?[0])
}

fn a_race_in_hip_is_reported_with_or_without_lines() -> Outcome {
    for (gpu, arch) in gpus()?.iter().zip(ARCHS) {
        let image = tools::build_hip(SOURCE, arch, &["-g"])?;
        let parts = ["`mirror`", "data race", "in.cu:4\n", "in.cu:5\n"];
        assert_fails(run(gpu, &image, "mirror", 1), &parts);
        let image = tools::build_hip(SOURCE, arch, &[])?;
        assert_fails(run(gpu, &image, "mirror", 1), &["data race", "] at 0x"]);
    }
    Ok(())
}

fn the_last_workgroup_may_read_what_the_others_released() -> Outcome {
    for (gpu, arch) in gpus()?.iter().zip(ARCHS) {
        let (image, mut sum) = (tools::build_hip(SOURCE, arch, &[])?, 0);
        let profiles = profile(gpu, || {
            run(gpu, &image, "sum", 100).map(|found| sum = found)
        })?;
        assert_eq!(sum, (0..100).sum::<u32>());
        let profile = &profiles[0];
        assert_eq!(
            (&*profile.kernel, profile.total.atomics.bytes),
            ("sum", 400)
        );
        assert!(profile.lines.is_empty());
        let mut odd = profile.clone();
        odd.kernel = "a\"b\\c\nd é".into();
        let parsed: serde_json::Value = serde_json::from_str(&odd.to_json())?;
        assert_eq!(parsed["kernel"], odd.kernel);
    }
    Ok(())
}

fn damaged_line_tables_cost_only_the_lines() -> Outcome {
    let (gpu, image) = (&gpus()?[0], tools::build_hip(SOURCE, ARCHS[0], &["-g"])?);
    let object = CodeObject::parse(&image)?;
    let mut random = fastrand::Rng::with_seed(7);
    for name in [".debug_line", ".debug_info", ".debug_abbrev", ".debug_addr"] {
        let section = object.section(name).ok_or(name)?;
        let start = section.as_ptr().addr() - image.as_ptr().addr();
        for _ in 0..100 {
            let mut damaged = image.clone();
            for _ in 0..random.usize(1..4) {
                damaged[start + random.usize(..section.len())] = random.u8(..);
            }
            assert_fails(run(gpu, &damaged, "mirror", 1), &["data race"]);
        }
    }
    Ok(())
}

//! Kernels built from HIP C++ by clang, or from the same source by nvcc.

use std::process::Command;
use std::sync::OnceLock;

use host_kernels::steps::step;
use rockernel::{Arg, Buffer, Device, DeviceKind, ForeignKernel, ForeignModule, Launch, launch};
use test_harness::{Outcome, Test, assert_mentions, not_run, tests, tools};

use super::support::{after_steps, assert_error, delay, ramp};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        foreign_and_rust_kernels_are_ordered_on_one_buffer,
        a_foreign_kernel_has_attributes_and_launch_sized_lds,
        foreign_variables_are_read_and_written,
        a_module_lives_while_a_launch_or_a_graph_needs_it,
        arguments_are_checked_against_the_metadata,
        a_missing_name_is_an_error_that_lists_the_others,
        a_corrupt_image_is_refused,
    ];
    if gpu().properties().kind != DeviceKind::Cuda {
        tests.extend(tests![an_offload_bundle_gives_the_devices_own_code]);
    }
    tests
}

const SOURCE: &str = r#"
#ifdef __AMDGCN__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __launch_bounds__(n) __attribute__((amdgpu_flat_work_group_size(1, n)))
#define ME __builtin_amdgcn_workitem_id_x()
#define __syncthreads() \
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")
#else
#define ME threadIdx.x
#endif
struct Terms { unsigned short small[2]; unsigned large; };

extern "C" {
__device__ unsigned factor = 31;
__device__ unsigned launches;
__device__ unsigned table[4] = {10, 20, 30, 40};

__global__ void step(unsigned char by, Terms terms, unsigned *values, double more) {
  values[ME] = values[ME] * factor + by + terms.small[1] + terms.large + (unsigned)more;
}
__global__ void __launch_bounds__(64) reverse(const unsigned *from, unsigned *to) {
  extern __shared__ unsigned tile[];
  tile[ME] = from[ME];
  __syncthreads();
  to[ME] = tile[63 - ME];
}
__global__ void tally() { launches += 1; }
}
"#;

fn arch() -> String {
    gpu().properties().arch.split(':').take(1).collect()
}

fn build_ptx() -> Outcome<Vec<u8>> {
    let Some(nvcc) = tools::find("nvcc") else {
        return not_run("nvcc is not on the PATH");
    };
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("in.cu"), SOURCE)?;
    tools::output(
        Command::new(nvcc)
            .current_dir(&folder)
            .args(["--ptx", "in.cu"]),
    )?;
    Ok(std::fs::read(folder.path().join("in.ptx"))?)
}

fn image() -> Outcome<&'static [u8]> {
    static IMAGE: OnceLock<Vec<u8>> = OnceLock::new();
    if let Some(image) = IMAGE.get() {
        return Ok(image);
    }
    let image = match gpu().properties().kind {
        DeviceKind::Cuda => build_ptx()?,
        _ => tools::build_hip(SOURCE, &arch(), &[])?,
    };
    Ok(IMAGE.get_or_init(|| image))
}

fn load_image(image: &[u8]) -> rockernel::Result<ForeignModule> {
    // SAFETY: the source has no initialisers.
    unsafe { gpu().load_module(image) }
}

/// A new copy of the module, whose variables have their initial values.
pub fn load() -> Outcome<ForeignModule> {
    Ok(load_image(image()?)?)
}

/// Does what the Rust kernel `step` does with 4321.
fn foreign_step(
    kernel: &ForeignKernel,
    stream: &rockernel::Stream,
    values: &mut Buffer<u32>,
) -> rockernel::Result<()> {
    let launch = Launch::new(1, values.len()).stream(stream);
    let arguments = [
        Arg::value(1u8),
        Arg::value([20u32 << 16, 300]),
        Arg::writes(values),
        Arg::value(4000.5f64),
    ];
    // SAFETY: there is an element for each work-item.
    unsafe { kernel.launch(launch, &arguments) }
}

/// Launches `tally`.
pub fn tally(module: &ForeignModule) -> rockernel::Result<()> {
    // SAFETY: one work-item adds to one variable.
    unsafe { module.kernel("tally")?.launch(Launch::new(1, 1), &[]) }
}

fn foreign_and_rust_kernels_are_ordered_on_one_buffer() -> Outcome {
    let (kernel, stream, mut values) = (
        load()?.kernel("step")?,
        gpu().stream()?,
        gpu().upload(&ramp(70))?,
    );
    delay(&gpu().default_stream()?)?;
    launch!(step<<<1, 64>>>(1, &mut values))?;
    foreign_step(&kernel, &stream, &mut values)?;
    launch!(step<<<1, 64>>>(2, &mut values))?;
    assert_eq!(values.to_vec()?, after_steps(&ramp(70), &[1, 4321, 2]));
    Ok(())
}

fn a_foreign_kernel_has_attributes_and_launch_sized_lds() -> Outcome {
    let (kernel, from, mut to) = (
        load()?.kernel("reverse")?,
        gpu().upload(&ramp(64))?,
        gpu().zeros::<u32>(64)?,
    );
    assert_eq!(kernel.attributes().max_workgroup_size, 64);
    assert!(kernel.attributes().registers > 0 && kernel.occupancy(64, 256)? > 0);
    let arguments = [Arg::reads(&from), Arg::writes(&mut to)];
    // SAFETY: the first launch is refused, and in the second each array has 64 elements.
    unsafe {
        assert_error!(
            kernel.launch(Launch::new(1, 65), &arguments),
            Launch,
            "reverse",
            "65",
            "64"
        );
        kernel.launch(Launch::new(1, 64).shared(256), &arguments)?;
    }
    drop(arguments);
    assert_eq!(to.to_vec()?, Vec::from_iter((1..=64).rev()));
    Ok(())
}

fn foreign_variables_are_read_and_written() -> Outcome {
    let (module, stream, mut values) = (load()?, gpu().stream()?, gpu().upload(&[2])?);
    tally(&module)?;
    tally(&module)?;
    assert_eq!(
        (
            module.read::<u32>("launches")?,
            load()?.read::<u32>("launches")?
        ),
        (2, 0)
    );
    assert_eq!(module.read::<[u32; 4]>("table")?, [10, 20, 30, 40]);
    assert_error!(module.read::<u64>("factor"), InvalidValue, "4 bytes", "u64");

    // SAFETY: the kernel takes any factor.
    unsafe { module.write("factor", 5000u32) }?;
    foreign_step(&module.kernel("step")?, &stream, &mut values)?;
    assert_eq!(values.to_vec()?, [14_321]);
    Ok(())
}

fn a_module_lives_while_a_launch_or_a_graph_needs_it() -> Outcome {
    let (stream, mut values) = (gpu().stream()?, gpu().upload(&ramp(9))?);
    let (first, second) = (load()?.kernel("step")?, load()?.kernel("step")?);
    let graph = gpu().capture(|stream| foreign_step(&second, stream, &mut values))?;
    delay(&stream)?;
    foreign_step(&first, &stream, &mut values)?;
    drop((first, second));
    gpu().trim()?;
    graph.launch()?;
    drop(graph);
    assert_eq!(values.to_vec()?, after_steps(&ramp(9), &[4321, 4321]));
    Ok(gpu().trim()?)
}

fn arguments_are_checked_against_the_metadata() -> Outcome {
    let (kernel, values) = (load()?.kernel("step")?, gpu().zeros::<u32>(1)?);
    let elsewhere = Device::open("emu:gfx1100:7")?.zeros::<u32>(1)?;
    let with = |index: usize, wrong: Option<Arg<'_>>| {
        let mut arguments = vec![
            Arg::value(0u8),
            Arg::value([0u32; 2]),
            Arg::reads(&values),
            Arg::value(0f64),
        ];
        drop(arguments.splice(index..arguments.len().min(index + 1), wrong));
        // SAFETY: each launch is refused, and would have no work-items.
        unsafe { kernel.launch(Launch::new(0, 1), &arguments) }
    };
    assert_error!(with(3, None), Arguments, "step", "takes 4, and got 3");
    assert_error!(with(4, Some(Arg::value(0u8))), Arguments, "got 5");
    assert_error!(
        with(0, Some(Arg::value(0u32))),
        Arguments,
        "argument 1",
        "1 bytes",
        "4 bytes"
    );
    assert_error!(
        with(1, Some(Arg::value([0u32; 3]))),
        Arguments,
        "argument 2",
        "12 bytes"
    );
    assert_error!(with(2, Some(Arg::value(0u32))), Arguments, "argument 3");
    assert_error!(
        with(3, Some(Arg::reads(&values))),
        Arguments,
        "argument 4",
        "pointer"
    );
    assert_error!(with(2, Some(Arg::reads(&elsewhere))), MixedDevices);
    Ok(with(2, Some(Arg::pointer(values.as_ptr())))?)
}

fn a_missing_name_is_an_error_that_lists_the_others() -> Outcome {
    let module = load()?;
    let mut names = Vec::from_iter(module.kernel_names());
    names.sort_unstable();
    assert_eq!(names, ["reverse", "step", "tally"]);
    assert_mentions(
        format_args!("{module:?} {:?}", module.kernel("tally")?),
        &["reverse", "(tally on", gpu().name()],
    );
    for name in ["stop", "", "step\0"] {
        assert_error!(module.kernel(name), NoSymbol, name, "tally");
        assert_error!(module.address(name), NoSymbol, name);
    }
    Ok(())
}

fn a_corrupt_image_is_refused() -> Outcome {
    let image = image()?;
    let mut damaged: Vec<&[u8]> = vec![
        b"",
        b"\x7fELF",
        b"no code",
        &[0xff; 100],
        b"__CLANG_OFFLOAD_BUNDLE__\x01",
    ];
    let misspelt = String::from_utf8_lossy(image).replace("ret;", "rot;");
    match gpu().properties().kind {
        DeviceKind::Cuda => damaged.push(misspelt.as_bytes()),
        _ => damaged.extend((1..image.len()).step_by(97).map(|len| &image[..len])),
    }
    for image in damaged {
        assert_error!(load_image(image), BadCode);
    }
    Ok(tally(&load()?)?)
}

fn an_offload_bundle_gives_the_devices_own_code() -> Outcome {
    let bundle = |arch: &str| {
        tools::build_hip(
            SOURCE,
            arch,
            &["--gpu-bundle-output", "--offload-arch=gfx803"],
        )
    };
    let (stream, mut values) = (gpu().stream()?, gpu().upload(&ramp(9))?);
    foreign_step(
        &load_image(&bundle(&arch())?)?.kernel("step")?,
        &stream,
        &mut values,
    )?;
    assert_eq!(values.to_vec()?, after_steps(&ramp(9), &[4321]));

    for image in [bundle("gfx803")?, tools::build_hip(SOURCE, "gfx803", &[])?] {
        assert_error!(
            load_image(&image),
            NoCode,
            "gfx803",
            &format!("--offload-arch={}", arch())
        );
    }
    Ok(())
}

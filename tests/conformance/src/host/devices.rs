//! Finding devices, and using several at once.

use std::fmt::Debug;

use host_kernels::statics::STATE;
use host_kernels::steps::{step, step_by};
use rockernel::{Device, DeviceKind, launch};
use test_harness::{Outcome, Test, assert_mentions, tests};

use super::support::{Gate, after_steps, assert_error, delay, elsewhere, peer, ramp};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        every_listed_device_opens_under_its_name,
        properties_describe_a_gpu,
        hip_ordinals_map_both_ways,
        a_bad_name_is_an_error_that_lists_good_ones,
        handles_cross_threads_and_print_readably,
        a_stream_stays_on_its_device_on_any_thread,
        peer_copies_are_ordered_on_both_devices,
        rows_and_pinned_memory_are_copied_between_devices,
        a_stream_waits_for_another_devices_event,
        each_device_has_its_own_statics,
        mixed_devices_are_refused,
        devices_of_different_archs_work_side_by_side,
    ]
}

fn every_listed_device_opens_under_its_name() -> Outcome {
    let names = Device::list()?;
    for name in &names {
        let device = Device::open(name)?;
        assert_eq!(device.name(), name);
        assert_eq!(device, Device::open(name)?);
        assert_eq!(device.upload(&[7u8, 8])?.to_vec()?, [7, 8]);
    }
    assert!(
        ["emu:gfx1100", "emu:gfx942"]
            .iter()
            .all(|name| names.contains(&name.to_string()))
    );
    assert_eq!(Device::open(gpu().name())?, gpu());
    Ok(())
}

fn properties_describe_a_gpu() -> Outcome {
    let gpu = gpu();
    let (properties, memory) = (gpu.properties(), gpu.memory_usage()?);
    let (driver, arch) = match properties.kind {
        DeviceKind::Cuda => ("cuda:", "sm_"),
        DeviceKind::Hip => ("hip:", "gfx"),
        _ => ("emu:", "gfx"),
    };
    assert!(gpu.name().starts_with(driver) && properties.arch.starts_with(arch));
    assert_eq!(
        properties.wave_size,
        if properties.arch.starts_with("gfx9") {
            64
        } else {
            32
        }
    );
    assert_eq!(
        (properties.max_workgroup_size, properties.max_block[0]),
        (1024, 1024)
    );
    assert!(properties.max_grid.iter().all(|size| *size >= 65_535));
    assert!((48 << 10..1 << 20).contains(&properties.max_shared_bytes));
    assert!((1..1000).contains(&properties.compute_units));
    assert_eq!(memory.total, properties.memory_bytes);
    assert!(0 < memory.free && memory.free <= memory.total);
    Ok(())
}

fn hip_ordinals_map_both_ways() -> Outcome {
    let mut count = 0;
    for name in Device::list()? {
        let device = Device::open(&name)?;
        let ordinal = name.strip_prefix("hip:").map(str::parse).transpose()?;
        assert_eq!(device.hip_ordinal(), ordinal);
        if let Some(ordinal) = ordinal {
            assert_eq!(Device::from_hip_ordinal(ordinal)?, device);
            count += 1;
        }
    }
    for ordinal in [count, u32::MAX] {
        test_harness::assert_fails(Device::from_hip_ordinal(ordinal), &["hip"]);
    }
    Ok(())
}

fn a_bad_name_is_an_error_that_lists_good_ones() -> Outcome {
    let names = [
        "",
        "gpu",
        "hip:",
        "hip:-1",
        "cuda:x",
        "emu:gfx1",
        "emu:gfx1100:1:2",
        "emu:gfx1100:9999999999999GiB",
    ];
    for name in names {
        assert_error!(Device::open(name), DeviceName, name, "hip:N", "emu:gfx1100");
    }
    Ok(())
}

fn handles_cross_threads_and_print_readably() -> Outcome {
    #[track_caller]
    fn check(handle: impl Debug + Send + Sync, words: &[&str]) {
        assert_mentions(elsewhere(move || format!("{handle:?}")), words);
    }
    let gpu = gpu();
    let (name, stream, mut pinned) = (gpu.name(), gpu.stream()?, gpu.pinned::<u16>(3)?);
    assert_mentions(&gpu, &[name, &gpu.properties().model]);
    check(gpu.clone(), &[name]);
    check(gpu.properties(), &[&gpu.properties().arch]);
    check(
        gpu.zeros_3d::<f32>(4, 3, 2)?,
        &["f32", "4 x 3 x 2", "device memory", name],
    );
    check(pinned.view(1..)?, &["View<u16>(2 in pinned memory"]);
    check(pinned.view_mut(..)?, &["ViewMut<u16>(3"]);
    assert_eq!(pinned.view_mut(..)?.device(), Some(&gpu));
    check(pinned.host()?, &["[0, 0, 0]"]);
    check(pinned.host_mut()?, &["[0, 0, 0]"]);
    check(stream.record()?, &["Event", name]);
    check(stream.record()?.into_future(), &["Event", name]);
    check(stream.download(&pinned)?, &["Download", "u16"]);
    check(stream.external().reads(&pinned), &["1 buffers", name]);
    check(gpu.capture(|_| Ok(()))?, &["Graph", name]);
    check(
        rockernel::Launch::new(3, 64).stream(&stream),
        &["3", "64", name],
    );
    check(stream, &["Stream", name]);
    check(step(), &["steps::step"]);
    check(&STATE, &["statics::STATE"]);
    check(Device::open("abacus"), &["`abacus` does not name a device"]);
    Ok(())
}

fn a_stream_stays_on_its_device_on_any_thread() -> Outcome {
    let (first, second) = (gpu(), peer()?);
    let (stream, mut ours) = (first.stream()?, first.upload(&ramp(70))?);
    let mut theirs = second.upload(&ramp(70))?;
    elsewhere(|| {
        launch!(step<<<1, 64>>>(2, &mut theirs))?;
        launch!(step<<<1, 64, stream = &stream>>>(1, &mut ours))?;
        launch!(step<<<1, 64>>>(3, &mut theirs))
    })?;
    assert_eq!(
        (stream.device(), ours.device(), theirs.device()),
        (&first, &first, &second)
    );
    assert_eq!(ours.to_vec()?, after_steps(&ramp(70), &[1]));
    assert_eq!(theirs.to_vec()?, after_steps(&ramp(70), &[2, 3]));
    Ok(())
}

fn peer_copies_are_ordered_on_both_devices() -> Outcome {
    const LEN: usize = 5000;
    let (first, second) = (gpu(), peer()?);
    let (mut ours, mut theirs) = (first.upload(&ramp(LEN))?, second.zeros::<u32>(LEN)?);
    delay(&first.default_stream()?)?;
    launch!(step<<<4, 256>>>(1, &mut ours))?;
    delay(&second.default_stream()?)?;
    delay(&second.default_stream()?)?;
    theirs.copy_from(&ours)?;
    ours.fill(0)?;
    launch!(step<<<4, 256>>>(2, &mut theirs))?;
    ours.copy_from(&theirs)?;
    drop(theirs);
    let _reused = second.zeros::<u32>(LEN)?;
    assert_eq!(ours.to_vec()?, after_steps(&ramp(LEN), &[1, 2]));
    Ok(())
}

fn rows_and_pinned_memory_are_copied_between_devices() -> Outcome {
    let (first, second) = (gpu(), peer()?);
    let (ours, mut theirs) = (first.upload(&ramp(12))?, second.zeros_2d::<u32>(2, 3)?);
    theirs.copy_from(&ours.view_2d(4, 3)?.view(1..3, ..)?)?;
    let mut pinned = first.pinned::<u32>(6)?;
    pinned.view_2d_mut(2, 3)?.copy_from(&theirs)?;
    assert_eq!(*pinned.host()?, [2, 3, 6, 7, 10, 11]);
    Ok(())
}

fn a_stream_waits_for_another_devices_event() -> Outcome {
    let (ours, theirs) = (gpu().stream()?, peer()?.stream()?);
    let gate = Gate::on(&ours)?;
    theirs.wait_for(&ours.record()?)?;
    gate.assert_holds(&theirs);
    Ok(theirs.synchronize()?)
}

fn each_device_has_its_own_statics() -> Outcome {
    let (first, second) = (gpu(), peer()?);
    STATE.write(&first, 1)?;
    STATE.write(&second, 2)?;
    assert_eq!((STATE.read(&first)?, STATE.read(&second)?), (1, 2));
    Ok(())
}

fn mixed_devices_are_refused() -> Outcome {
    // Under a driver this is a device of another kind too.
    let (first, second) = (gpu(), Device::open("emu:gfx1100:7")?);
    let (mut ours, mut theirs) = (first.upload(&ramp(4))?, second.upload(&ramp(4))?);
    let (stream, other) = (first.stream()?, second.stream()?);
    let graph = first.capture(|stream| stream.fill(&mut ours, 0))?;
    let refused = [
        launch!(step_by<<<1, 64>>>(&ours, &mut theirs)),
        launch!(step<<<1, 64, stream = &stream>>>(1, &mut theirs)),
        stream.fill(&mut theirs, 0),
        stream.upload(&mut theirs, &[0; 4]),
        stream.copy(&mut theirs, &ours),
        stream.download(&theirs).map(drop),
        stream.external().reads(&theirs).run(drop),
        graph.launch_on(&other),
        stream.record()?.elapsed_since(&other.record()?).map(drop),
    ];
    for result in refused {
        assert_error!(result, MixedDevices, first.name(), second.name());
    }
    assert!(
        first
            .capture(|stream| stream.copy(&mut ours, &theirs))
            .is_err()
    );
    assert_eq!((ours.to_vec()?, theirs.to_vec()?), (ramp(4), ramp(4)));
    Ok(())
}

fn devices_of_different_archs_work_side_by_side() -> Outcome {
    let (first, second) = (Device::open("emu:gfx1100")?, Device::open("emu:gfx942")?);
    let (mut ours, mut theirs) = (first.upload(&ramp(9))?, second.zeros::<u32>(9)?);
    ours.view_mut(..1)?.fill(0)?;
    theirs.copy_from(&ours)?;
    assert_eq!(theirs.to_vec()?, [0, 2, 3, 4, 5, 6, 7, 8, 9]);
    assert_ne!(first, second);
    Ok(())
}

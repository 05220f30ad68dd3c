//! Over-aligned values are aligned, and hold what they should, wherever they lie.

use language_kernels::aligned::*;
use rockernel::launch;
use test_harness::{Outcome, Test, tests};

use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        statics_and_constants_are_aligned_however_they_are_reached,
        statics_that_change_are_aligned_for_kernels_and_the_host,
        locals_parameters_and_elements_are_aligned,
        shared_memory_is_aligned,
    ]
}

fn statics_and_constants_are_aligned_however_they_are_reached() -> Outcome {
    let mut out = gpu().zeros::<[u32; 2]>(8)?;
    for index in [0, 155] {
        launch!(constants<<<1, 1>>>(index as usize, &mut out))?;
        let firsts = [1000, 2000, 2000, 3000, 4000, 1100, 5000];
        let mut expected = firsts.map(|first| [0, first + index]).to_vec();
        expected.push([0, 1]);
        assert_eq!(out.to_vec()?, expected);
    }
    Ok(())
}

fn statics_that_change_are_aligned_for_kernels_and_the_host() -> Outcome {
    let gpu = gpu();
    let mut out = gpu.zeros::<[u32; 2]>(2)?;
    assert!(SETTINGS.address(&gpu)?.is_aligned());
    assert_eq!(SETTINGS.read(&gpu)?, Page::counting_from(6000));
    launch!(variables<<<1, 1>>>(255, &mut out))?;
    assert_eq!(out.to_vec()?, [[0, 6255], [0, 7000]]);

    let mut page = Page::counting_from(10);
    SETTINGS.write(&gpu, page)?;
    launch!(variables<<<1, 1>>>(3, &mut out))?;
    assert_eq!(out.to_vec()?, [[0, 13], [0, 7001]]);
    page.0[3] += 1;
    assert_eq!(SETTINGS.read(&gpu)?, page);
    Ok(())
}

fn locals_parameters_and_elements_are_aligned() -> Outcome {
    let value = Page::counting_from(100);
    let buffer = gpu().upload(&[200, 300].map(Page::counting_from))?;
    let mut out = gpu().zeros::<[u32; 2]>(3)?;
    launch!(locals_and_parameters<<<1, 1>>>(7, value, &buffer, &mut out))?;
    assert_eq!(out.to_vec()?, [[0, 107], [0, 307], [0, 14]]);
    Ok(())
}

fn shared_memory_is_aligned() -> Outcome {
    let mut out = gpu().upload(&[1usize; 2])?;
    launch!(in_lds<<<1, 1, shared = size_of::<Page>()>>>(&mut out))?;
    assert_eq!(out.to_vec()?, [0, 0]);
    Ok(())
}

//! Operations over a workgroup and over the grid.

use rockernel::launch;
use test_harness::{Outcome, Test, assert_fails, not_run, tests};
use waves_kernels::groups::*;

use super::{composed, random_maps};
use crate::support::{gpu, random};

pub fn tests() -> Vec<Test> {
    tests![
        barriers_count_votes,
        each_wave_strides_over_every_index_once,
        workgroup_reductions_and_scans_keep_their_order,
        too_little_scratch_is_a_panic,
        the_grid_barrier_orders_rounds,
        a_panic_releases_the_grid_barrier,
        the_grid_barrier_needs_a_cooperative_launch,
    ]
}

/// Workgroup sizes around those of waves.
const BLOCKS: [usize; 7] = [1, 31, 64, 65, 97, 256, 1024];

fn barriers_count_votes() -> Outcome {
    for block in BLOCKS {
        // Of the workgroups, one has no votes, one some, one all but the last, and one all.
        let votes = Vec::from_iter((0..4 * block).zip(random(9)).map(|(item, bits)| {
            u8::from([false, bits % 3 == 0, item % block != block - 1, true][item / block])
        }));
        let mut out = gpu().zeros::<[u32; 3]>(4 * block)?;
        launch!(barrier_votes<<<4, block>>>(&gpu().upload(&votes)?, &mut out))?;
        let expected = votes.chunks(block).flat_map(|votes| {
            let count: u32 = votes.iter().copied().map(u32::from).sum();
            vec![[count, (count == block as u32).into(), (count != 0).into()]; block]
        });
        assert_eq!(out.to_vec()?, Vec::from_iter(expected), "{block}");
    }
    Ok(())
}

fn each_wave_strides_over_every_index_once() -> Outcome {
    // With 96 work-items, only waves of 64 leave the last one short of lanes.
    for block in [
        [1, 1],
        [31, 1],
        [64, 1],
        [65, 1],
        [96, 1],
        [7, 15],
        [256, 1],
    ] {
        let items: usize = block[0] * block[1];
        for len in [0, 5, 150] {
            let mut visits = gpu().zeros::<u32>(8 * len)?;
            let mut sizes = gpu().zeros::<u32>(items)?;
            launch!(wave_strides<<<1, block>>>(len, &mut visits, &mut sizes))?;
            let waves = items.div_ceil(sizes.to_vec()?[0] as usize);
            let expected = (0..8 * len).map(|at| u32::from(at < waves * len));
            assert_eq!(
                visits.to_vec()?,
                Vec::from_iter(expected),
                "{block:?}, {len}"
            );
        }
    }
    Ok(())
}

fn workgroup_reductions_and_scans_keep_their_order() -> Outcome {
    for block in BLOCKS {
        let maps = random_maps(10, 2 * block);
        let mut out = gpu().zeros::<[[u32; 2]; 5]>(2 * block)?;
        launch!(workgroup_folds::<32><<<2, block>>>(&gpu().upload(&maps)?, &mut out))?;
        for (maps, out) in maps.chunks(block).zip(out.to_vec()?.chunks(block)) {
            let (all, mut before) = (composed(maps.iter().copied()), [1, 0]);
            for (me, (map, seen)) in maps.iter().zip(out).enumerate() {
                let through = composed([before, *map]);
                let expected = [all, through, before, before, all];
                assert_eq!(*seen, expected, "{me} of {block}");
                before = through;
            }
        }
    }
    Ok(())
}

fn too_little_scratch_is_a_panic() -> Outcome {
    let (maps, mut out) = (gpu().upload(&random_maps(11, 129))?, gpu().zeros(129)?);
    launch!(workgroup_folds::<2><<<1, 129>>>(&maps, &mut out))?;
    assert_fails(out.to_vec(), &["an element for each wave", "groups.rs"]);
    Ok(())
}

fn cooperative() -> Outcome {
    match gpu().properties().cooperative_launch {
        true => Ok(()),
        false => not_run("the device cannot launch cooperatively"),
    }
}

fn the_grid_barrier_orders_rounds() -> Outcome {
    cooperative()?;
    for (grid, block) in [([1, 1], 1), ([3, 2], 100), ([2, 1], 256)] {
        let mut expected = Vec::from_iter(0..grid[0] * grid[1] * block);
        let mut cells = gpu().upload(&expected)?;
        launch!(mirror_rounds<<<grid, block, cooperative = true>>>(5, usize::MAX, &mut cells))?;
        for round in 0..5 {
            expected = Vec::from_iter(expected.iter().rev().map(|cell: &u32| cell * 3 + round));
        }
        assert_eq!(cells.to_vec()?, expected);
    }
    Ok(())
}

fn a_panic_releases_the_grid_barrier() -> Outcome {
    cooperative()?;
    // The first work-item of a workgroup is the one that signals for it.
    for fails in [128, 250] {
        let mut cells = gpu().zeros::<u32>(3 * 128)?;
        launch!(mirror_rounds<<<3, 128, cooperative = true>>>(4, fails, &mut cells))?;
        assert_fails(cells.to_vec(), &["gave up"]);
    }
    Ok(())
}

fn the_grid_barrier_needs_a_cooperative_launch() -> Outcome {
    let mut cells = gpu().zeros::<u32>(64)?;
    let launched = launch!(mirror_rounds<<<2, 32>>>(1, usize::MAX, &mut cells));
    assert_fails(launched, &["mirror_rounds", "cooperative"]);
    Ok(())
}

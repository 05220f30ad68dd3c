//! Operations over a workgroup and over the grid.

use rockernel::prelude::*;

use crate::compose;

/// Votes three times in a row, so that one vote's LDS is reused by the next.
#[kernel]
pub fn barrier_votes(votes: &[u8], out: Scatter<[u32; 3]>) {
    let me = workitem::global_index();
    let vote = votes[me] == 1;
    let seen = [
        workgroup::barrier_count(vote) as u32,
        workgroup::barrier_all(vote).into(),
        workgroup::barrier_any(vote).into(),
    ];
    out.set(me, seen);
}

#[kernel(instances(2, 32))]
pub fn workgroup_folds<const WAVES: usize>(
    maps: &[[u32; 2]],
    out: Scatter<[[u32; 2]; 5]>,
    #[shared] scratch: Shared<[u32; 2], WAVES>,
) {
    let me = workitem::global_index();
    let all = workgroup::reduce(maps[me], scratch, compose);
    let through = workgroup::inclusive_scan(maps[me], scratch, compose);
    let before = workgroup::exclusive_scan(maps[me], [1, 0], scratch, compose);
    let both = workgroup::exclusive_scan_with_total(maps[me], [1, 0], scratch, compose);
    out.set(me, [all, through, before, both.0, both.1]);
}

/// In each round, every cell becomes three times its mirror image plus the round's number.
/// The work-item `fails` panics in the second round.
#[kernel]
pub fn mirror_rounds(rounds: u32, fails: usize, cells: Scatter<u32>) {
    let me = workitem::global_index();
    for round in 0..rounds {
        assert!(me != fails || round != 1, "gave up");
        let mirrored = cells.get(cells.len() - 1 - me);
        grid::barrier();
        cells.set(me, mirrored.wrapping_mul(3).wrapping_add(round));
        grid::barrier();
    }
}

/// Each wave counts in a row of its own how often an index comes up, and each work-item notes its wave's size.
#[kernel]
pub fn wave_strides(len: usize, visits: &[Atomic<u32>], sizes: Scatter<u32>) {
    for i in wave::stride(len) {
        visits[wave::index() * len + i].fetch_add(1);
    }
    sizes.set(workitem::local_index(), wave::size() as u32);
}

//! Reduces the middle axis of an array of three, in parts. The host then reduces the parts.
//!
//! Which values are combined, and in what order, depends only on the plan. It does not depend on
//! timing, or on whether the input is aligned.

use rockernel::prelude::*;

use super::divisor::Divisor;
use super::fold::{Dot, Extreme, Fold, Found, Least, Locate, Plain};
use super::memory::{Input, chunk_len, set_if_inside, zeroed};
use super::order::Order;
use super::unroll::{inlined, unroll};
use super::widening::{Halves, LongSum, NarrowSum, WithCarry};
use super::{GROUP, WAVES};
use crate::{Operator, Sum};

/// The chunks that a work-item has in flight.
pub(crate) const LOADS: usize = 4;

/// The input's shape is `[outer, len, inner]`, and the output's `[outer, parts, inner]`.
#[derive(Bits, Clone, Copy)]
#[repr(C)]
pub struct Plan {
    pub len: usize,
    pub inner: Divisor,
    pub parts: Divisor,
    pub part_len: usize,
    /// Whether each workgroup gives a result, from neighbouring elements. Else each work-item does.
    pub by_workgroup: usize,
    pub order: Order,
}

#[kernel(workgroup_size = GROUP, instances(
    Plain<Sum, u32>, Plain<Sum, u64>, Plain<Sum, f32>, Plain<Sum, f64>,
    Dot<u32>, Dot<u64>, Dot<f32>, Dot<f64>,
    Extreme<u32>, Extreme<u64>, Locate<u32>, Locate<u64>, Plain<Least, Found>,
    NarrowSum<u8>, NarrowSum<u16>, NarrowSum<u32>, LongSum, Plain<WithCarry, Halves>,
))]
pub(crate) fn reduce<F: Fold>(
    plan: Plan,
    x: &[F::Element],
    y: &[F::Element],
    output: Scatter<F::State>,
    #[shared] waves: Shared<F::State, WAVES>,
) {
    run::<F>(plan, [x, y], output, waves);
}

#[inline(always)]
pub fn run<F: Fold>(
    plan: Plan,
    [x, y]: [&[F::Element]; 2],
    output: Scatter<F::State>,
    waves: Shared<F::State, WAVES>,
) {
    let inputs = [Input::new(x), Input::new(if F::PAIRED { y } else { x })];
    if plan.by_workgroup == 0 {
        return by_work_item::<F>(plan, inputs, output);
    }
    match const { chunk_len(size_of::<F::Element>()) } {
        8 => by_workgroup::<F, 8, LOADS>(plan, inputs, output, waves),
        4 => by_workgroup::<F, 4, LOADS>(plan, inputs, output, waves),
        2 => by_workgroup::<F, 2, LOADS>(plan, inputs, output, waves),
        _ => by_workgroup::<F, 1, 2>(plan, inputs, output, waves),
    }
}

/// The states of `K` elements, `stride` apart in memory from `at` on. `index` is the first one's along
/// the axis, and those from `end` on count for nothing.
#[inline(always)]
fn some<F: Fold, const K: usize>(
    [x, y]: [Input<F::Element>; 2],
    (at, stride): (usize, usize),
    (index, end): (usize, usize),
    order: Order,
) -> [F::State; K] {
    let mut elements = zeroed::<[[F::Element; 2]; K]>();
    unroll!(k in K {
        let at = if index + k < end { at + k * stride } else { usize::MAX };
        elements[k] = [x.get_or(at, zeroed()), y.get_or(at, zeroed())];
    });
    let mut states = [F::Operator::IDENTITY; K];
    unroll!(k in K {
        if index + k < end {
            states[k] = F::lift(elements[k], index + k, order);
        }
    });
    states
}

#[inline(always)]
fn in_turn<F: Fold, const K: usize>(states: [F::State; K]) -> F::State {
    let mut total = states[0];
    unroll!(k in K {
        if k != 0 {
            total = F::Operator::combine(total, states[k]);
        }
    });
    total
}

#[inline(always)]
fn by_work_item<F: Fold>(plan: Plan, inputs: [Input<F::Element>; 2], output: Scatter<F::State>) {
    let me = workitem::global_index();
    if me >= output.len() {
        return;
    }
    let (rest, column) = plan.inner.split(me);
    let (outer, part) = plan.parts.split(rest);
    let (mut index, stride) = (part * plan.part_len, plan.inner.value);
    let end = plan.len.min(index + plan.part_len);
    let mut total = F::Operator::IDENTITY;
    while index < end {
        let at = (outer * plan.len + index) * stride + column;
        let states = some::<F, LOADS>(inputs, (at, stride), (index, end), plan.order);
        total = F::Operator::combine(total, in_turn::<F, LOADS>(states));
        index += LOADS;
    }
    output.set(me, F::finish(total, plan.order));
}

/// If the operator commutes, each work-item keeps a total of its own. If not, each wave takes a run of
/// the part, and combines its lanes' chunks as they come.
#[inline(always)]
fn by_workgroup<F: Fold, const K: usize, const U: usize>(
    plan: Plan,
    inputs: [Input<F::Element>; 2],
    output: Scatter<F::State>,
    waves: Shared<F::State, WAVES>,
) {
    let (combine, commutes) = (F::Operator::combine, F::Operator::COMMUTATIVE);
    if workgroup::index() >= output.len() {
        return;
    }
    let (outer, part) = plan.parts.split(workgroup::index());
    let (row, mut start) = (outer * plan.len, part * plan.part_len);
    let (team, member, share) = if commutes {
        (GROUP, workitem::local_index(), plan.part_len)
    } else {
        let share = plan.part_len / wave::count();
        start += wave::index() * share;
        (wave::size(), wave::lane(), share)
    };
    let end = plan.len.min(start + share);
    let mut total = F::Operator::IDENTITY;
    let mut add = inlined(
        #[inline(always)]
        |states| {
            let mine = in_turn::<F, K>(states);
            total = combine(
                total,
                if commutes {
                    mine
                } else {
                    wave::reduce(mine, combine)
                },
            );
        },
    );

    while let Some(x) = inputs[0].team_chunks::<K, U>(row + start, team, member, row + end)
        && let Some(y) = inputs[1].team_chunks::<K, U>(row + start, team, member, row + end)
    {
        unroll!(u in U {
            let mut states = [F::Operator::IDENTITY; K];
            unroll!(k in K {
                let index = start + (u * team + member) * K + k;
                states[k] = F::lift([x[u][k], y[u][k]], index, plan.order);
            });
            add(states);
        });
        start += U * team * K;
    }
    while start < end {
        let index = start + member * K;
        add(some::<F, K>(
            inputs,
            (row + index, 1),
            (index, end),
            plan.order,
        ));
        start += team * K;
    }

    if commutes {
        total = wave::reduce(total, combine);
    }
    if wave::lane() == 0 {
        waves.set(wave::index() % WAVES, total);
    }
    workgroup::barrier();
    if workitem::local_index() == 0 {
        let total = (1..wave::count()).fold(total, |total, wave| combine(total, waves.get(wave)));
        set_if_inside(output, workgroup::index(), F::finish(total, plan.order));
    }
}

//! The values that a kernel starts from: its arguments, the launch's sizes and the work-item's position.

use std::mem::offset_of;

use rockernel_code_object::{Interval, Operation, Purpose};
use rockernel_device::abi::{Header, MAX_WORKGROUP_ITEMS};

use super::Range;
use super::shape::{Roots, Shape};
use super::terms::{Term, Terms};
use crate::analysis::expr::Expr;
use crate::analysis::source::reason;
use crate::llvm::{Opcode, Value};
use crate::marker::Marker;

/// The most work-items in a launch of a fast entry. An index and a stride then add up in 32 bits.
const MOST_WORK_ITEMS: u64 = 1 << 31;

/// An integer that the launch gives the kernel. Axes are numbered from 0 for x.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Leaf {
    /// An integer in the argument block, which starts with the launch's [`Header`].
    Argument {
        offset: u16,
        bytes: u8,
    },
    /// The work-item's position in its workgroup, on an axis.
    Local(usize),
    /// The workgroup's position in the grid, on an axis.
    Group(usize),
    /// The work-item's position in its wave.
    Lane,
    WaveSize,
}

impl Leaf {
    pub(crate) fn of(value: Value<'_>) -> Option<Self> {
        match value.expr() {
            Expr::Load => {
                let bits = value.bits().filter(|bits| bits % 8 == 0)?;
                let offset = argument_offset(value)?.try_into().ok()?;
                Some(Self::Argument {
                    offset,
                    bytes: bits / 8,
                })
            }
            Expr::Call(callee) => match Marker::named(&callee) {
                Some(Marker::Lane) => Some(Self::Lane),
                Some(Marker::WaveSize) => Some(Self::WaveSize),
                _ => Self::of_intrinsic(&callee),
            },
            // LLVM freezes what it moves. A leaf is never poison, so that changes nothing.
            Expr::Freeze(inner) => Self::of(inner),
            _ => None,
        }
    }

    fn of_intrinsic(name: &str) -> Option<Self> {
        let (register, axis) = name.rsplit_once('.')?;
        let axis = ["x", "y", "z"].iter().position(|known| *known == axis)?;
        match register {
            "llvm.amdgcn.workitem.id" | "llvm.nvvm.read.ptx.sreg.tid" => Some(Self::Local(axis)),
            "llvm.amdgcn.workgroup.id" | "llvm.nvvm.read.ptx.sreg.ctaid" => Some(Self::Group(axis)),
            _ => None,
        }
    }

    /// For a position, the size of its axis. A size or an argument gives itself.
    pub(crate) fn axis_size(self) -> Self {
        let offset = match self {
            Self::Local(axis) => offset_of!(Header, block) + 4 * axis,
            Self::Group(axis) => offset_of!(Header, grid) + 4 * axis,
            Self::Lane => return Self::WaveSize,
            Self::Argument { .. } | Self::WaveSize => return self,
        };
        Self::Argument {
            offset: offset as u16,
            bytes: 4,
        }
    }
}

/// Where in the argument block a value of any type is loaded from, if it is a load from a constant place there.
pub(crate) fn argument_offset(value: Value<'_>) -> Option<u64> {
    if !value.is(Opcode::Load) {
        return None;
    }
    let (base, offset) = value.operand(0).split_offset();
    (base == value.function()?.first_parameter()?).then_some(offset)
}

/// What is known of a kernel's launches at build time.
#[derive(Clone, Copy)]
pub(crate) struct Launch {
    /// The size that the kernel declares, if it does.
    pub workgroup_size: Option<[u32; 3]>,
}

impl Launch {
    /// Terms that require a launch of moderate size, and know what follows from that for the header's fields.
    pub(crate) fn start_terms(self) -> Terms {
        let mut terms = Terms::default();
        let work_items = terms.argument(offset_of!(Header, work_items) as u16, 8);
        terms.trust(work_items, from_one_to(u64::MAX));
        let is_required =
            terms.require_at_most(work_items, MOST_WORK_ITEMS, reason(Purpose::WorkItems));
        assert!(is_required, "there is room for the first requirement");

        let workgroup_items = terms.argument(offset_of!(Header, workgroup_items) as u16, 4);
        terms.trust(workgroup_items, from_one_to(MAX_WORKGROUP_ITEMS.into()));
        for axis in 0..3 {
            self.trust_axis(&mut terms, axis, workgroup_items);
        }
        terms
    }

    /// Records the bounds of one axis's sizes, and of the products that linear indices are made of.
    fn trust_axis(self, terms: &mut Terms, axis: usize, workgroup_items: Term) {
        let least_items: u32 = self.workgroup_size.iter().flatten().product();
        let grid = self.term(terms, Leaf::Group(axis).axis_size());
        terms.trust(grid, from_one_to(MOST_WORK_ITEMS / u64::from(least_items)));
        let block = self.term(terms, Leaf::Local(axis).axis_size());
        terms.trust(block, from_one_to(MAX_WORKGROUP_ITEMS.into()));

        // Each of these products counts some of the launch's work-items, which the factors' bounds do not show.
        let group = self.term(terms, Leaf::Group(axis));
        for (a, b) in [(group, block), (group, workgroup_items), (grid, block)] {
            let product = terms.apply(Operation::Multiply, 64, a, b);
            terms.trust(
                product,
                Interval {
                    low: 0,
                    high: MOST_WORK_ITEMS,
                },
            );
        }
    }

    pub(crate) fn term(self, terms: &mut Terms, leaf: Leaf) -> Term {
        let size = match (leaf, self.workgroup_size) {
            (Leaf::Argument { offset, bytes }, _) => return terms.argument(offset, bytes),
            (Leaf::WaveSize, _) => return terms.wave_size(),
            (Leaf::Local(axis), Some(declared)) => terms.constant(declared[axis].into()),
            _ => self.term(terms, leaf.axis_size()),
        };
        let last = terms.with_constant(Operation::Subtract, 32, size, 1);
        terms.with_constant(Operation::Between, 32, last, 0)
    }

    pub(super) fn range<'ctx>(self, terms: &mut Terms, leaf: Leaf) -> Range<'ctx> {
        let shape = match leaf {
            Leaf::Argument { .. } | Leaf::WaveSize => Shape::launch_constant(),
            Leaf::Local(axis) => Shape::of_root(Roots::local(axis)),
            Leaf::Group(axis) => Shape::of_root(Roots::group(axis)),
            Leaf::Lane => Shape::of_root(Roots::LOW_DIGIT),
        };
        let term = self.term(terms, leaf);
        Range { term, shape }
    }
}

fn from_one_to(high: u64) -> Interval {
    Interval { low: 1, high }
}

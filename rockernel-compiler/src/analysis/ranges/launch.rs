//! The values that a kernel starts from: its arguments, the launch's sizes and the work-item's place.

use std::mem::offset_of;

use rockernel_code_object::Operation;
use rockernel_device::abi::{Header, MAX_WORKGROUP_ITEMS};

use super::terms::{Range, Terms};
use crate::analysis::expr::Expr;
use crate::llvm::Value;

/// The most work-items in a launch of a fast entry. An index and a stride then add up in 32 bits.
const MOST_WORK_ITEMS: u64 = 1 << 31;

/// The bits of [`Range::varies`] that the work-item's place takes.
pub(crate) const PLACES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Leaf {
    /// The offset and the size of an integer in the argument block.
    Argument(u16, u8),
    /// The work-item's position in its workgroup, on an axis.
    Local(usize),
    /// The workgroup's position in the grid.
    Group(usize),
}

impl Leaf {
    pub fn of(value: Value<'_>) -> Option<Self> {
        match value.expr() {
            Expr::Load(pointer) => {
                let (base, offset) = pointer.split_offset();
                let bits = value.bits().filter(|bits| bits % 8 == 0)?;
                (Some(base) == value.function()?.first_parameter())
                    .then_some(Self::Argument(offset.try_into().ok()?, bits / 8))
            }
            Expr::Call(name) => {
                let (register, axis) = name.rsplit_once('.')?;
                let axis = ["x", "y", "z"].iter().position(|known| *known == axis)?;
                match register {
                    "llvm.amdgcn.workitem.id" | "llvm.nvvm.read.ptx.sreg.tid" => {
                        Some(Self::Local(axis))
                    }
                    "llvm.amdgcn.workgroup.id" | "llvm.nvvm.read.ptx.sreg.ctaid" => {
                        Some(Self::Group(axis))
                    }
                    _ => None,
                }
            }
            // LLVM freezes what it moves. A leaf is never poison, so that changes nothing.
            Expr::Freeze(inner) => Self::of(inner),
            _ => None,
        }
    }

    /// Whether a load, of any type, is from a fixed place in the argument block.
    pub fn is_argument(load: Value<'_>) -> bool {
        let (base, _) = load.operand(0).split_offset();
        Some(base) == load.function().and_then(Value::first_parameter)
    }

    /// For a position, the size of its axis.
    pub fn size(self) -> Self {
        let (field, axis) = match self {
            Self::Local(axis) => (offset_of!(Header, block), axis),
            Self::Group(axis) => (offset_of!(Header, grid), axis),
            Self::Argument(..) => return self,
        };
        Self::Argument((field + 4 * axis) as u16, 4)
    }
}

/// The leaves of one kernel, as terms.
#[derive(Clone, Copy)]
pub(crate) struct Launch {
    pub workgroup_size: Option<[u32; 3]>,
}

impl Launch {
    /// Requires a launch of moderate size, and records what follows for the header's fields.
    pub fn begin(self, terms: &mut Terms) {
        let work_items = terms.argument(offset_of!(Header, work_items) as u16, 8);
        terms.trust(work_items, 1, u64::MAX);
        assert!(terms.limit(work_items, MOST_WORK_ITEMS), "it is the first");
        let items = terms.argument(offset_of!(Header, workgroup_items) as u16, 4);
        terms.trust(items, 1, MAX_WORKGROUP_ITEMS.into());
        let least_items: u32 = self.workgroup_size.iter().flatten().product();
        for axis in 0..3 {
            let grid = self.range(terms, Leaf::Group(axis).size());
            terms.trust(grid, 1, MOST_WORK_ITEMS / u64::from(least_items));
            let block = self.range(terms, Leaf::Local(axis).size());
            terms.trust(block, 1, MAX_WORKGROUP_ITEMS.into());
            // Each of these products counts some of the launch's work-items.
            let group = self.range(terms, Leaf::Group(axis));
            for (a, b) in [(group, block), (group, items), (grid, block)] {
                let product = terms.apply(Operation::Multiply, 64, a, b);
                terms.trust(product, 0, MOST_WORK_ITEMS);
            }
        }
    }

    pub fn range(self, terms: &mut Terms, leaf: Leaf) -> Range {
        let (size, bit) = match (leaf, self.workgroup_size) {
            (Leaf::Argument(offset, bytes), _) => return terms.argument(offset, bytes),
            (Leaf::Local(axis), Some(size)) => (terms.constant(size[axis].into()), axis),
            (Leaf::Local(axis), None) => (self.range(terms, leaf.size()), axis),
            (Leaf::Group(axis), _) => (self.range(terms, leaf.size()), 3 + axis),
        };
        let last = terms.with_constant(Operation::Subtract, 32, size, 1);
        let mut range = terms.with_constant(Operation::Between, 32, last, 0);
        range.varies = 1 << bit;
        range
    }
}

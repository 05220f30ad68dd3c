//! Computes each address in a buffer as its start and a 32-bit offset.
//!
//! AMD's loads and stores take just that: a base in scalar registers, a byte offset in one vector register and a
//! constant. NVIDIA scales a 32-bit index and adds it in one instruction. So the *unit* of an offset is a byte on AMD,
//! and up to 16 bytes on NVIDIA.
//!
//! ```text
//! %a = getelementptr float, %data, i64 %i              %offset = zext (4 * trunc %i + 4) to i64
//! %j = add i64 %i, 1                             =>    %b = getelementptr i8, %data, i64 %offset
//! %b = getelementptr float, %data, i64 %j              %a = getelementptr i8, %b, i64 -4
//! ```
//!
//! An access lies inside its buffer, and [`limit_buffers()`](super::limit_buffers()) has made sure that the buffer is
//! small. So the offset is right if it is right modulo 2³², however the parts that add up to it wrap.
//!
//! An address stays if its offset is constant, or if it comes from a phi, a `select` or any other memory.

mod sum;

use std::collections::{BTreeSet, HashMap};

use self::sum::{Product, Sum};
use super::Finished;
use super::buffers::Buffer;
use crate::error::Result;
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::vendor::Vendor;

/// The largest constant, in units, that is kept apart from the rest of an offset.
const MOST_NEAR: i32 = 1 << 16;

/// The most units in a buffer whose offsets fit in 32 bits, with the difference of two such constants added.
pub(super) const MOST_UNITS: u64 = (1 << 32) - 4 * MOST_NEAR as u64;

/// How many bytes the constant of an AMD instruction can subtract, on every arch.
const AMD_REACH: i32 = 2048;

/// The most bytes in a unit.
const LARGEST_UNIT: u64 = 16;

/// Each access gets arithmetic of its own, which these passes share and move out of loops.
const CLEAN_UP: &str = "adce,early-cse,reassociate,early-cse,loop-mssa(licm),instsimplify";

/// An instruction that reads or writes a buffer.
struct Access<'ctx> {
    instruction: Value<'ctx>,
    /// Which of its operands is the pointer.
    operand: usize,
    address: Address<'ctx>,
}

/// `near` units and `bytes` bytes after a base.
struct Address<'ctx> {
    base: Base<'ctx>,
    near: i32,
    /// Less than one unit.
    bytes: u64,
}

/// What the addresses share that differ only by a small constant: `products + far` units after a buffer's start.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Base<'ctx> {
    start: Value<'ctx>,
    /// The bytes in a unit.
    unit: u64,
    products: Vec<Product<'ctx>>,
    /// The offset's constant, if that is too large to be `near`.
    far: u32,
}

/// What one `getelementptr` adds to a pointer: `index * stride` bytes.
struct Offset<'ctx> {
    index: Value<'ctx>,
    stride: u64,
}

/// Shortens the addresses of each fast entry.
pub(crate) fn shorten_addresses(module: &Module<'_>, entries: &[Finished]) -> Result<()> {
    for entry in entries {
        let function = entry.function(module)?;
        let mut accesses = Vec::new();
        for instruction in function.instructions() {
            accesses.extend(Access::of(module, instruction, &entry.buffers));
        }
        let mut constants = HashMap::<_, BTreeSet<_>>::new();
        for Access { address, .. } in &accesses {
            constants
                .entry(&address.base)
                .or_default()
                .insert(address.near);
        }
        for access in &accesses {
            let Address { base, near, .. } = &access.address;
            access.rewrite(shared_constant(&constants[base], *near, module.vendor));
        }
        module.run_on(function, CLEAN_UP)?;
    }
    Ok(())
}

/// Which of the constants that are added to one base goes into the offset of an access that adds `near`.
///
/// A base alone may lie before its buffer, where an unsigned offset cannot reach. With a constant that is no less than
/// `near` it does not. Accesses share the greatest one that their instructions can reach back from.
fn shared_constant(all: &BTreeSet<i32>, near: i32, vendor: Vendor) -> i32 {
    let reach = match vendor {
        Vendor::Amd => AMD_REACH,
        Vendor::Nvidia => 2 * MOST_NEAR,
    };
    let descending = all.range(near..).rev().copied();
    let shared =
        descending.reduce(|shared, next| if shared - next <= reach { shared } else { next });
    shared.unwrap_or(near)
}

impl<'ctx> Access<'ctx> {
    fn of(module: &Module<'ctx>, instruction: Value<'ctx>, buffers: &[Buffer]) -> Option<Self> {
        let operand = match instruction.opcode()? {
            Opcode::Load | Opcode::AtomicRMW | Opcode::AtomicCmpXchg => 0,
            Opcode::Store => 1,
            _ => return None,
        };
        let address = Address::of(module, instruction.operand(operand), buffers)?;
        Some(Self {
            instruction,
            operand,
            address,
        })
    }

    /// Gives it a new pointer, whose 32-bit offset leads `shared` units past its base. A constant does the rest.
    fn rewrite(&self, shared: i32) {
        let Address { base, near, bytes } = &self.address;
        let builder = Builder::before(self.instruction);
        let mut offset = builder.constant(4, base.far.wrapping_add_signed(shared).into());
        for product in &base.products {
            offset = builder.add(product.write(&builder), offset);
        }
        let rest = bytes.wrapping_add_signed(i64::from(near - shared) * base.unit as i64);

        let pointer_type = self.instruction.operand(self.operand).ty();
        let byte = builder.context.integer_type(8);
        let start = builder.cast(Opcode::AddrSpaceCast, base.start, pointer_type);
        let offset = builder.resize(offset, 64, false);
        let pointer = builder.index(byte.array(base.unit), start, &[offset]);
        let pointer = builder.index(byte.array(1), pointer, &[builder.constant(8, rest)]);
        self.instruction.set_operand(self.operand, pointer);
    }
}

impl<'ctx> Address<'ctx> {
    /// Where a pointer points, if that is in one of the buffers, at an offset that varies.
    fn of(module: &Module<'ctx>, pointer: Value<'ctx>, buffers: &[Buffer]) -> Option<Self> {
        let (start, offsets) = start_and_offsets(module, pointer);
        let buffer = Buffer::starting_at(start, buffers)?;

        let mut constant_bytes = 0u64;
        let mut varying = Vec::new();
        for offset in offsets {
            match offset.index.integer() {
                Some(index) => {
                    constant_bytes = constant_bytes.wrapping_add(index.wrapping_mul(offset.stride))
                }
                None => varying.push(offset),
            }
        }
        let unit = unit_for(module.vendor, &varying);
        let mut sum = Sum::default();
        sum.add_constant((constant_bytes / unit) as u32, 1);
        for offset in &varying {
            sum.add(offset.index, (offset.stride / unit) as u32);
        }
        if sum.products.is_empty() || buffer.bytes / unit > MOST_UNITS {
            return None;
        }

        let (near, far) = match sum.constant as i32 {
            near if (-MOST_NEAR..=MOST_NEAR).contains(&near) => (near, 0),
            _ => (0, sum.constant),
        };
        let base = Base {
            start,
            unit,
            products: sum.products,
            far,
        };
        Some(Self {
            base,
            near,
            bytes: constant_bytes % unit,
        })
    }
}

/// Follows a pointer back through its casts and offsets. The offset that is added first comes first.
fn start_and_offsets<'ctx>(
    module: &Module<'ctx>,
    mut pointer: Value<'ctx>,
) -> (Value<'ctx>, Vec<Offset<'ctx>>) {
    let mut offsets = Vec::new();
    while let Some(opcode) = pointer.opcode() {
        pointer = match (opcode, &pointer.operands()[..]) {
            (Opcode::AddrSpaceCast, &[inner]) => inner,
            (Opcode::GetElementPtr, &[inner, index]) if index.bits() == Some(64) => {
                let stride = module.size_of(pointer.source_element_type());
                offsets.push(Offset { index, stride });
                inner
            }
            _ => break,
        };
    }
    offsets.reverse();
    (pointer, offsets)
}

/// The bytes in a unit. On NVIDIA that is the largest power of two that divides every stride.
fn unit_for(vendor: Vendor, offsets: &[Offset<'_>]) -> u64 {
    match vendor {
        Vendor::Amd => 1,
        Vendor::Nvidia => {
            let strides = offsets
                .iter()
                .fold(LARGEST_UNIT, |all, offset| all | offset.stride);
            1 << strides.trailing_zeros()
        }
    }
}

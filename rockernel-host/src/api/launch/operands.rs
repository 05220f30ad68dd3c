//! The buffers of one launch, gathered in the form that the runtime takes.
//!
//! They are gathered where the parameters' types are known, so that most of their checks fold away.

use super::Operand;
use crate::api::module::Function;
use crate::runtime::{Access, Accesses};
use crate::{Device, Error, MemoryKind, Result};

#[derive(Default)]
pub(crate) struct Operands<'a> {
    pub(super) accesses: Accesses<'a>,
    /// That of the first buffer.
    pub(super) device: Option<&'a Device>,
    /// The raw pointers through which the kernel may write.
    pub(super) pointers: Vec<u64>,
    /// The index of the first argument that does not suit its parameter, and why.
    flaw: Option<(usize, Flaw)>,
}

/// Why a buffer does not suit its parameter.
#[derive(Clone, Copy)]
pub(super) enum Flaw {
    Pageable,
    AtomicsIn(MemoryKind),
    Misaligned {
        address: u64,
        alignment: usize,
    },
    NotAMultiple {
        size: usize,
        unit: &'static str,
        of: usize,
    },
    TooLarge,
}

impl<'a> Operands<'a> {
    /// Adds the argument at `index`, whose width and height must be multiples of these.
    #[inline(always)]
    pub fn add(&mut self, index: usize, operand: Operand<'a>, multiple: [usize; 2]) {
        if let Some(address) = operand.as_pointer() {
            return self.pointers.push(address);
        }
        if let Some(flaw) = operand.flaw(multiple) {
            self.flaw.get_or_insert((index, flaw));
        }
        if let Some(owner) = operand.span.owner {
            self.device.get_or_insert(&owner.device);
        }
        if let Some(access) = operand.access() {
            self.accesses.push(access);
        }
    }

    /// Checks the arguments, and adds what `function` uses beside them.
    #[inline(always)]
    pub(super) fn complete(&mut self, function: &'a Function) -> Result<()> {
        for access in &self.accesses {
            function.gpu.require_same(access.resource.gpu)?;
        }
        if let Some((index, flaw)) = &self.flaw {
            return Err(flaw.explain(function, index + 1));
        }
        for (resource, mode) in &function.resources {
            self.accesses.push(Access::whole(resource, *mode));
        }
        Ok(())
    }
}

impl Flaw {
    #[cold]
    fn explain(&self, function: &Function, number: usize) -> Error {
        let what = format!("argument {number} of `{}`", function.name);
        match *self {
            Self::Pageable => Error::WrongMemory {
                what,
                kind: MemoryKind::Pageable,
                remedy: "upload it to a buffer first".into(),
            },
            Self::AtomicsIn(kind) => Error::WrongMemory {
                what,
                kind,
                remedy: "atomics fail silently there on many GPUs, so allocate it with `zeros` or `upload`"
                    .into(),
            },
            Self::Misaligned { address, alignment } => Error::Misaligned {
                what,
                address,
                alignment,
            },
            Self::NotAMultiple { size, unit, of } => function.refuse(format_args!(
                "argument {number} has {size} {unit}, which is not a multiple of its chunks of \
                 {of}; pad the buffer, or pass a view"
            )),
            Self::TooLarge => function.refuse(format_args!(
                "argument {number} has 2^32 rows or elements in a row, or more; pass a part of it"
            )),
        }
    }
}

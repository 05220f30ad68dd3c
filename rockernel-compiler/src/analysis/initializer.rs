//! Reads the contents of a Rust static from its initialiser.

use crate::llvm::Value;

/// The size of a pointer in a static, on both vendors' GPUs.
const POINTER_BYTES: usize = 8;

/// The bytes of a constant, and the pointers among them. rustc writes every static as a packed struct of
/// byte arrays and pointers.
#[derive(Default)]
pub(crate) struct Memory<'ctx> {
    /// A pointer's bytes are zeros here.
    bytes: Vec<u8>,
    pointers: Vec<Pointer<'ctx>>,
}

struct Pointer<'ctx> {
    /// Where it is among the bytes.
    offset: usize,
    address: Value<'ctx>,
}

impl<'ctx> Memory<'ctx> {
    /// The initial contents of a variable, if they have rustc's form.
    pub(crate) fn of(variable: Value<'ctx>) -> Option<Self> {
        let mut memory = Self::default();
        memory.append(variable.initializer()?)?;
        Some(memory)
    }

    /// Gives `None` if the constant has a part that is no struct, pointer or array.
    fn append(&mut self, constant: Value<'ctx>) -> Option<()> {
        let ty = constant.ty();
        if ty.is_struct() {
            for field in 0..ty.fields().len() as u32 {
                self.append(constant.constant_part(field)?)?;
            }
        } else if ty.address_space().is_some() {
            self.pointers.push(Pointer {
                offset: self.bytes.len(),
                address: constant,
            });
            self.bytes.extend([0; POINTER_BYTES]);
        } else {
            for index in 0..ty.array_len()? as u32 {
                // Padding is `undef`.
                let byte = constant.constant_part(index)?.integer().unwrap_or(0);
                self.bytes.push(byte as u8);
            }
        }
        Some(())
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn u32(&self, offset: usize) -> Option<u32> {
        Some(u32::from_le_bytes(
            *self.bytes.get(offset..)?.first_chunk()?,
        ))
    }

    pub(crate) fn u64(&self, offset: usize) -> Option<u64> {
        Some(u64::from_le_bytes(
            *self.bytes.get(offset..)?.first_chunk()?,
        ))
    }

    /// The global that the pointer at `offset` points at.
    pub(crate) fn pointer(&self, offset: usize) -> Option<Value<'ctx>> {
        self.address(offset).map(Value::base)
    }

    /// The pointer at `offset`, with its casts and its own offset.
    pub(crate) fn address(&self, offset: usize) -> Option<Value<'ctx>> {
        let mut pointers = self.pointers.iter();
        Some(pointers.find(|pointer| pointer.offset == offset)?.address)
    }

    /// The string whose address is at `offset` and whose length follows it.
    pub(crate) fn string(&self, offset: usize) -> Option<String> {
        let mut bytes = Self::of(self.pointer(offset)?)?.bytes;
        bytes.truncate(self.u64(offset + POINTER_BYTES)? as usize);
        String::from_utf8(bytes).ok()
    }
}

//! Reads the contents of a Rust static from its initialiser.

use crate::llvm::Value;

/// The bytes of a constant, and the pointers among them. rustc writes every static as a packed struct of
/// byte arrays and pointers.
#[derive(Default)]
pub(crate) struct Memory<'ctx> {
    bytes: Vec<u8>,
    pointers: Vec<(usize, Value<'ctx>)>,
}

impl<'ctx> Memory<'ctx> {
    /// The initial contents of a variable, if they have rustc's form.
    pub(crate) fn of(variable: Value<'ctx>) -> Option<Self> {
        let mut memory = Self::default();
        memory.append(variable.initializer()?)?;
        Some(memory)
    }

    fn append(&mut self, constant: Value<'ctx>) -> Option<()> {
        let ty = constant.ty();
        if ty.is_struct() {
            for field in 0..ty.fields().len() as u32 {
                self.append(constant.constant_part(field)?)?;
            }
        } else if ty.address_space().is_some() {
            self.pointers.push((self.bytes.len(), constant));
            self.bytes.extend([0; 8]);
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
        self.pointers
            .iter()
            .find(|(at, _)| *at == offset)
            .map(|(_, address)| *address)
    }

    /// The string whose address is at `offset` and whose length follows it.
    pub(crate) fn string(&self, offset: usize) -> Option<String> {
        let mut bytes = Self::of(self.pointer(offset)?)?.bytes;
        bytes.truncate(self.u64(offset + 8)? as usize);
        String::from_utf8(bytes).ok()
    }
}

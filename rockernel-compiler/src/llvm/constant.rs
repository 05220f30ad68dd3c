//! Making and reading constants.

use super::sys::*;
use super::{Context, Opcode, Type, Value};

impl<'ctx> Type<'ctx> {
    /// A constant of this scalar integer type, from the bits of `value` that fit.
    pub(crate) fn constant(self, value: u64) -> Value<'ctx> {
        let bits = self.integer_bits().expect("an integer type");
        let fitting = value & u64::MAX >> 64u32.saturating_sub(bits);
        // SAFETY: an integer type, and a value that fits.
        unsafe { Value::made(LLVMConstInt(self.raw, fitting, 0)) }
    }

    /// A constant of this float type, or a vector of them.
    pub(crate) fn float_constant(self, value: f64) -> Value<'ctx> {
        assert!(self.element().is_float());
        // SAFETY: a float type, or a vector of one.
        unsafe { Value::made(LLVMConstReal(self.raw, value)) }
    }

    /// The constant whose bits are all zero.
    pub(crate) fn zero(self) -> Value<'ctx> {
        assert!(self.is_sized());
        // SAFETY: a type that has values.
        unsafe { Value::made(LLVMConstNull(self.raw)) }
    }

    pub(crate) fn undef(self) -> Value<'ctx> {
        // SAFETY: takes any type.
        unsafe { Value::made(LLVMGetUndef(self.raw)) }
    }

    pub(crate) fn poison(self) -> Value<'ctx> {
        // SAFETY: takes any type.
        unsafe { Value::made(LLVMGetPoison(self.raw)) }
    }

    /// An array of constants of this type.
    pub(crate) fn array_constant(self, items: &[Value<'ctx>]) -> Value<'ctx> {
        assert!(
            items
                .iter()
                .all(|item| item.is_constant() && item.ty() == self)
        );
        // SAFETY: constants of this type with their number, and a `Value` is a pointer.
        unsafe {
            Value::made(LLVMConstArray2(
                self.raw,
                items.as_ptr().cast(),
                items.len() as u64,
            ))
        }
    }
}

impl<'ctx> Context<'ctx> {
    /// The constant `true` or `false`.
    pub(crate) fn truth(self, value: bool) -> Value<'ctx> {
        self.integer_type(1).constant(value.into())
    }

    /// An array of these bytes and then a zero, so that it is never empty.
    pub(crate) fn bytes_constant(self, bytes: &[u8]) -> Value<'ctx> {
        // SAFETY: a live context, and the bytes come with their number.
        unsafe {
            Value::made(LLVMConstStringInContext2(
                self.raw,
                bytes.as_ptr().cast(),
                bytes.len(),
                0,
            ))
        }
    }

    /// A struct of constants. One that `is_packed` has no padding.
    pub(crate) fn struct_constant(self, fields: &[Value<'ctx>], is_packed: bool) -> Value<'ctx> {
        assert!(fields.iter().all(|field| field.is_constant()));
        let count = fields.len() as u32;
        // SAFETY: constants with their number, and a `Value` is a pointer.
        unsafe {
            Value::made(LLVMConstStructInContext(
                self.raw,
                fields.as_ptr().cast(),
                count,
                is_packed.into(),
            ))
        }
    }
}

impl<'ctx> Value<'ctx> {
    /// Whether it is a scalar integer constant. LLVM can give a vector of equal ones the same class.
    pub(crate) fn is_integer(self) -> bool {
        // SAFETY: takes any live value.
        !unsafe { LLVMIsAConstantInt(self.raw) }.is_null() && self.integer_bits().is_some()
    }

    /// The value of a scalar integer constant, if it fits.
    pub(crate) fn integer(self) -> Option<u64> {
        if !self.is_integer() {
            return None;
        }
        // SAFETY: an integer constant. Of a wider one, a build of LLVM without assertions gives the low word.
        let low = unsafe { LLVMConstIntGetZExtValue(self.raw) };
        (self.integer_bits() <= Some(64) || self.ty().constant(low) == self).then_some(low)
    }

    /// The value of a scalar integer constant of at most 64 bits, with its sign.
    pub(crate) fn signed_integer(self) -> Option<i64> {
        let fits = self.is_integer() && self.integer_bits() <= Some(64);
        // SAFETY: an integer constant that fits.
        fits.then(|| unsafe { LLVMConstIntGetSExtValue(self.raw) })
    }

    /// A constant of this integer's type.
    pub(crate) fn with_value(self, value: u64) -> Self {
        self.ty().constant(value)
    }

    /// The value of a scalar float constant.
    pub(crate) fn float(self) -> Option<f64> {
        // SAFETY: only a float constant is asked for its value.
        unsafe {
            let is_float = !LLVMIsAConstantFP(self.raw).is_null() && self.vector_len().is_none();
            is_float.then(|| LLVMConstRealGetDouble(self.raw, &mut 0))
        }
    }

    /// Whether it is a float constant that passes `test`, or a constant vector with such an element.
    pub(crate) fn holds_float(self, test: impl Fn(f64) -> bool) -> bool {
        let elements = self.constant_elements().into_iter();
        elements.filter_map(Self::float).any(test)
    }

    /// Whether it is `undef` or `poison`.
    pub(crate) fn is_undefined(self) -> bool {
        self == self.ty().undef() || self == self.ty().poison()
    }

    /// Whether it is the scalar constant `null`, of any address space.
    pub(crate) fn is_null_pointer(self) -> bool {
        // SAFETY: takes any live value.
        !unsafe { LLVMIsAConstantPointerNull(self.raw) }.is_null() && self.vector_len().is_none()
    }

    /// A field or an element of a constant aggregate, if it has that one.
    pub(crate) fn constant_part(self, index: u32) -> Option<Self> {
        let ty = self.ty();
        if !self.is_constant() || !(ty.is_struct() || ty.item().is_some()) {
            return None;
        }
        // SAFETY: a constant aggregate. LLVM gives null for a part that it does not have or cannot give.
        unsafe { Self::from_raw(LLVMGetAggregateElement(self.raw, index)) }
    }

    /// The elements of a constant vector, or a scalar constant itself. Anything else has none.
    pub(crate) fn constant_elements(self) -> Vec<Self> {
        match self.vector_len() {
            _ if !self.is_constant() => Vec::new(),
            Some(len) => Vec::from_iter((0..len).filter_map(|index| self.constant_part(index))),
            None => vec![self],
        }
    }

    /// What an instruction or a constant expression does.
    pub(crate) fn operator(self) -> Option<Opcode> {
        if !self.is_constant_expression() {
            return self.opcode();
        }
        // SAFETY: a constant expression.
        Some(Opcode::of(unsafe { LLVMGetConstOpcode(self.raw) }))
    }

    /// The global at the bottom of a constant's casts and offsets.
    pub(crate) fn base(self) -> Self {
        match self.is_constant_expression() {
            true => self.operand(0).base(),
            false => self,
        }
    }

    /// A constant pointer, cast to the generic address space.
    pub(crate) fn constant_generic(self) -> Self {
        assert!(self.is_constant() && self.ty().address_space().is_some());
        // SAFETY: a constant pointer, and a pointer type.
        unsafe {
            Self::made(LLVMConstPointerCast(
                self.raw,
                self.context().pointer_type().raw,
            ))
        }
    }

    /// A constant pointer, so many bytes further on.
    pub(crate) fn constant_offset(self, bytes: u64) -> Self {
        assert!(self.is_constant() && self.ty().address_space().is_some());
        let byte = self.context().integer_type(8);
        let index = self.context().integer_type(64).constant(bytes);
        // SAFETY: a constant pointer, and one constant index.
        unsafe { Self::made(LLVMConstGEP2(byte.raw, self.raw, &index.raw, 1)) }
    }
}

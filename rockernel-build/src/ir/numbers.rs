//! Looks at values of number types and computes with them, whether they are scalars or vectors.

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;
use llvm_sys::{LLVMAttributeReturnIndex, LLVMFastMathNoSignedZeros, LLVMOpcode};

use super::{Builder, Unit, Value, attribute_kind};

/// The type of a scalar, or of each element of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    /// An integer of so many bits.
    Integer(u32),
    Half,
    BFloat,
    Float,
    Double,
    /// A pointer into an address space.
    Pointer(u32),
    Other,
}

impl Element {
    /// The width of an integer or a float.
    pub(crate) fn bits(self) -> Option<u32> {
        match self {
            Self::Integer(bits) => Some(bits),
            Self::Half | Self::BFloat => Some(16),
            Self::Float => Some(32),
            Self::Double => Some(64),
            Self::Pointer(_) | Self::Other => None,
        }
    }
}

impl<'ctx> Value<'ctx> {
    pub(super) fn ty(self) -> LLVMTypeRef {
        // SAFETY: any value has a type.
        unsafe { LLVMTypeOf(self.raw()) }
    }

    /// The number of its elements, if it is a vector.
    pub(crate) fn vector_len(self) -> Option<u32> {
        // SAFETY: only a vector type is asked for its size.
        unsafe {
            (LLVMGetTypeKind(self.ty()) == LLVMVectorTypeKind).then(|| LLVMGetVectorSize(self.ty()))
        }
    }

    pub(crate) fn element(self) -> Element {
        // SAFETY: each type is asked only what its kind has.
        unsafe {
            let ty = match self.vector_len() {
                Some(_) => LLVMGetElementType(self.ty()),
                None => self.ty(),
            };
            match LLVMGetTypeKind(ty) {
                LLVMIntegerTypeKind => Element::Integer(LLVMGetIntTypeWidth(ty)),
                LLVMHalfTypeKind => Element::Half,
                LLVMBFloatTypeKind => Element::BFloat,
                LLVMFloatTypeKind => Element::Float,
                LLVMDoubleTypeKind => Element::Double,
                LLVMPointerTypeKind => Element::Pointer(LLVMGetPointerAddressSpace(ty)),
                _ => Element::Other,
            }
        }
    }

    /// Whether it is an instruction with one of these opcodes.
    pub(crate) fn is_any_of(self, opcodes: &[LLVMOpcode]) -> bool {
        self.opcode().is_some_and(|own| opcodes.contains(&own))
    }

    /// Whether it calls an intrinsic whose name starts with one of these.
    pub(crate) fn calls_intrinsic(self, starts: &[&str]) -> bool {
        let Some(callee) = self.callee().filter(|callee| callee.is_intrinsic()) else {
            return false;
        };
        let name = callee.name();
        starts.iter().any(|start| name.starts_with(start))
    }

    /// The elements of a constant vector, or a scalar constant itself. Anything else has none.
    pub(crate) fn constant_elements(self) -> Vec<Self> {
        match self.vector_len() {
            _ if !self.is_constant() => Vec::new(),
            // SAFETY: a constant, and indices below its length. An element that LLVM cannot give is null.
            Some(len) => Vec::from_iter((0..len).filter_map(|at| unsafe {
                Self::from_raw(LLVMGetAggregateElement(self.raw(), at))
            })),
            None => vec![self],
        }
    }

    /// The value of a scalar float constant.
    pub(crate) fn float(self) -> Option<f64> {
        // SAFETY: only a float constant is asked for its value.
        unsafe {
            let is_float = !LLVMIsAConstantFP(self.raw()).is_null() && self.vector_len().is_none();
            is_float.then(|| LLVMConstRealGetDouble(self.raw(), &mut 0))
        }
    }

    /// Whether it is a float operation that may give either zero, as under `fast_math`.
    pub(crate) fn ignores_the_sign_of_zero(self) -> bool {
        // SAFETY: only an instruction that can have the flags is asked for them.
        self.is_instruction()
            && unsafe {
                LLVMCanValueUseFastMathFlags(self.raw()) != 0
                    && LLVMGetFastMathFlags(self.raw()) & LLVMFastMathNoSignedZeros != 0
            }
    }

    /// Tells LLVM that this call returns a `u32` below `limit`.
    pub(crate) fn set_limit(self, unit: &Unit<'ctx>, limit: u32) {
        assert!(self.is_call() && self.integer_bits() == Some(32));
        let kind = attribute_kind("range").expect("LLVM has this attribute");
        let context = unit.context.raw();
        // SAFETY: a call, and one word for each bound of a 32-bit range.
        unsafe {
            let range = LLVMCreateConstantRangeAttribute(context, kind, 32, &0, &limit.into());
            LLVMAddCallSiteAttribute(self.raw(), LLVMAttributeReturnIndex, range);
        }
    }

    /// Gives an instruction metadata that has a name and no content.
    pub(crate) fn set_mark(self, unit: &Unit<'ctx>, name: &str) {
        assert!(self.is_instruction());
        let empty = Self::of(unit.context.metadata_node(&[]));
        // SAFETY: an instruction and a node of metadata.
        unsafe { LLVMSetMetadata(self.raw(), unit.context.get_kind_id(name), empty.raw()) };
    }

    /// Takes the metadata of this name from an instruction, if it has any.
    pub(crate) fn remove_mark(self, unit: &Unit<'ctx>, name: &str) {
        assert!(self.is_instruction());
        // SAFETY: an instruction, and null stands for no node.
        unsafe {
            LLVMSetMetadata(
                self.raw(),
                unit.context.get_kind_id(name),
                std::ptr::null_mut(),
            )
        };
    }

    /// Whether it is an instruction with metadata of this name.
    pub(crate) fn has_mark(self, unit: &Unit<'ctx>, name: &str) -> bool {
        // SAFETY: only an instruction is asked.
        self.is_instruction()
            && !unsafe { LLVMGetMetadata(self.raw(), unit.context.get_kind_id(name)) }.is_null()
    }

    /// Makes `users` take `other` wherever they take this.
    pub(crate) fn redirect(self, users: &[Self], other: Self) {
        for user in users {
            for (index, operand) in user.operands().into_iter().enumerate() {
                if operand == self {
                    user.set_operand(index, other);
                }
            }
        }
    }
}

impl<'ctx> Builder<'ctx> {
    /// An operation on two values of one type.
    pub(crate) fn binary(&self, opcode: LLVMOpcode, a: Value<'ctx>, b: Value<'ctx>) -> Value<'ctx> {
        assert!(a.ty() == b.ty());
        // SAFETY: a positioned builder, and operands of one type.
        Self::made(unsafe { LLVMBuildBinOp(self.raw(), opcode, a.raw(), b.raw(), c"".as_ptr()) })
    }

    /// An integer at another width.
    pub(crate) fn resize(&self, value: Value<'ctx>, bits: u32, is_signed: bool) -> Value<'ctx> {
        assert!(value.integer_bits().is_some());
        // SAFETY: a positioned builder and two integer types.
        Self::made(unsafe {
            let ty = LLVMIntTypeInContext(LLVMGetTypeContext(value.ty()), bits);
            LLVMBuildIntCast2(self.raw(), value.raw(), ty, is_signed.into(), c"".as_ptr())
        })
    }

    /// The element of a vector at `index`. A scalar is its own only element.
    pub(crate) fn element(&self, value: Value<'ctx>, index: u32) -> Value<'ctx> {
        if value.vector_len().is_none() {
            return value;
        }
        let index = self.constant(4, index.into()).raw();
        // SAFETY: a positioned builder and a vector.
        Self::made(unsafe { LLVMBuildExtractElement(self.raw(), value.raw(), index, c"".as_ptr()) })
    }

    /// A value with the type of `like`, made of what `element` gives for each index.
    pub(crate) fn collect(
        &self,
        like: Value<'ctx>,
        element: impl Fn(u32) -> Value<'ctx>,
    ) -> Value<'ctx> {
        let Some(len) = like.vector_len() else {
            return element(0);
        };
        // SAFETY: a positioned builder and a vector type. The verifier checks the elements' type.
        Self::made(unsafe {
            (0..len).fold(LLVMGetPoison(like.ty()), |vector, index| {
                let place = self.constant(4, index.into()).raw();
                LLVMBuildInsertElement(
                    self.raw(),
                    vector,
                    element(index).raw(),
                    place,
                    c"".as_ptr(),
                )
            })
        })
    }
}

//! Types.

use std::marker::PhantomData;

use super::context::Brand;
use super::sys::*;
use super::{Context, address_space};

/// A type. Two that are the same compare equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Type<'ctx> {
    pub(super) raw: LLVMTypeRef,
    brand: Brand<'ctx>,
}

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

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::BFloat | Self::Float | Self::Double)
    }
}

/// The numbers of `LLVMTypeKind`.
mod kind {
    pub(super) const VOID: u32 = 0;
    pub(super) const HALF: u32 = 1;
    pub(super) const FLOAT: u32 = 2;
    pub(super) const DOUBLE: u32 = 3;
    pub(super) const INTEGER: u32 = 8;
    pub(super) const FUNCTION: u32 = 9;
    pub(super) const STRUCT: u32 = 10;
    pub(super) const ARRAY: u32 = 11;
    pub(super) const POINTER: u32 = 12;
    pub(super) const VECTOR: u32 = 13;
    pub(super) const BFLOAT: u32 = 18;
}

impl<'ctx> Type<'ctx> {
    /// # Safety
    ///
    /// `raw` must be a type of the context `'ctx`.
    pub(super) unsafe fn from_raw(raw: LLVMTypeRef) -> Self {
        Self {
            raw,
            brand: PhantomData,
        }
    }

    pub(crate) fn context(self) -> Context<'ctx> {
        // SAFETY: a type is in its own context.
        unsafe { Context::from_raw(LLVMGetTypeContext(self.raw)) }
    }

    fn kind(self) -> u32 {
        // SAFETY: takes any type.
        unsafe { LLVMGetTypeKind(self.raw) }
    }

    pub(crate) fn is_void(self) -> bool {
        self.kind() == kind::VOID
    }

    pub(crate) fn is_struct(self) -> bool {
        self.kind() == kind::STRUCT
    }

    pub(super) fn is_function(self) -> bool {
        self.kind() == kind::FUNCTION
    }

    /// Whether a value of it can be kept in memory.
    pub(super) fn is_sized(self) -> bool {
        // SAFETY: takes any type.
        unsafe { LLVMTypeIsSized(self.raw) != 0 }
    }

    /// The width of a scalar integer.
    pub(crate) fn integer_bits(self) -> Option<u32> {
        match self.kind() {
            // SAFETY: an integer type.
            kind::INTEGER => Some(unsafe { LLVMGetIntTypeWidth(self.raw) }),
            _ => None,
        }
    }

    /// The address space of a scalar pointer.
    pub(crate) fn address_space(self) -> Option<u32> {
        match self.kind() {
            // SAFETY: a pointer type.
            kind::POINTER => Some(unsafe { LLVMGetPointerAddressSpace(self.raw) }),
            _ => None,
        }
    }

    pub(crate) fn vector_len(self) -> Option<u32> {
        match self.kind() {
            // SAFETY: a vector type.
            kind::VECTOR => Some(unsafe { LLVMGetVectorSize(self.raw) }),
            _ => None,
        }
    }

    pub(crate) fn array_len(self) -> Option<u64> {
        match self.kind() {
            // SAFETY: an array type.
            kind::ARRAY => Some(unsafe { LLVMGetArrayLength2(self.raw) }),
            _ => None,
        }
    }

    /// What an array or a vector holds.
    pub(crate) fn item(self) -> Option<Self> {
        match self.kind() {
            kind::ARRAY | kind::VECTOR => {
                // SAFETY: a type that has elements.
                Some(unsafe { Self::from_raw(LLVMGetElementType(self.raw)) })
            }
            _ => None,
        }
    }

    /// The fields of a struct. Any other type has none.
    pub(crate) fn fields(self) -> Vec<Self> {
        if !self.is_struct() {
            return Vec::new();
        }
        // SAFETY: a struct, and indices below its number of fields.
        unsafe {
            let indices = 0..LLVMCountStructElementTypes(self.raw);
            Vec::from_iter(
                indices.map(|index| Self::from_raw(LLVMStructGetTypeAtIndex(self.raw, index))),
            )
        }
    }

    pub(crate) fn element(self) -> Element {
        match self.kind() {
            kind::VECTOR => self.item().map_or(Element::Other, Self::element),
            kind::INTEGER => self.integer_bits().map_or(Element::Other, Element::Integer),
            kind::POINTER => self
                .address_space()
                .map_or(Element::Other, Element::Pointer),
            kind::HALF => Element::Half,
            kind::BFLOAT => Element::BFloat,
            kind::FLOAT => Element::Float,
            kind::DOUBLE => Element::Double,
            _ => Element::Other,
        }
    }

    /// The type `[len x self]`.
    pub(crate) fn array(self, len: u64) -> Self {
        assert!(self.is_sized());
        // SAFETY: a type that an array can hold.
        unsafe { Self::from_raw(LLVMArrayType2(self.raw, len)) }
    }

    /// The type `<len x self>`.
    pub(crate) fn vector(self, len: u32) -> Self {
        assert!(len > 0 && self.element() != Element::Other && self.vector_len().is_none());
        // SAFETY: a type that a vector can hold.
        unsafe { Self::from_raw(LLVMVectorType(self.raw, len)) }
    }

    /// The type of a function that returns this.
    pub(crate) fn function(self, parameters: &[Self]) -> Self {
        let count = parameters.len() as u32;
        // SAFETY: the parameters come with their number, and a `Type` is a pointer.
        unsafe {
            Self::from_raw(LLVMFunctionType(
                self.raw,
                parameters.as_ptr().cast(),
                count,
                0,
            ))
        }
    }
}

impl<'ctx> Context<'ctx> {
    pub(crate) fn integer_type(self, bits: u32) -> Type<'ctx> {
        assert!(bits > 0);
        // SAFETY: a live context.
        unsafe { Type::from_raw(LLVMIntTypeInContext(self.raw, bits)) }
    }

    pub(crate) fn f32_type(self) -> Type<'ctx> {
        // SAFETY: a live context.
        unsafe { Type::from_raw(LLVMFloatTypeInContext(self.raw)) }
    }

    pub(crate) fn f64_type(self) -> Type<'ctx> {
        // SAFETY: a live context.
        unsafe { Type::from_raw(LLVMDoubleTypeInContext(self.raw)) }
    }

    pub(crate) fn void_type(self) -> Type<'ctx> {
        // SAFETY: a live context.
        unsafe { Type::from_raw(LLVMVoidTypeInContext(self.raw)) }
    }

    /// A pointer into the generic address space.
    pub(crate) fn pointer_type(self) -> Type<'ctx> {
        self.pointer_type_in(address_space::GENERIC)
    }

    /// A pointer into an address space.
    pub(crate) fn pointer_type_in(self, space: u32) -> Type<'ctx> {
        // SAFETY: a live context.
        unsafe { Type::from_raw(LLVMPointerTypeInContext(self.raw, space)) }
    }

    /// A struct whose fields are aligned as usual.
    pub(crate) fn struct_type(self, fields: &[Type<'ctx>]) -> Type<'ctx> {
        let count = fields.len() as u32;
        // SAFETY: a live context, the fields come with their number, and a `Type` is a pointer.
        unsafe {
            Type::from_raw(LLVMStructTypeInContext(
                self.raw,
                fields.as_ptr().cast(),
                count,
                0,
            ))
        }
    }
}

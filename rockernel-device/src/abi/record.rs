//! How `#[kernel]` describes a kernel to the build.

use super::{
    Fingerprint, MAX_BLOCK_BYTES, MAX_STACK_BYTES, MAX_WORKGROUP_ITEMS, Signature, WorkgroupSize,
};

/// The link section that holds a [`KernelRecord`] for each kernel.
pub const KERNEL_SECTION: &str = ".rockernel.kernels";

/// Bits that say what a kernel needs from the host. The build finds them, and the bundle stores them.
pub mod uses {
    /// The kernel has a `SharedSlice` parameter.
    pub const LAUNCH_SIZED_SHARED: u32 = 1 << 0;
    /// The kernel waits at a grid-wide barrier, so its launch must be cooperative.
    pub const GRID_BARRIER: u32 = 1 << 1;
    /// The kernel prints or makes hostcalls, so the host must serve its ring while it runs.
    pub const RING: u32 = 1 << 2;
    /// The kernel allocates.
    pub const HEAP: u32 = 1 << 3;
    /// What the kernel allocates may outlive its launch: it is `unsafe`, or reaches a mutable static.
    pub const LASTING_HEAP: u32 = 1 << 4;
}

/// A kernel, as the build reads it from the bitcode.
#[derive(Debug)]
#[repr(C)]
pub struct KernelRecord {
    /// Runs the kernel on an argument block.
    pub entry: unsafe extern "C" fn(*const u8),
    /// The kernel's path, with any generic arguments.
    pub name: *const u8,
    /// The length of `name`.
    pub name_len: usize,
    /// The digest of the signature.
    pub fingerprint: Fingerprint,
    /// The size of the argument block.
    pub argument_bytes: u32,
    /// The declared workgroup size, or zeros.
    pub workgroup_size: [u32; 3],
    /// The declared stack size in bytes, or zero.
    pub stack_bytes: u32,
    /// The options that the kernel asks for, as bits. The second byte is its `waves_per_eu`, or zero.
    pub options: u32,
}

// SAFETY: `name` points at a `&'static str`.
unsafe impl Sync for KernelRecord {}

impl KernelRecord {
    /// The kernel is an `unsafe fn`.
    pub const UNSAFE: u32 = 1 << 0;
    /// A multiplication and an addition may be fused.
    pub const FUSE: u32 = 1 << 1;
    /// Float arithmetic may be reordered and approximated.
    pub const FAST_MATH: u32 = 1 << 2;

    /// The record of a kernel with parameters `P`.
    ///
    /// # Panics
    ///
    /// If no GPU could run such a kernel. In a constant, that is a compile error.
    #[track_caller]
    pub const fn new<P: Signature, W: WorkgroupSize>(
        entry: unsafe extern "C" fn(*const u8),
        name: &'static str,
        stack_bytes: usize,
        options: u32,
    ) -> Self {
        assert!(
            !P::NEEDS_UNSAFE || options & Self::UNSAFE != 0,
            "only an `unsafe fn` kernel can take a raw pointer"
        );
        assert!(
            P::BYTES <= MAX_BLOCK_BYTES,
            "a kernel's arguments can take at most 4032 bytes: pass large data in a buffer"
        );
        assert!(
            W::ITEMS >= 1 && W::ITEMS <= MAX_WORKGROUP_ITEMS as usize,
            "`workgroup_size` must give 1 to 1024 work-items"
        );
        assert!(
            stack_bytes <= MAX_STACK_BYTES as usize,
            "`stack_size` can be at most 131072 bytes"
        );
        Self {
            entry,
            name: name.as_ptr(),
            name_len: name.len(),
            fingerprint: super::fingerprint::<P, W>(options & Self::UNSAFE != 0),
            argument_bytes: P::BYTES as u32,
            workgroup_size: match W::SIZE {
                Some(size) => size,
                None => [0; 3],
            },
            stack_bytes: stack_bytes as u32,
            options,
        }
    }

    /// The bits of [`options`](Self::options) for `waves_per_eu = waves`.
    ///
    /// # Panics
    ///
    /// If no GPU's SIMD holds that many waves. In a constant, that is a compile error.
    #[track_caller]
    pub const fn waves_per_eu_option(waves: usize) -> u32 {
        assert!(
            waves >= 1 && waves <= 20,
            "`waves_per_eu` must be from 1 to 20: leave it out to let the compiler choose"
        );
        u32::from_le_bytes([0, waves as u8, 0, 0])
    }

    /// The `waves_per_eu` in a record's options, if the kernel declares it.
    pub fn waves_per_eu(options: u32) -> Option<u32> {
        let waves = options.to_le_bytes()[1];
        (waves != 0).then_some(waves.into())
    }
}

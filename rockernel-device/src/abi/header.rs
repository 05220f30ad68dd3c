//! The start of every argument block.

use crate::Bits;

/// What the host tells every launch about itself.
///
/// Device code relies on it for memory safety: the sizes must be those of the launch.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(16))]
pub struct Header {
    /// Workgroups on each axis, none of them zero.
    pub grid: [u32; 3],
    /// The product of `block`.
    pub workgroup_items: u32,
    /// Work-items in a workgroup on each axis, none of them zero.
    pub block: [u32; 3],
    /// The launch-sized LDS, in bytes.
    pub shared_bytes: u32,
    /// The product of `grid` and `block`, at most `isize::MAX`.
    pub work_items: u64,
    /// The device address of the state through which a kernel talks to the host.
    pub context: u64,
    /// Chooses the launch's outcome and heap. No other launch that the context remembers has it.
    pub tag: u32,
    /// The depth of stack at which a call is an overflow. The driver gives the kernel's reserve on top.
    pub stack_bytes: u32,
    /// In a cooperative launch, the device address of a zeroed `u32` for the grid's barrier. Else 0.
    pub grid_barrier: u64,
}

// SAFETY: integers only, and the assertion below shows that there is no padding.
#[doc(hidden)]
#[diagnostic::do_not_recommend]
unsafe impl Bits for Header {}

const _: () = assert!(size_of::<Header>() == 4 * 10 + 8 * 3);

impl Header {
    /// The header of the running launch.
    #[inline(always)]
    pub(crate) fn current() -> &'static Self {
        // SAFETY: the argument block is read-only, and lives as long as any code that can see it.
        unsafe { &*crate::marker::header() }
    }
}

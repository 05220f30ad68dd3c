//! Calls that the build replaces: what Rust cannot say, or what differs from arch to arch.
//!
//! Each marker is an undefined symbol `__rockernel_NAME`, and has a row in [`crate::abi::symbols`]. The compiler
//! gives it a body in LLVM IR, or replaces the call. On the host it panics.

/// Declares markers. One that is marked `safe` has no precondition.
macro_rules! markers {
    () => {};
    ($(#[$meta:meta])* $vis:vis safe fn $name:ident($($arg:ident: $ty:ty),* $(,)?) $(-> $ret:ty)?; $($rest:tt)*) => {
        #[cfg(gpu)]
        unsafe extern "C" {
            $(#[$meta])*
            #[link_name = concat!("__rockernel_", stringify!($name))]
            $vis safe fn $name($($arg: $ty),*) $(-> $ret)?;
        }
        #[cfg(not(gpu))]
        $(#[$meta])*
        $vis fn $name($(_: $ty),*) $(-> $ret)? {
            $crate::marker::called_on_host()
        }
        $crate::marker::listed!($name);
        $crate::marker::markers!($($rest)*);
    };
    ($(#[$meta:meta])* $vis:vis unsafe fn $name:ident($($arg:ident: $ty:ty),* $(,)?) $(-> $ret:ty)?; $($rest:tt)*) => {
        #[cfg(gpu)]
        unsafe extern "C" {
            $(#[$meta])*
            #[link_name = concat!("__rockernel_", stringify!($name))]
            $vis unsafe fn $name($($arg: $ty),*) $(-> $ret)?;
        }
        #[cfg(not(gpu))]
        $(#[$meta])*
        $vis unsafe fn $name($(_: $ty),*) $(-> $ret)? {
            $crate::marker::called_on_host()
        }
        $crate::marker::listed!($name);
        $crate::marker::markers!($($rest)*);
    };
}
pub(crate) use markers;

/// Fails the build unless the compiler's table has this marker.
macro_rules! listed {
    ($name:ident) => {
        const _: () = assert!(
            $crate::abi::symbols::Marker::named(concat!("__rockernel_", stringify!($name)))
                .is_some(),
            "add this marker to abi/symbols.rs"
        );
    };
}
pub(crate) use listed;

#[cfg(not(gpu))]
#[cold]
pub(crate) fn called_on_host() -> ! {
    panic!("this function works only on a GPU: call it from a `#[kernel]`, and `launch!` that")
}

markers! {
    pub(crate) safe fn header() -> *const crate::abi::Header;

    pub(crate) safe fn local_x() -> u32;
    pub(crate) safe fn local_y() -> u32;
    pub(crate) safe fn local_z() -> u32;
    pub(crate) safe fn lane() -> u32;
    pub(crate) safe fn group_x() -> u32;
    pub(crate) safe fn group_y() -> u32;
    pub(crate) safe fn group_z() -> u32;
    pub(crate) safe fn block_x() -> u32;
    pub(crate) safe fn block_y() -> u32;
    pub(crate) safe fn block_z() -> u32;
    pub(crate) safe fn grid_x() -> u32;
    pub(crate) safe fn grid_y() -> u32;
    pub(crate) safe fn grid_z() -> u32;
    pub(crate) safe fn workgroup_items() -> u32;
    pub(crate) safe fn work_items() -> u64;

    pub(crate) safe fn barrier();

    /// Ends the calling work-item and, on AMD, the rest of its wave.
    #[cfg(gpu)]
    pub(crate) safe fn end_wave() -> !;
}

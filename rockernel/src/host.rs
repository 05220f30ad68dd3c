//! The public items that host code uses.

#[cfg(feature = "emulator")]
#[doc(inline)]
pub use rockernel_host::emulator;
#[doc(inline)]
pub use rockernel_host::{
    Arg, AsView, AsViewMut, Attributes, Auto, Buffer, Buffer2D, Buffer3D, CapturedOutput,
    Completion, Count, DefaultStreamMode, Device, DeviceKind, Dimensions, Download, Error, Event,
    External, ForeignKernel, ForeignModule, Graph, HostRef, HostRefMut, HostcallHandler, Kernel,
    Launch, MemoryKind, MemoryUsage, Panic, Priority, Properties, ReplySlot, Result, Static,
    Stream, UnsafeKernel, View, View2D, View2DMut, View3D, View3DMut, ViewMut,
};

//! Buffers, views of them, and copies between them.

mod buffer;
mod bytes;
mod copy;
mod download;
mod fill;
mod host;
mod methods;
mod span;
mod view;

pub use buffer::{Buffer, Buffer2D, Buffer3D};
pub(crate) use bytes::{bytes_of, from_bytes};
pub(crate) use copy::transfer;
pub use download::Download;
pub use host::{HostRef, HostRefMut};
pub(crate) use span::{Owner, Span};
pub use view::{AsView, AsViewMut, View, View2D, View2DMut, View3D, View3DMut, ViewMut};

//! Panics, as the host sees them.

use std::any::Any;
use std::fmt;

/// What a kernel's panic said, and where it happened. [`Error::Panic`](crate::Error::Panic) holds it.
///
/// If several work-items panic, this is about the first. A device holds the details of 256 panics that no
/// wait has reached yet. For any further one `line` is zero, and only `kernel` is known.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Panic {
    /// The kernel's path, with any generic arguments.
    pub kernel: String,
    /// The formatted message. With the file's name it is cut to 8 KiB, and then ends in `…`.
    pub message: String,
    /// The source file.
    pub file: String,
    /// The line, counted from one.
    pub line: u32,
    /// The column, counted from one.
    pub column: u32,
    /// The workgroup's position in the grid.
    pub workgroup: [u32; 3],
    /// The work-item's position in its workgroup.
    pub workitem: [u32; 3],
}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let position = |position: [u32; 3]| match position {
            [x, 0, 0] => x.to_string(),
            [x, y, 0] => format!("[{x}, {y}]"),
            all => format!("{all:?}"),
        };
        let Self {
            kernel,
            message,
            file,
            line,
            column,
            ..
        } = self;
        if *line == 0 {
            return write!(f, "kernel `{kernel}` panicked: {message}");
        }
        let (workgroup, workitem) = (position(self.workgroup), position(self.workitem));
        write!(
            f,
            "kernel `{kernel}` panicked at {file}:{line}:{column}, in workgroup {workgroup}, \
             work-item {workitem}:\n{message}"
        )
    }
}

impl std::error::Error for Panic {}

/// What a caught panic of host code said.
pub(crate) fn message_of(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned
        .or(panic.downcast_ref().copied())
        .unwrap_or("no message")
}

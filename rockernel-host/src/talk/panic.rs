//! A kernel's panic, as the host sees it.

use std::fmt;

use rockernel_device::services::wire::Mailbox;

use super::text;

/// What a kernel's panic said, and where it happened. [`Error::Panic`](crate::Error::Panic) holds it.
///
/// If several work-items panic, this is about the first. A launch that was queued behind one that
/// panicked cannot describe a panic of its own: then `line` is zero, and only `kernel` is known.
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

impl Panic {
    /// A panic that found the mailbox taken.
    pub(super) fn undescribed(kernel: &str) -> Self {
        Self {
            kernel: kernel.into(),
            message: "its message and place are lost, since it was launched before an earlier \
                      panic on its stream was reported"
                .into(),
            file: String::new(),
            line: 0,
            column: 0,
            workgroup: [0; 3],
            workitem: [0; 3],
        }
    }

    /// The panic that a mailbox describes.
    pub(super) fn read(kernel: &str, mailbox: &Mailbox) -> Self {
        let site = &mailbox.site;
        let (file, message) = text::render_site(&site.text, &mailbox.values);
        let (index, [width, height]) = (mailbox.workitem, mailbox.block.map(|size| size.max(1)));
        Self {
            kernel: kernel.into(),
            message,
            file,
            line: site.line,
            column: site.column,
            workgroup: mailbox.workgroup,
            workitem: [
                index % width,
                index / width % height,
                index / width / height,
            ],
        }
    }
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

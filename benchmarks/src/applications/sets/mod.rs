//! The sets of kernels. A mean is taken over each.

mod a;
mod b;
mod c;
mod d;
mod e;
mod f;
mod g;
mod h;
mod spellings;

use super::rig::Case;
use crate::reference::Source;

/// Kernels that were written together.
pub struct Set {
    pub name: &'static str,
    /// Each file of C++, with the cases whose twins are in it.
    pub files: &'static [(Source, &'static [Case])],
}

/// The file of C++ and the cases that have one name.
macro_rules! file {
    ($name:ident) => {{
        let source = Source {
            kernels: include_str!(concat!(
                "../../../applications/cpp/",
                stringify!($name),
                ".cu"
            )),
            prelude: include_str!("../../../applications/cpp/prelude.h"),
        };
        (source, $name::CASES)
    }};
}

pub const SETS: &[Set] = &[
    Set {
        name: "sixteen",
        files: &[file!(a), file!(b)],
    },
    Set {
        name: "second",
        files: &[file!(c)],
    },
    Set {
        name: "third",
        files: &[file!(d)],
    },
    Set {
        name: "fourth",
        files: &[file!(e)],
    },
    Set {
        name: "fifth",
        files: &[file!(f)],
    },
    Set {
        name: "sixth",
        files: &[file!(g)],
    },
    Set {
        name: "seventh",
        files: &[file!(h)],
    },
    Set {
        name: "spellings",
        files: &[file!(spellings)],
    },
];

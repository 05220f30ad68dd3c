//! The bodies of the markers for the work-item's position and the launch's sizes.
//!
//! Positions are in the hardware's registers. Sizes are read from the header, which is one scalar load away and has
//! them in the form that a kernel needs.

use std::mem::offset_of;

use rockernel_device::abi::{Header, MAX_WORKGROUP_ITEMS};

use super::define;
use crate::marker::Marker;
use crate::vendor::Vendor;

/// The markers that ask about one dimension of the launch.
struct Axis {
    /// How the names of its intrinsics end.
    letter: char,
    /// The work-item's position in its workgroup.
    local: Marker,
    /// The workgroup's position in the grid.
    group: Marker,
    /// The size of a workgroup.
    block: Marker,
    /// The number of workgroups.
    grid: Marker,
}

/// In the order of the header's arrays.
const AXES: [Axis; 3] = [
    Axis {
        letter: 'x',
        local: Marker::LocalX,
        group: Marker::GroupX,
        block: Marker::BlockX,
        grid: Marker::GridX,
    },
    Axis {
        letter: 'y',
        local: Marker::LocalY,
        group: Marker::GroupY,
        block: Marker::BlockY,
        grid: Marker::GridY,
    },
    Axis {
        letter: 'z',
        local: Marker::LocalZ,
        group: Marker::GroupZ,
        block: Marker::BlockZ,
        grid: Marker::GridZ,
    },
];

pub(super) fn definitions(vendor: Vendor) -> String {
    let local = match vendor {
        Vendor::Amd => "llvm.amdgcn.workitem.id",
        Vendor::Nvidia => "llvm.nvvm.read.ptx.sreg.tid",
    };
    let group = match vendor {
        Vendor::Amd => "llvm.amdgcn.workgroup.id",
        Vendor::Nvidia => "llvm.nvvm.read.ptx.sreg.ctaid",
    };
    let most_items = u64::from(MAX_WORKGROUP_ITEMS);

    let mut text = String::from(
        "declare ptr @__rockernel_header() memory(none) nounwind willreturn speculatable\n",
    );
    for (index, axis) in AXES.iter().enumerate() {
        let block = offset_of!(Header, block) + index * size_of::<u32>();
        let grid = offset_of!(Header, grid) + index * size_of::<u32>();
        text += &position(axis.local, local, axis);
        text += &position(axis.group, group, axis);
        text += &size(axis.block, "i32", block, most_items);
        text += &size(axis.grid, "i32", grid, u32::MAX.into());
    }
    let workgroup_items = offset_of!(Header, workgroup_items);
    let work_items = offset_of!(Header, work_items);
    text += &size(Marker::WorkgroupItems, "i32", workgroup_items, most_items);
    text += &size(Marker::WorkItems, "i64", work_items, i64::MAX as u64);
    text
}

fn position(marker: Marker, intrinsic: &str, Axis { letter, .. }: &Axis) -> String {
    let body = format!(
        "%id = call i32 @{intrinsic}.{letter}()
         ret i32 %id"
    );
    define("i32", marker.symbol(), "", &body)
}

/// Loads the header's field at `offset`, and tells LLVM that it is from 1 to `most`.
fn size(marker: Marker, ty: &str, offset: usize, most: u64) -> String {
    let end = most + 1;
    let body = format!(
        "%header = call ptr @__rockernel_header()
         %field = getelementptr inbounds i8, ptr %header, i64 {offset}
         %value = load {ty}, ptr %field, !range !{{{ty} 1, {ty} {end}}}, !noundef !{{}}, !invariant.load !{{}}
         ret {ty} %value"
    );
    define(ty, marker.symbol(), "", &body)
}

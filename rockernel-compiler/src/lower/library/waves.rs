//! The bodies of the markers with which [`lower::waves`](crate::lower::waves) says which lanes take part.
//!
//! Each returns a mask with a bit for each lane.

use crate::vendor::Vendor;

/// They are not `linkonce_odr`, since nothing calls them until they are linked.
pub(super) fn definitions(vendor: Vendor) -> String {
    // Leaves the lanes that are active in `%lanes`.
    let here = match vendor {
        Vendor::Amd => "%lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)",
        Vendor::Nvidia => {
            "%narrow = call i32 @llvm.nvvm.activemask()
             %lanes = zext i32 %narrow to i64"
        }
    };
    // Leaves those of `%before` for which `%taken` is true in `%lanes`.
    let vote = match vendor {
        Vendor::Amd => "%lanes = call i64 @llvm.amdgcn.ballot.i64(i1 %taken)",
        Vendor::Nvidia => {
            "%voters = trunc i64 %before to i32
             %narrow = call i32 @llvm.nvvm.vote.ballot.sync(i32 %voters, i1 %taken)
             %lanes = zext i32 %narrow to i64"
        }
    };
    format!(
        "declare i32 @__rockernel_wave_size() memory(none) nounwind willreturn speculatable

         ; The lanes that the hardware says are active.
         define i64 @__rockernel_lanes_here() alwaysinline convergent nounwind {{
           {here}
           ret i64 %lanes
         }}

         ; The lanes that start a function, in a workgroup whose size is a multiple of `items`.
         define i64 @__rockernel_lanes_at_start(i32 %items) alwaysinline convergent nounwind {{
           %size = call i32 @__rockernel_wave_size()
           %rest = urem i32 %items, %size
           %whole = icmp eq i32 %rest, 0
           br i1 %whole, label %all, label %ask
         all:
           %is_wide = icmp eq i32 %size, 64
           %every = select i1 %is_wide, i64 -1, i64 4294967295
           ret i64 %every
         ask:
           {here}
           ret i64 %lanes
         }}

         ; Those of `before` for which `condition` is `when`. Unrolling a loop may make it a constant.
         define i64 @__rockernel_lanes_behind(i64 %before, i1 %condition, i32 %when) alwaysinline convergent nounwind {{
           %wanted = trunc i32 %when to i1
           %taken = icmp eq i1 %condition, %wanted
           %is_constant = call i1 @llvm.is.constant.i1(i1 %taken)
           br i1 %is_constant, label %all, label %ask
         all:
           ret i64 %before
         ask:
           {vote}
           ret i64 %lanes
         }}"
    )
}

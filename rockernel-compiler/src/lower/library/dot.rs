//! The bodies of the markers for dot products of packed bytes.

use rockernel_code_object::Target;

use super::{arch_version, define};
use crate::marker::Marker;

pub(super) fn definitions(target: Target) -> String {
    let parameters = "i32 %a, i32 %b, i32 %sum";
    [(Marker::DotU8, false), (Marker::DotI8, true)]
        .map(|(marker, is_signed)| {
            let body = match intrinsic(target, is_signed) {
                Some(call) => format!("%result = call i32 @{call}\nret i32 %result"),
                None => by_bytes(is_signed),
            };
            define("i32", marker.symbol(), parameters, &body)
        })
        .concat()
}

/// The call that is one instruction, if the arch has one.
fn intrinsic(target: Target, is_signed: bool) -> Option<&'static str> {
    let gfx = arch_version(target);
    let has_instruction = matches!(
        gfx,
        0x906 | 0x908 | 0x90a | 0x942 | 0x950 | 0x1011 | 0x1012 | 0x1030..0x1250
    );
    Some(match (target, is_signed) {
        (Target::Nvidia(_), false) => "llvm.nvvm.idp4a.u.u(i32 %a, i32 %b, i32 %sum)",
        (Target::Nvidia(_), true) => "llvm.nvvm.idp4a.s.s(i32 %a, i32 %b, i32 %sum)",
        _ if !has_instruction => return None,
        (_, false) => "llvm.amdgcn.udot4(i32 %a, i32 %b, i32 %sum, i1 false)",
        (_, true) if gfx >= 0x1100 => {
            "llvm.amdgcn.sudot4(i1 true, i32 %a, i1 true, i32 %b, i32 %sum, i1 false)"
        }
        (_, true) => "llvm.amdgcn.sdot4(i32 %a, i32 %b, i32 %sum, i1 false)",
    })
}

fn by_bytes(is_signed: bool) -> String {
    let shift = if is_signed { "ashr" } else { "lshr" };
    let mut body = String::from("%sum0 = add i32 %sum, 0\n");
    for byte in 0..4 {
        let to_top = 24 - 8 * byte;
        let next = byte + 1;
        body += &format!(
            "%a.top{byte} = shl i32 %a, {to_top}
             %b.top{byte} = shl i32 %b, {to_top}
             %a{byte} = {shift} i32 %a.top{byte}, 24
             %b{byte} = {shift} i32 %b.top{byte}, 24
             %product{byte} = mul i32 %a{byte}, %b{byte}
             %sum{next} = add i32 %sum{byte}, %product{byte}\n"
        );
    }
    body + "ret i32 %sum4"
}

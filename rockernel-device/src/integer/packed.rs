//! The operations on bytes packed into a word.

#[cfg(target_arch = "amdgpu")]
crate::__extern_llvm! {
    #[link_name = "llvm.amdgcn.perm"]
    safe fn perm(high: u32, low: u32, selectors: u32) -> u32;
    #[link_name = "llvm.amdgcn.sad.u8"]
    safe fn sad_u8(a: u32, b: u32, sum: u32) -> u32;
}

#[cfg(target_arch = "nvptx64")]
crate::__extern_llvm! {
    #[link_name = "llvm.nvvm.prmt"]
    safe fn prmt(low: u32, high: u32, selectors: u32) -> u32;
}

#[cfg(gpu)]
crate::marker::markers! {
    safe fn dot_u8(a: u32, b: u32, sum: u32) -> u32;
    safe fn dot_i8(a: u32, b: u32, sum: i32) -> i32;
}

/// Whether the arch has the `v_dot2` and `v_dot4` instructions.
#[cfg(target_arch = "amdgpu")]
#[inline(always)]
pub(crate) fn has_dot_products() -> bool {
    matches!(
        crate::arch::gfx(),
        Some(0x906 | 0x908 | 0x90a | 0x942 | 0x950 | 0x1011 | 0x1012 | 0x1030..0x1250)
    )
}

#[inline(always)]
fn pack_signed(bytes: [i8; 4]) -> u32 {
    u32::from_le_bytes(bytes.map(i8::cast_unsigned))
}

/// Four of the eight bytes of `high:low`. Hexadecimal digit `n` of `selectors`, modulo 8, is the
/// index of the byte that becomes byte `n` of the result.
///
/// ```
/// let mixed = rockernel::integer::permute_bytes(0x3322_1100, 0x7766_5544, 0x0527);
/// assert_eq!(mixed, 0x0055_2277);
/// ```
#[doc(alias("__byte_perm", "prmt"))]
#[inline(always)]
pub fn permute_bytes(low: u32, high: u32, selectors: u16) -> u32 {
    let selectors = u32::from(selectors) & 0x7777;
    core::cfg_select! {
        target_arch = "amdgpu" => {
            let pairs = (selectors | selectors << 8) & 0x00ff_00ff;
            perm(high, low, (pairs | pairs << 4) & 0x0f0f_0f0f)
        }
        target_arch = "nvptx64" => { prmt(low, high, selectors) }
        _ => {
            let bytes = (u64::from(high) << 32 | u64::from(low)).to_le_bytes();
            u32::from_le_bytes([0, 4, 8, 12].map(|at| bytes[(selectors >> at & 7) as usize]))
        }
    }
}

/// `sum` plus the dot product of `a` and `b`, wrapping.
///
/// ```
/// assert_eq!(rockernel::integer::dot_u8x4([1, 2, 3, 255], [4, 5, 6, 2], 100), 642);
/// ```
#[doc(alias("__dp4a", "amd_mixed_dot", "udot4"))]
#[inline(always)]
pub fn dot_u8x4(a: [u8; 4], b: [u8; 4], sum: u32) -> u32 {
    dot_packed_u8(u32::from_le_bytes(a), u32::from_le_bytes(b), sum)
}

/// [`dot_u8x4`] of the bytes of two words.
///
/// ```
/// assert_eq!(rockernel::integer::dot_packed_u8(0xff03_0201, 0x0206_0504, 100), 642);
/// ```
#[inline(always)]
pub fn dot_packed_u8(a: u32, b: u32, sum: u32) -> u32 {
    core::cfg_select! {
        gpu => { dot_u8(a, b, sum) }
        _ => {
            let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
            pairs.fold(sum, |sum, (a, b)| sum.wrapping_add(u32::from(a) * u32::from(b)))
        }
    }
}

/// `sum` plus the dot product of `a` and `b`, wrapping.
///
/// ```
/// assert_eq!(rockernel::integer::dot_i8x4([1, 2, 3, -128], [4, 5, 6, 2], 100), -124);
/// ```
#[doc(alias("__dp4a", "amd_mixed_dot", "sdot4"))]
#[inline(always)]
pub fn dot_i8x4(a: [i8; 4], b: [i8; 4], sum: i32) -> i32 {
    dot_packed_i8(pack_signed(a), pack_signed(b), sum)
}

/// [`dot_i8x4`] of the bytes of two words, each taken as signed.
///
/// ```
/// assert_eq!(rockernel::integer::dot_packed_i8(0x8003_0201, 0x0206_0504, 100), -124);
/// ```
#[inline(always)]
pub fn dot_packed_i8(a: u32, b: u32, sum: i32) -> i32 {
    core::cfg_select! {
        gpu => { dot_i8(a, b, sum) }
        _ => {
            let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
            pairs.fold(sum, |sum, (a, b)| sum.wrapping_add(i32::from(a as i8) * i32::from(b as i8)))
        }
    }
}

/// `sum` plus the absolute differences of the bytes of `a` and `b`, wrapping.
///
/// ```
/// assert_eq!(rockernel::integer::sum_abs_diff_u8x4([1, 9, 0, 7], [4, 5, 255, 7], 10), 272);
/// ```
#[doc(alias("__vsadu4", "sad"))]
#[inline(always)]
pub fn sum_abs_diff_u8x4(a: [u8; 4], b: [u8; 4], sum: u32) -> u32 {
    core::cfg_select! {
        target_arch = "amdgpu" => { sad_u8(u32::from_le_bytes(a), u32::from_le_bytes(b), sum) }
        target_arch = "nvptx64" => {
            let result;
            // SAFETY: every supported arch has the instruction, and it touches only its registers.
            unsafe {
                core::arch::asm!(
                    "vabsdiff4.u32.u32.u32.add {}, {}, {}, {};",
                    out(reg32) result,
                    in(reg32) u32::from_le_bytes(a),
                    in(reg32) u32::from_le_bytes(b),
                    in(reg32) sum,
                    options(pure, nomem, nostack),
                );
            }
            result
        }
        _ => { (0..4).fold(sum, |sum, i| sum.wrapping_add(a[i].abs_diff(b[i]).into())) }
    }
}

; From sm_90, NVPTX converts a signed `i1` that is set to 1.0, where the right `bfloat` is -1.0.
;
; The pattern for `sint_to_fp` in NVPTXInstrInfo.td selects 1 or 0, as the unsigned one does. It takes two comparisons
; to reach it, since the conversion of one becomes a select earlier. llvm-project#188118.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_90
; target: sm_90
; wrong-code: selp\.b32\s+%r\d+, 1, 0,

define ptx_kernel void @reproducer(ptr addrspace(1) %memory, i32 %a, i32 %b, i32 %c) {
  %first = icmp slt i32 %a, %b
  %second = icmp slt i32 %b, %c
  %both = and i1 %first, %second
  %converted = sitofp i1 %both to bfloat
  store bfloat %converted, ptr addrspace(1) %memory
  ret void
}

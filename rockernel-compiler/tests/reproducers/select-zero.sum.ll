; `let s = x + 0.0; if s > -0.5 { s } else { -0.5 }` loses its addition, and gives -0.0 for -0.0.
;
; `SelectionDAGBuilder::visitSelect` makes a maximum with `nsz`, which the select lacks. `visitFADD` then finds that the
; sign of the sum's zero does not matter.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; llvm: 23
; target: sm_80
; missing-code: \badd\.rn\.f32

define ptx_kernel void @reproducer(ptr addrspace(1) %memory) {
  %x = load float, ptr addrspace(1) %memory
  %sum = fadd float %x, 0.0
  %above = fcmp ogt float %sum, -0.5
  %result = select i1 %above, float %sum, float -0.5
  store float %result, ptr addrspace(1) %memory
  ret void
}

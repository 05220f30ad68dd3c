; An `insertelement` whose uniform index is out of range overwrites a register outside the vector.
;
; Such an index only makes the result poison, which nothing here uses. But the back end writes `v_movreld_b32` with the
; index as it is. The empty assembly puts the vector in v8 to v23, and a number that must last in v24.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; input: 10 0 5
; expect: _ _ _ 5

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %index = load i32, ptr addrspace(1) %memory, !invariant.load !{}
  %array = call <16 x i32> asm sideeffect "", "={v[8:23]}"()
  %kept.at = getelementptr i32, ptr addrspace(1) %memory, i32 2
  %loaded = load volatile i32, ptr addrspace(1) %kept.at
  %kept = call i32 asm sideeffect "", "={v24},0"(i32 %loaded)
  %written = insertelement <16 x i32> %array, i32 7, i32 %index
  %placed = call <16 x i32> asm sideeffect "", "={v[8:23]},0"(<16 x i32> %written)
  %still = call i32 asm sideeffect "", "={v24},0"(i32 %kept)
  %result.at = getelementptr i32, ptr addrspace(1) %memory, i32 3
  store i32 %still, ptr addrspace(1) %result.at
  ret void
}

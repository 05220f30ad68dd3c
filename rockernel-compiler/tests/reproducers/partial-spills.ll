; The last two words of a spilled tuple of eight are lost.
;
; The greedy allocator splits %tuple twice. One piece holds only %second, and its save writes the whole slot that all
; pieces share. InlineSpiller then drops the save of the piece that holds %fourth too, as redundant. The kernel must
; store %fourth. Each loop runs once.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; input: 0 0 22222222 22222222 33333333 33333333 12345678 9abcdef0
; expect: 12345678 9abcdef0

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) "amdgpu-num-sgpr"="22" {
entry:
  %out = call ptr addrspace(1) asm sideeffect "", "=v,0"(ptr addrspace(1) %memory)
  %other = call <2 x i64> asm sideeffect "", "=s"()
  %other_part = extractelement <2 x i64> %other, i32 0
  %tuple = call <4 x i64> asm sideeffect "s_load_dwordx8 $0, $1, 0\0As_waitcnt lgkmcnt(0)", "=s,s"(ptr addrspace(1) %memory)
  %second = extractelement <4 x i64> %tuple, i32 1
  %fourth = extractelement <4 x i64> %tuple, i32 3
  br label %outer

outer:
  call void asm sideeffect "", "s"(i64 %other_part)
  br label %inner

inner:
  %skips = call i32 asm sideeffect "s_mov_b32 $0, 0", "=s"()
  %is_crowded = icmp eq i32 %skips, 0
  br i1 %is_crowded, label %crowded, label %inner_latch

crowded:
  call { i64, i64, i64, i64, i64, i64, i64 } asm sideeffect "", "=s,=s,=s,=s,=s,=s,=s"()
  br label %inner_latch

inner_latch:
  call void asm sideeffect "", "s"(i64 %second)
  %inner_left = call i32 asm sideeffect "s_mov_b32 $0, 0", "=s"()
  %inner_ends = icmp eq i32 %inner_left, 0
  br i1 %inner_ends, label %outer_latch, label %inner

outer_latch:
  call { i64, i64, i64, i64, i64 } asm sideeffect "", "=s,=s,=s,=s,=s"()
  %result = call i64 asm sideeffect "v_mov_b64 $0, $1", "=v,s"(i64 %fourth)
  %outer_left = call i32 asm sideeffect "s_mov_b32 $0, 0", "=s"()
  %outer_ends = icmp eq i32 %outer_left, 0
  br i1 %outer_ends, label %end, label %outer

end:
  store i64 %result, ptr addrspace(1) %out
  ret void
}

; A byte that is compared with its sign keeps that sign when another block widens it with zeros.
;
; Instruction selection passes %byte on with its sign extended, and masks it for the `zext`. SIPeepholeSDWA merges the
; mask into the addition and then the extension too, whose `sext` it keeps. The pass must meet the mask first, so the
; blocks are in that order. 0x82 + 1 must be 0x83.
;
; llc: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; input: 82 1 1
; expect: _ _ _ _ 83

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [8 x i32], ptr addrspace(1) %memory, i32 %lane
  %a = load i32, ptr addrspace(1) %own
  %b_at = getelementptr i32, ptr addrspace(1) %own, i32 1
  %b = load i32, ptr addrspace(1) %b_at
  %count_at = getelementptr i32, ptr addrspace(1) %memory, i32 2
  %count = load i32, ptr addrspace(1) %count_at
  %has_any = icmp ne i32 %count, 0
  br i1 %has_any, label %first, label %done

second:
  %wide = zext i8 %byte to i32
  %sum = add i32 %wide, %b
  %sum_at = getelementptr i32, ptr addrspace(1) %own, i32 4
  store i32 %sum, ptr addrspace(1) %sum_at
  br label %done

first:
  %low = trunc i32 %a to i8
  %step = trunc i32 %b to i8
  %byte = mul i8 %low, %step
  %is_negative = icmp slt i8 %byte, 0
  %chosen = select i1 %is_negative, i32 %b, i32 7
  %chosen_at = getelementptr i32, ptr addrspace(1) %own, i32 3
  store i32 %chosen, ptr addrspace(1) %chosen_at
  %has_few = icmp ult i32 %count, 5
  br i1 %has_few, label %second, label %done

done:
  ret void
}

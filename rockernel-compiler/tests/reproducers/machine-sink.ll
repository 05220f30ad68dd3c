; A load from LDS sinks below the barrier after which another wave overwrites its cell.
;
; MachineSink moves %before to the block that uses it, since `MachineInstr::isSafeToMove` takes no fence or barrier for
; a store. Each of two waves must get the other's number, and one gets the 1000 that the other has stored since.
; llvm-project#181708.
;
; llc: -O3 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; target: gfx942
; work-items: 128
; input: 000003e8
; expect: 00000001 00000000

@cells = internal addrspace(3) global [2 x i32] poison

define amdgpu_kernel void @reproducer(ptr addrspace(1) %memory) {
  %value = load i32, ptr addrspace(1) %memory
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %wave = lshr i32 %item, 6
  %other = xor i32 %wave, 1
  %own_cell = getelementptr i32, ptr addrspace(3) @cells, i32 %wave
  %other_cell = getelementptr i32, ptr addrspace(3) @cells, i32 %other
  store i32 %wave, ptr addrspace(3) %own_cell
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire

  %before = load i32, ptr addrspace(3) %other_cell
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %skip = icmp eq i32 %value, 0
  br i1 %skip, label %done, label %overwrite

overwrite:
  store i32 %value, ptr addrspace(3) %own_cell
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %result_at = getelementptr i32, ptr addrspace(1) %memory, i32 %wave
  store i32 %before, ptr addrspace(1) %result_at
  br label %done

done:
  ret void
}

; NVPTX ends the process at a fence for one thread, which needs no instruction.
;
; `getFenceOp` in NVPTXISelDAGToDAG.cpp has no case for that scope, and reports a fatal error. llvm-project#185883.
;
; llc: -O3 -mtriple=nvptx64-nvidia-cuda -mattr=+ptx78 -mcpu=sm_80
; target: sm_80
; wrong-error: Unsupported scope "Thread"

define ptx_kernel void @reproducer(ptr addrspace(1) %memory) {
  store i32 1, ptr addrspace(1) %memory
  fence syncscope("singlethread") seq_cst
  store i32 2, ptr addrspace(1) %memory
  ret void
}

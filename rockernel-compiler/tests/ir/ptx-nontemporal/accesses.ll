; target: sm_80

; Neighbours become one access, in the address space that they are known to be in.
define void @merged(ptr addrspace(1) %global) {
  %first = addrspacecast ptr addrspace(1) %global to ptr
  %second = getelementptr inbounds i8, ptr %first, i64 8
  %a = load double, ptr %first, align 16, !nontemporal !0
  %b = load double, ptr %second, align 8, !nontemporal !0
  store double %b, ptr %first, align 16, !nontemporal !0
  store double %a, ptr %second, align 8, !nontemporal !0
  ret void
}

; A byte goes through a register of 16 bits. Only a global load can take the read-only path.
define void @bytes(ptr addrspace(1) %from, ptr %to) {
  %byte = load i8, ptr addrspace(1) %from, !nontemporal !0, !invariant.load !{}
  store i8 %byte, ptr %to, !nontemporal !0
  ret void
}

; A pointer in the arguments is into global memory.
define ptx_kernel void @argument(ptr byval([8 x i8]) align 8 %arguments) {
  %buffer = load ptr, ptr %arguments
  store float 1.0, ptr %buffer, !nontemporal !0
  ret void
}

; These are in shared memory, not aligned, and not marked.
define void @left_alone(ptr addrspace(3) %shared, ptr %to, ptr %other) {
  %word = load i32, ptr addrspace(3) %shared, !nontemporal !0
  store i32 %word, ptr %to, align 2, !nontemporal !0
  store i32 %word, ptr %other
  ret void
}

!0 = !{i32 1}

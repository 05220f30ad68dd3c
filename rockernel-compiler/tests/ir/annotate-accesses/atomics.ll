; An atomic's column is 65280 + 9 * scope + 3 * release + acquire, where 0 is the wave, 1 the workgroup and 2 the device.

declare void @unknown()

; Line 1 has no fence around it: 65298. Line 2 releases by itself: 65304.
define amdgpu_kernel void @own_orderings(ptr %cell) !dbg !4 {
  %relaxed = atomicrmw add ptr %cell, i32 1 syncscope("agent") monotonic, !dbg !DILocation(line: 1, scope: !4)
  store atomic i32 1, ptr %cell syncscope("agent") release, align 4, !dbg !DILocation(line: 2, scope: !4)
  ret void
}

; The back edge brings the release before line 3, and the acquire reaches only the workgroup: 65305.
define amdgpu_kernel void @fences(ptr %cell, i1 %again) !dbg !5 {
start:
  br label %loop
loop:
  %old = atomicrmw add ptr %cell, i32 1 syncscope("agent") monotonic, !dbg !DILocation(line: 3, scope: !5)
  fence syncscope("agent") release
  br i1 %again, label %loop, label %exit
exit:
  fence syncscope("workgroup") acquire
  ret void
}

; A barrier's own fences count for neither line 4 nor line 5: 65289.
define amdgpu_kernel void @barrier(ptr %cell) !dbg !6 {
  %before = atomicrmw add ptr %cell, i32 1 syncscope("workgroup") monotonic, !dbg !DILocation(line: 4, scope: !6)
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.waitcnt(i32 0)
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %after = atomicrmw add ptr %cell, i32 1 syncscope("workgroup") monotonic, !dbg !DILocation(line: 5, scope: !6)
  ret void
}

; The callee may release: 65304. The atomic has no line, and takes line 6 from the call.
define amdgpu_kernel void @after_a_call(ptr %cell) !dbg !7 {
  call void @unknown(), !dbg !DILocation(line: 6, scope: !7)
  %old = atomicrmw add ptr %cell, i32 1 syncscope("agent") monotonic
  ret void
}

; The caller may fence on both sides of line 7, but that counts no further than the atomic's scope: 65293.
define void @function(ptr %cell) !dbg !8 {
  %old = atomicrmw add ptr %cell, i32 1 syncscope("workgroup") monotonic, !dbg !DILocation(line: 7, scope: !8)
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "lib.rs", directory: "")
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "own_orderings", file: !2, type: !3, unit: !1, spFlags: DISPFlagDefinition)
!5 = distinct !DISubprogram(name: "fences", file: !2, type: !3, unit: !1, spFlags: DISPFlagDefinition)
!6 = distinct !DISubprogram(name: "barrier", file: !2, type: !3, unit: !1, spFlags: DISPFlagDefinition)
!7 = distinct !DISubprogram(name: "after_a_call", file: !2, type: !3, unit: !1, spFlags: DISPFlagDefinition)
!8 = distinct !DISubprogram(name: "function", file: !2, type: !3, unit: !1, spFlags: DISPFlagDefinition)

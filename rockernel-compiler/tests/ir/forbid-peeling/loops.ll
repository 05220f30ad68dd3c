; A loop with a wave operation gets the hints against peeling and against unrolling with a remainder.
define void @direct(i1 %again) {
entry:
  br label %header
header:
  %lanes = call i64 @__rockernel_wave_active()
  br i1 %again, label %header, label %end
end:
  ret void
}

; So is one that calls a function with a convergent intrinsic.
define void @through_a_call(i1 %again) {
entry:
  br label %header
header:
  call void @votes()
  br i1 %again, label %header, label %end
end:
  ret void
}

; A pointer may lead to any function of its type whose address is taken.
define void @through_a_pointer(i1 %again) {
entry:
  br label %header
header:
  %callee = load ptr, ptr @table
  call void %callee()
  br i1 %again, label %header, label %end
end:
  ret void
}

; Every work-item reaches a workgroup's barrier equally often, so peeling does no harm.
define void @workgroup_barrier(i1 %again) {
entry:
  br label %header
header:
  call void @llvm.amdgcn.s.barrier()
  br i1 %again, label %header, label %end
end:
  ret void
}

; An operation on the path to a panic does not count.
define void @only_in_a_panic(i1 %again) {
entry:
  br label %header
header:
  call void @may_panic(i1 %again)
  br i1 %again, label %header, label %end
end:
  ret void
}

@table = global ptr @votes

define void @votes() {
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  ret void
}

define void @may_panic(i1 %fails) {
entry:
  br i1 %fails, label %panic, label %end
panic:
  %lanes = call i64 @__rockernel_wave_active()
  unreachable
end:
  ret void
}

declare i64 @__rockernel_wave_active()

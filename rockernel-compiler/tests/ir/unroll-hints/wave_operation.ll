; passes: forbid-peeling, unroll-hints

; The hints against peeling and against a remainder stay.
define void @votes(i1 %again) {
entry:
  br label %header
header:
  call void @__rockernel_unroll_loop(i32 0)
  %lanes = call i64 @__rockernel_wave_active()
  br i1 %again, label %header, label %end
end:
  ret void
}

declare void @__rockernel_unroll_loop(i32)
declare i64 @__rockernel_wave_active()

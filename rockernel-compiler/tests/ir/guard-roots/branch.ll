; passes: guard-roots, simplify

; The root loses `speculatable`, so LLVM leaves it behind its branch. It still computes the magnitude either way.
define float @root(float %x, i1 %is_wanted) {
start:
  br i1 %is_wanted, label %compute, label %done
compute:
  %root = call float @llvm.sqrt.f32(float %x)
  br label %done
done:
  %result = phi float [ %root, %compute ], [ 0.0, %start ]
  ret float %result
}

define float @magnitude(float %x, i1 %is_wanted) {
start:
  br i1 %is_wanted, label %compute, label %done
compute:
  %magnitude = call float @llvm.fabs.f32(float %x)
  br label %done
done:
  %result = phi float [ %magnitude, %compute ], [ 0.0, %start ]
  ret float %result
}

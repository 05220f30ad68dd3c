; A variable index is limited, and a constant one is left alone.
define i32 @elements(<12 x i32> %array, i64 %index) {
  %written = insertelement <12 x i32> %array, i32 7, i64 %index
  %first = insertelement <12 x i32> %written, i32 8, i64 0
  %read = extractelement <12 x i32> %first, i64 %index
  ret i32 %read
}

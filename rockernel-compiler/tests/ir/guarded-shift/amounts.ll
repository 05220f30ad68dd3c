; target: sm_80

; An amount of 64 bits that is tested gets a mask.
define i64 @tested(i64 %x, i64 %amount) {
  %fits = icmp ult i64 %amount, 64
  %shifted = shl i64 %x, %amount
  %result = select i1 %fits, i64 %shifted, i64 0
  ret i64 %result
}

; So does one that is cut from such a number.
define i32 @cut_from_a_tested_number(i32 %x, i64 %wide) {
  %fits = icmp ult i64 %wide, 32
  %amount = trunc i64 %wide to i32
  %shifted = lshr i32 %x, %amount
  %result = select i1 %fits, i32 %shifted, i32 0
  ret i32 %result
}

; PTX reads all of a 32-bit amount, so its test may go.
define i32 @narrow(i32 %x, i32 %amount) {
  %fits = icmp ult i32 %amount, 32
  %shifted = shl i32 %x, %amount
  %result = select i1 %fits, i32 %shifted, i32 0
  ret i32 %result
}

; There is no test to lose.
define i64 @untested(i64 %x, i64 %amount) {
  %shifted = shl i64 %x, %amount
  ret i64 %shifted
}

; The back end keeps the test of an arithmetic shift.
define i64 @arithmetic(i64 %x, i64 %amount) {
  %fits = icmp ult i64 %amount, 64
  %shifted = ashr i64 %x, %amount
  %result = select i1 %fits, i64 %shifted, i64 0
  ret i64 %result
}

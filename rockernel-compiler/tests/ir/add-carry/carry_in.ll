; An exclusive or can set the bits of inactive lanes, also behind other logic, so its flag is hidden.
define i32 @exclusive(i32 %n, i1 %a, i1 %b, i1 %c) {
  %differ = xor i1 %a, %b
  %flag = or i1 %differ, %c
  %carry = zext i1 %flag to i32
  %sum = add i32 %n, %carry
  ret i32 %sum
}

; A comparison of flags is an exclusive or too.
define i32 @compared_flags(i32 %n, i1 %a, i1 %b) {
  %differ = icmp ne i1 %a, %b
  %borrow = sext i1 %differ to i32
  %difference = sub i32 %n, %borrow
  ret i32 %difference
}

; A comparison of numbers is left alone.
define i32 @compared_numbers(i32 %n, i32 %a, i32 %b) {
  %is_less = icmp ult i32 %a, %b
  %carry = zext i1 %is_less to i32
  %sum = add i32 %n, %carry
  ret i32 %sum
}

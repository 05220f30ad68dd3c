; target: sm_80

; This gets 768 bytes to spare, and a row in the table.
@table = internal addrspace(1) constant [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 1024

; The pointer at byte 8 gets a row, so that the host adjusts it.
@holder = internal addrspace(1) constant <{ i64, ptr }> <{ i64 4, ptr addrspacecast (ptr addrspace(1) @table to ptr) }>

; A loader aligns the first by itself, and no loader places LDS.
@modest = internal addrspace(1) global i32 0, align 256
@tile = internal addrspace(3) global i32 undef, align 1024

; The address is rounded up once, at the start, for the load and for the phi.
define ptr addrspace(1) @pick(i1 %wants_third) {
start:
  %first = load i32, ptr addrspace(1) @table
  br i1 %wants_third, label %third, label %end
third:
  br label %end
end:
  %address = phi ptr addrspace(1) [ @modest, %start ], [ getelementptr (i8, ptr addrspace(1) @table, i64 8), %third ]
  ret ptr addrspace(1) %address
}

; An aggregate that holds the address is built by instructions.
define { ptr, i64 } @slice() {
  ret { ptr, i64 } { ptr addrspacecast (ptr addrspace(1) @table to ptr), i64 4 }
}

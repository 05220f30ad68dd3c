@table = addrspace(1) global i32 0, align 512

; The host adjusts only pointers, so this is refused.
@address = addrspace(1) global i64 ptrtoint (ptr addrspace(1) @table to i64)

; Each fence that releases gets assembly before it, which counts as a store in the back end.
define void @releasing() {
  fence syncscope("workgroup") release
  fence syncscope("agent") acq_rel
  fence seq_cst
  ret void
}

; An acquire lets no other work-item overwrite what was read before it.
define void @acquiring() {
  fence syncscope("workgroup") acquire
  ret void
}

; target: sm_80

; Each becomes relaxed, with fences of its own scope: a release before it, and an acquire after it.
define void @acquire(ptr %cell) {
  %old = atomicrmw add ptr %cell, i32 1 syncscope("block") acquire
  ret void
}

define void @release(ptr %cell) {
  %old = atomicrmw add ptr %cell, i32 1 syncscope("device") release
  ret void
}

define void @both(ptr %cell) {
  %old = atomicrmw xchg ptr %cell, i32 1 acq_rel
  ret void
}

; The fence before this one keeps its place in the total order.
define void @sequential(ptr %cell) {
  %old = atomicrmw or ptr %cell, i32 1 seq_cst
  ret void
}

; The back end gets all of these right.
define void @left_alone(ptr %cell) {
  %relaxed = atomicrmw add ptr %cell, i32 1 monotonic
  %swapped = cmpxchg ptr %cell, i32 0, i32 1 acq_rel acquire
  %loaded = load atomic i32, ptr %cell acquire, align 4
  store atomic i32 1, ptr %cell release, align 4
  ret void
}

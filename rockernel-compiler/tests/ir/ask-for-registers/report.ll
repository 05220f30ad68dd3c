; The module asks how many registers of each kind the report uses, and asks that of no other function.
define internal void @__rockernel_report_check() {
  unreachable
}

define amdgpu_kernel void @kernel() {
  ret void
}

use rockernel::prelude::*;
rockernel::__module_without_kernels!();

#[kernel]
fn large_arguments(_: [u32; 2000]) {}

#[kernel(stack_size = 1 << 20)]
fn large_stack() {}

#[kernel(waves_per_eu = 0)]
fn no_waves() {}

#[kernel(waves_per_eu = 21)]
fn many_waves() {}

fn main() {}

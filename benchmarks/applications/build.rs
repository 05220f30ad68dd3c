//! Builds the kernels.

fn main() {
    rockernel_build::kernels();
}

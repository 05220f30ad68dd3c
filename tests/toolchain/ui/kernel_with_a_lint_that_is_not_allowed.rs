#![deny(non_snake_case)]

use rockernel::prelude::*;
rockernel::__module_without_kernels!();

#[allow(non_snake_case)]
#[kernel]
fn allowedOutside() {}

#[kernel]
fn allowedInside() {
    //! Inner attributes reach the handle too.
    #![allow(non_snake_case)]
}

#[kernel]
fn notAllowed() {}

fn main() {}

//! Kernels whose lines show in which order they came out.

use rockernel::prelude::*;

#[kernel]
pub fn say(number: u32) {
    println!("{number}");
}

#[kernel]
pub fn say_without_a_newline(number: u32) {
    print!("{number}");
}

#[kernel]
pub fn say_on_stderr(number: u32) {
    eprintln!("{number}");
}

/// Prints the next `lines` numbers of a counter in memory, which also orders its launches.
#[kernel]
pub fn say_next(lines: u32, counter: Scatter<u32>) {
    for _ in 0..lines {
        counter.set(0, counter.get(0) + 1);
        println!("{}", counter.get(0));
    }
}

#[kernel]
pub fn tell_host(number: u32, host: Hostcall<u32, u32>) {
    host.call(number);
}

/// Prints `first`, has the host see to the next number, and prints the one after that.
#[kernel]
pub fn say_around_a_call(first: u32, host: Hostcall<u32, u32>) {
    println!("{first}");
    host.call(first + 1);
    println!("{}", first + 2);
}

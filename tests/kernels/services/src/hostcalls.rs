//! Kernels that call the host, or reply to it.

use rockernel::prelude::*;

#[kernel]
pub fn ask(host: Hostcall<u32, u64>, out: Disjoint<u64>) {
    for (i, out) in out {
        *out = host.call(i as u32);
    }
}

/// Lanes call different handlers, different numbers of times.
#[kernel]
pub fn ask_divergently(
    double: Hostcall<u64, u64>,
    sum: Hostcall<[u8; 3], u16>,
    out: Disjoint<u64>,
) {
    for (i, out) in out {
        *out = i as u64;
        if i % 3 == 0 {
            *out = sum.call([i as u8, 200, 100]).into();
        } else {
            for _ in 0..i % 4 {
                *out = double.call(*out);
            }
        }
    }
}

/// The argument and the result each take several packets.
#[kernel]
pub fn ask_much(host: Hostcall<[u32; 130], [u16; 301]>, out: Disjoint<[u16; 301]>) {
    for (i, out) in out {
        *out = host.call(core::array::from_fn(|j| (i * 1000 + j) as u32));
    }
}

#[kernel]
pub fn notify(host: Hostcall<[u8; 0], [u8; 0]>) {
    host.call([]);
}

#[kernel]
pub fn ask_or_fail(culprit: usize, host: Hostcall<u32, u64>) {
    let i = workitem::global_index();
    host.call(i as u32);
    assert!(i != culprit, "between two calls");
    host.call(i as u32);
}

/// Every work-item that finds the needle replies, with a value that would show a torn write.
#[kernel]
pub fn find(haystack: &[u32], needle: u32, place: Reply<[usize; 5]>) {
    for i in grid::stride(haystack.len()) {
        if haystack[i] == needle {
            place.send([i; 5]);
        }
    }
}

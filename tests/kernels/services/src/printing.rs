//! Kernels that print.

use core::fmt;

use rockernel::prelude::*;

#[derive(Bits, Clone, Copy, Debug)]
#[repr(C)]
pub struct Particle {
    pub position: [f32; 3],
    pub id: u32,
}

#[derive(Debug)]
pub struct Celsius(pub f64);

impl fmt::Display for Celsius {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)?;
        f.write_str(" °C")
    }
}

/// Gives each line to a macro: `println` on the GPU, and on the host one that collects the expected text.
#[macro_export]
macro_rules! lines {
    ($print:ident, $n:expr, $f:expr, $particle:expr, $bytes:expr) => {{
        let (n, f, particle, bytes): (i32, f64, $crate::printing::Particle, &[u8]) =
            ($n, $f, $particle, $bytes);
        $print!("plain {{text}}");
        $print!(
            "{n} {n:5} {n:<5}| {n:*^7} {n:+} {n:#x} {n:#010b} {n:o} {n:X?} {n:e} {0} {0:?}",
            n as u8
        );
        $print!(
            "{f} {f:?} {f:.3} {f:10.1e} {:08.2} {} {}",
            f as f32,
            f / 0.0,
            f * f64::NAN
        );
        $print!(
            "{} {:?} {:>6} {:?}",
            n < 0,
            char::from(bytes[0]),
            n > 0,
            particle.position
        );
        $print!("{} {:#x}", i128::from(n) << 90, n as u128);
        $print!("{particle:?} {particle:#6.1?}");
        $print!(
            "{:7.1} {:02x?} {:?}",
            $crate::printing::Celsius(f),
            bytes,
            bytes.first()
        );
        let text = core::str::from_utf8(bytes).unwrap_or("?");
        $print!(
            "{text} {text:?} {text:>9} {text:.2} {f:0$.1$}",
            bytes.len() + 6,
            bytes.len()
        );
    }};
}

#[kernel]
pub fn formats(n: i32, f: f64, particle: Particle, bytes: &[u8]) {
    lines!(println, n, f, particle, bytes);
}

#[kernel]
pub fn numbered() {
    let i = workitem::global_index();
    println!("line {i} has the square {}", i * i);
}

/// Lines of several packets, whose length differs from lane to lane.
#[kernel]
pub fn long_lines(x: &[u32]) {
    let i = workitem::global_index();
    println!("{i}: {:?}", &x[..i % x.len()]);
}

#[kernel]
pub fn streams(n: u32, out: Scatter<u32>) {
    print!("a");
    eprint!("b");
    println!();
    eprintln!("c{n}");
    out.set(0, dbg!(n + 1) * 2);
}

#[kernel]
pub fn print_then_fail(lines: u32) {
    for line in 0..lines {
        println!("{line}");
    }
    panic!("after the last line");
}

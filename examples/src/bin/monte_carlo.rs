//! `monte_carlo [PATHS [SEED]]`: prices a call option from random paths, beside the exact formula.

use std::error::Error;
use std::process::ExitCode;

use example_algorithm_kernels::monte_carlo::{Call, payoffs};
use example_support::{exit_code, numbers};
use rockernel::{Device, launch, math};
use rockernel_algorithms::{Philox, dot, sum};

const USAGE: &str = "usage: monte_carlo [PATHS [SEED]], with at least 100 paths";

const CALL: Call = Call {
    spot: 100.0,
    strike: 100.0,
    rate: 0.05,
    volatility: 0.2,
    years: 1.0,
};

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Result<(), Box<dyn Error>> {
    let (paths, seed) = match numbers::<u64>(0).as_deref() {
        Some([]) => (100_000, 0),
        Some(&[paths @ (100..)]) => (paths, 0),
        Some(&[paths @ (100..), seed]) => (paths, seed),
        _ => return Err(USAGE.into()),
    };

    let gpu = Device::auto()?;
    let mut values = gpu.alloc::<f64>(paths as usize)?;
    let workgroups = values.len().div_ceil(256).min(1 << 16);
    launch!(payoffs<<<workgroups, 256>>>(CALL, &mut Philox::new(seed), &mut values))?;
    let count = paths as f64;
    let mean = sum(&gpu, &values)? / count;
    let error = ((dot(&gpu, &values, &values)? / count - mean * mean) / (count - 1.0)).sqrt();

    let exact = black_scholes(CALL);
    println!("{paths} paths on {gpu}");
    println!("estimate {mean:.4}, standard error {error:.4}, exact {exact:.4}");
    if (mean - exact).abs() <= 6.0 * error {
        Ok(())
    } else {
        Err("the estimate is more than six standard errors off".into())
    }
}

fn black_scholes(call: Call) -> f64 {
    let below = |x: f64| math::erfc(-x / 2f64.sqrt()) / 2.0;
    let spread = f64::from(call.volatility * call.years.sqrt());
    let (spot, strike) = (call.spot, call.strike * (-call.rate * call.years).exp());
    let (spot, strike) = (f64::from(spot), f64::from(strike));
    let distance = (spot / strike).ln() / spread;
    spot * below(distance + spread / 2.0) - strike * below(distance - spread / 2.0)
}

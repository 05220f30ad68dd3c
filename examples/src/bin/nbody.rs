//! `nbody [BODIES [STEPS]]`: a spinning disc of stars under its own gravity, by leapfrog steps.
//!
//! The host checks in `f64` that energy is conserved, for up to 20,000 bodies.

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use example_kernels::nbody::{SOFTENING, TILE, drift, kick};
use example_support::{exit_code, is_emulated, numbers};
use glam::{Vec2, Vec3, Vec4};
use rockernel::{Device, launch};

const STEP: f32 = 0.01;

/// The most bodies whose pairs the host goes through.
const MOST_CHECKED: usize = 20_000;

const USAGE: &str = "usage: nbody [BODIES [STEPS]], with 2 to 16777216 bodies";

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Result<(), Box<dyn Error>> {
    let numbers: Vec<usize> = numbers(0).ok_or(USAGE)?;
    let gpu = Device::auto()?;
    let (count, steps) = match (&numbers[..], is_emulated(&gpu)) {
        ([], true) => (500, 20),
        ([], _) => (4096, 100),
        (&[count @ 2..=0x100_0000], _) => (count, 20),
        (&[count @ 2..=0x100_0000, steps], _) => (count, steps),
        _ => return Err(USAGE.into()),
    };

    let (first_bodies, first_velocities) = disc(count);
    let (mut bodies, mut velocities) = (gpu.upload(&first_bodies)?, gpu.upload(&first_velocities)?);
    let (grid, start) = (count.div_ceil(TILE), Instant::now());
    for _ in 0..steps {
        launch!(drift<<<grid, TILE>>>(STEP / 2.0, &velocities, &mut bodies))?;
        launch!(kick<<<grid, TILE>>>(STEP, &bodies, &mut velocities))?;
        launch!(drift<<<grid, TILE>>>(STEP / 2.0, &velocities, &mut bodies))?;
    }
    gpu.synchronize()?;
    println!(
        "{steps} steps of {count} bodies on {gpu}: {:.2?}, with loading the kernels",
        start.elapsed()
    );

    if count > MOST_CHECKED {
        println!("energy not checked: too many bodies for the host");
        return Ok(());
    }
    let before = energy(&first_bodies, &first_velocities);
    let after = energy(&bodies.to_vec()?, &velocities.to_vec()?);
    for (when, [kinetic, potential]) in [("before", before), ("after", after)] {
        println!(
            "{when:6} kinetic {kinetic:.6} + potential {potential:.6} = {:.6}",
            kinetic + potential
        );
    }
    let change = (after[0] + after[1] - before[0] - before[1]) / before[1];
    if change.abs() < 0.01 {
        Ok(())
    } else {
        Err("energy is not conserved".into())
    }
}

/// A disc of radius 1 and mass 1 in a sunflower's pattern, which turns too slowly to hold itself up.
fn disc(count: usize) -> (Vec<Vec4>, Vec<Vec3>) {
    let golden_angle = std::f64::consts::PI * (3.0 - 5f64.sqrt());
    let star = |i: usize| {
        let angle = (i as f64 * golden_angle % std::f64::consts::TAU) as f32;
        let place = Vec2::from_angle(angle) * ((i as f32 + 0.5) / count as f32).sqrt();
        let body = Vec4::new(
            place.x,
            place.y,
            0.05 * (7.0 * angle).sin(),
            1.0 / count as f32,
        );
        (body, (0.7 * place.perp()).extend(0.0))
    };
    (0..count).map(star).unzip()
}

/// Kinetic and potential energy.
fn energy(bodies: &[Vec4], velocities: &[Vec3]) -> [f64; 2] {
    let (mut kinetic, mut potential) = (0.0, 0.0);
    for (i, (body, velocity)) in bodies.iter().zip(velocities).enumerate() {
        let body = body.as_dvec4();
        kinetic += 0.5 * body.w * velocity.as_dvec3().length_squared();
        for other in bodies[..i].iter().map(|other| other.as_dvec4()) {
            let squared = (other - body).truncate().length_squared();
            potential -= body.w * other.w / (squared + f64::from(SOFTENING)).sqrt();
        }
    }
    [kinetic, potential]
}

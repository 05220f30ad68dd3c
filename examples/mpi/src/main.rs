//! The heat equation on many GPUs. Each MPI rank keeps a strip of the plate's rows on a device of its own,
//! and swaps its edge rows with its neighbours before each step.
//!
//! ```sh
//! cargo build --release --package heat --features mpi
//! mpirun --oversubscribe -n 4 target/release/heat plate.png
//! ```

use std::io::Cursor;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, ensure};
use clap::Parser;
use example_kernels::heat;
use example_support::write_file;
use image::{ColorType, ImageFormat};
use mpi::point_to_point::send_receive_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Source};
use rockernel::{Buffer2D, Device, launch};

/// Lets a hot ring on a cold plate cool, and draws it.
#[derive(Parser)]
struct Options {
    /// The picture to write
    #[arg(default_value = "heat.png")]
    picture: PathBuf,
    /// The cells along each side of the plate
    #[arg(long, default_value_t = 512, value_parser = clap::value_parser!(u16).range(1..=16384))]
    side: u16,
    /// The number of time steps
    #[arg(long, default_value_t = 400)]
    steps: u32,
    /// Also write the temperatures, as little-endian f32 in rows
    #[arg(long, value_name = "FILE")]
    raw: Option<PathBuf>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let universe = mpi::initialize().context("MPI has been started already")?;
    let world = universe.world();
    if let Err(error) = run(&options, &world) {
        eprintln!("error on rank {}: {error:#}", world.rank());
        // Returning would leave the other ranks waiting for this one.
        world.abort(1);
    }
    Ok(())
}

fn run(options: &Options, world: &SimpleCommunicator) -> Result<()> {
    let (side, ranks) = (usize::from(options.side), world.size() as usize);
    ensure!(
        ranks <= side,
        "{ranks} ranks cannot share {side} rows: use fewer, or a larger --side"
    );
    let rows_of = |rank: i32| side * rank as usize / ranks..side * (rank as usize + 1) / ranks;
    let (gpu, rows) = (own_device(world)?, rows_of(world.rank()));
    println!("rank {} has rows {rows:?} on {gpu}", world.rank());
    let mut plate = simulate(&gpu, world, rows, side, options.steps)?;

    if world.rank() != 0 {
        world.process_at_rank(0).send(&plate[..]);
        return Ok(());
    }
    plate.resize(side * side, 0.0);
    for rank in 1..world.size() {
        let rows = rows_of(rank);
        world
            .process_at_rank(rank)
            .receive_into(&mut plate[rows.start * side..rows.end * side]);
    }
    save(&plate, options)
}

/// The nth rank of a machine takes its nth GPU, or an emulated one where there are none.
fn own_device(world: &SimpleCommunicator) -> Result<Device> {
    let nth = world.split_shared(world.rank()).rank() as usize;
    let chosen = std::env::var("ROCKERNEL_DEVICE").unwrap_or_default();
    let mut gpus = Device::list()?;
    gpus.retain(|name| !name.starts_with("emu") && !chosen.starts_with("emu"));
    let name = if gpus.is_empty() {
        let arch = chosen
            .strip_prefix("emu:")
            .and_then(|rest| rest.split(':').next());
        &format!("emu:{}:{nth}", arch.unwrap_or("gfx1100"))
    } else {
        let count = gpus.len();
        gpus.get(nth).with_context(|| {
            format!("this machine has {count} GPUs: start no more ranks than that on it")
        })?
    };
    Ok(Device::open(name)?)
}

/// The temperatures of this rank's rows after so many steps.
fn simulate(
    gpu: &Device,
    world: &SimpleCommunicator,
    rows: Range<usize>,
    side: usize,
    steps: u32,
) -> Result<Vec<f32>> {
    // With a halo row at each end. At the plate's top and bottom it stays cold.
    let height = rows.len();
    let (mut old, mut new) = (
        gpu.zeros_2d(side, height + 2)?,
        gpu.zeros_2d(side, height + 2)?,
    );
    let start: Vec<f32> = rows
        .flat_map(|y| (0..side).map(move |x| heat::initial(x, y, side)))
        .collect();
    old.view_mut(.., 1..=height)?.copy_from_slice(&start)?;

    let grid = [side.div_ceil(32), height.div_ceil(8)];
    for _ in 0..steps {
        exchange_halos(world, &mut old)?;
        launch!(heat::diffuse<<<grid, [32, 8]>>>(&old, &mut new.view_mut(.., 1..=height)?))?;
        std::mem::swap(&mut old, &mut new);
    }
    Ok(old.view(.., 1..=height)?.to_vec()?)
}

/// The rows pass through host memory, so any MPI will do.
fn exchange_halos(world: &SimpleCommunicator, strip: &mut Buffer2D<f32>) -> Result<()> {
    let (rank, last) = (world.rank(), strip.height() - 1);
    let mut sides = [(rank - 1, 1, 0), (rank + 1, last - 1, last)];
    // Even ranks start upwards and odd ones downwards, so that all pairs swap at once.
    sides.rotate_left(rank as usize % 2);
    for (neighbour, edge, halo) in sides {
        if (0..world.size()).contains(&neighbour) {
            let (neighbour, sent) = (world.process_at_rank(neighbour), strip.row(edge)?.to_vec()?);
            let mut received = vec![0.0; sent.len()];
            send_receive_into(&sent[..], &neighbour, &mut received[..], &neighbour);
            strip.row_mut(halo)?.copy_from_slice(&received)?;
        }
    }
    Ok(())
}

fn save(plate: &[f32], options: &Options) -> Result<()> {
    if let Some(path) = &options.raw {
        let bytes: Vec<u8> = plate.iter().flat_map(|cell| cell.to_le_bytes()).collect();
        write_file(path, &bytes).map_err(Error::msg)?;
    }
    // From black through red and yellow to white.
    let hottest = plate.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let glow =
        |cell: &f32| [0.0, 1.0, 2.0].map(|from| ((3.0 * cell / hottest - from) * 255.0) as u8);
    let (pixels, side): (Vec<u8>, _) = (plate.iter().flat_map(glow).collect(), options.side.into());
    let mut file = Cursor::new(Vec::new());
    ImageFormat::from_path(&options.picture)
        .and_then(|format| {
            image::write_buffer_with_format(&mut file, &pixels, side, side, ColorType::Rgb8, format)
        })
        .with_context(|| format!("cannot write {}", options.picture.display()))?;
    write_file(&options.picture, file.get_ref()).map_err(Error::msg)?;
    println!(
        "wrote {}; the hottest cell is at {hottest}",
        options.picture.display()
    );
    Ok(())
}

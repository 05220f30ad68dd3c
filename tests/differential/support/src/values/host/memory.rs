//! What a launch reads and writes: on the host for the twin, and in a device's buffers for the kernel.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use fastrand::Rng;
use rockernel::Buffer;

use super::inputs::input;
use crate::Gpu;
use crate::values::{Input, Output, TABLE_ROWS};

/// How many cells of each type there are for atomic operations.
const CELLS: usize = 64;

/// What the integer cells start with. Every operation can change it.
const FIRST_BITS: u64 = 0x5a5a_5a5a_5a5a_5a5a;

/// The twin's counterparts of the kernel's parameters.
#[derive(Debug)]
#[allow(missing_docs, reason = "each field is named after a parameter")]
pub struct Memory {
    pub given: Input,
    pub inputs: Vec<Input>,
    pub floats: [Atomic<f32>; CELLS],
    pub doubles: [Atomic<f64>; CELLS],
    pub words: [Atomic<u32>; CELLS],
    pub longs: [Atomic<u64>; CELLS],
    pub tile: Tile,
}

/// The kernel's arguments.
#[derive(Debug)]
#[allow(missing_docs, reason = "each field is named after a parameter")]
pub struct Buffers {
    pub inputs: Buffer<Input>,
    pub outputs: Buffer<Output>,
    pub floats: Buffer<f32>,
    pub doubles: Buffer<f64>,
    pub words: Buffer<u32>,
    pub longs: Buffer<u64>,
}

/// What a launch has left.
pub struct Results {
    pub outputs: Vec<Output>,
    pub floats: Vec<f32>,
    pub doubles: Vec<f64>,
    pub words: Vec<u32>,
    pub longs: Vec<u64>,
    /// Whether the twin asked for anything that differs with the size of a wave.
    pub depend_on_waves: bool,
}

impl Memory {
    pub(super) fn random(random: &mut Rng, work_items: usize) -> Self {
        Self {
            given: input(random),
            inputs: (0..work_items.max(TABLE_ROWS))
                .map(|_| input(random))
                .collect(),
            floats: cells(0.0),
            doubles: cells(0.0),
            words: cells(FIRST_BITS as u32),
            longs: cells(FIRST_BITS),
            tile: Tile::default(),
        }
    }

    /// Gives what the twin has left, and makes the cells ready for another run.
    pub(super) fn take_results(&self, outputs: Vec<Output>, depend_on_waves: bool) -> Results {
        Results {
            outputs,
            floats: take(&self.floats, 0.0),
            doubles: take(&self.doubles, 0.0),
            words: take(&self.words, FIRST_BITS as u32),
            longs: take(&self.longs, FIRST_BITS),
            depend_on_waves,
        }
    }

    /// Copies the inputs to a device, and gives what `launch` leaves there.
    pub(super) fn on_device(
        &self,
        gpu: &Gpu,
        work_items: usize,
        launch: impl FnOnce(&mut Buffers) -> rockernel::Result<()>,
    ) -> rockernel::Result<Results> {
        let device = &gpu.device;
        let mut buffers = Buffers {
            inputs: device.upload(&self.inputs)?,
            outputs: device.zeros(work_items)?,
            floats: device.zeros(CELLS)?,
            doubles: device.zeros(CELLS)?,
            words: device.upload(&[FIRST_BITS as u32; CELLS])?,
            longs: device.upload(&[FIRST_BITS; CELLS])?,
        };
        launch(&mut buffers)?;
        Ok(Results {
            outputs: buffers.outputs.to_vec()?,
            floats: buffers.floats.to_vec()?,
            doubles: buffers.doubles.to_vec()?,
            words: buffers.words.to_vec()?,
            longs: buffers.longs.to_vec()?,
            depend_on_waves: false,
        })
    }
}

fn cells<T: Copy>(first: T) -> [Atomic<T>; CELLS] {
    std::array::from_fn(|_| Atomic(Cell::new(first)))
}

fn take<T: Copy>(cells: &[Atomic<T>], first: T) -> Vec<T> {
    cells.iter().map(|cell| cell.0.replace(first)).collect()
}

/// The twin's `Atomic`. Its work-items take turns on one thread.
#[derive(Debug)]
pub struct Atomic<T: Copy>(Cell<T>);

macro_rules! updates {
    ($ty:ty: $($method:ident = $function:expr),*) => {
        impl Atomic<$ty> {$(
            /// As the method of `rockernel::Atomic`.
            pub fn $method(&self, value: $ty) -> $ty {
                self.0.replace($function(self.0.get(), value))
            }
        )*}
    };
}

macro_rules! atomics {
    (floats: $($float:ty),*; integers: $($integer:ty),*) => {
        $(updates!($float: fetch_add = std::ops::Add::add, fetch_sub = std::ops::Sub::sub,
            fetch_min = <$float>::min, fetch_max = <$float>::max);)*
        $(updates!($integer: fetch_add = <$integer>::wrapping_add, fetch_sub = <$integer>::wrapping_sub,
            fetch_min = Ord::min, fetch_max = Ord::max, fetch_and = std::ops::BitAnd::bitand,
            fetch_or = std::ops::BitOr::bitor, fetch_xor = std::ops::BitXor::bitxor);)*
    };
}

atomics!(floats: f32, f64; integers: u32, u64);

/// The twin's `Shared`, for elements of any one type.
#[derive(Debug, Default)]
pub struct Tile(RefCell<HashMap<usize, Box<dyn Any>>>);

impl Tile {
    /// Writes an element.
    pub fn set<T: 'static>(&self, index: usize, value: T) {
        self.0.borrow_mut().insert(index, Box::new(value));
    }

    /// Reads an element, which must have been written.
    pub fn get<T: Copy + 'static>(&self, index: usize) -> T {
        let elements = self.0.borrow();
        *elements[&index]
            .downcast_ref()
            .expect("a tile has one type")
    }
}

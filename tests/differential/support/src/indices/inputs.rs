//! The random inputs of a launch.

use std::fmt;

use fastrand::Rng;

use super::twin::Frame;
use super::{Scalars, Subject};

/// The greatest size that a fast entry is made for.
const MOST_SIZE: u64 = i32::MAX as u64;

/// Something that a kernel checks values against. With more of it, fewer checks fail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Room {
    /// The length of `x`.
    X,
    /// The length of `y`.
    Y,
    /// The width of `p`.
    Width,
    /// The height of `p`.
    Height,
    /// The length of `w`.
    W,
    /// The length of `lds`.
    Lds,
    /// [`Scalars::ceiling`].
    Ceiling,
    /// How far [`Scalars::floor`] is below `i64::MAX`.
    Floor,
    /// [`Scalars::top`].
    Top,
}

impl Room {
    pub const ALL: [Self; 9] = {
        use Room::*;
        [X, Y, Width, Height, W, Lds, Ceiling, Floor, Top]
    };

    /// The most of it that a launch can have.
    pub const fn most(self) -> u64 {
        match self {
            Self::X | Self::Y | Self::W | Self::Lds => 1000,
            Self::Width | Self::Height => 150,
            Self::Ceiling | Self::Floor => u64::MAX,
            Self::Top => u32::MAX as u64,
        }
    }
}

/// All that one launch is given.
#[derive(Clone, Copy)]
pub struct Inputs {
    pub grid: [usize; 3],
    pub block: [usize; 3],
    /// The width and height of `out`.
    pub outputs: [usize; 2],
    scalars: Scalars,
    rooms: [u64; Room::ALL.len()],
}

impl Inputs {
    /// Inputs that run these parts of a kernel.
    pub fn random(random: &mut Rng, subject: &Subject, parts: u32) -> Self {
        let is_flat = random.u32(..8) < if subject.names_axes { 2 } else { 7 };
        let mut block = block(random, is_flat);
        let mut grid = grid(random, is_flat, subject.workgroup_size.unwrap_or(block));
        // Fewer kernels ask for `z` than for `y`.
        if random.bool() {
            block[2] = 1;
            grid[2] = 1;
        }
        let block = subject.workgroup_size.unwrap_or(block);
        let span = [0, 1, 2].map(|axis| grid[axis] * block[axis]);
        let outputs = match subject.frame {
            Frame::Rows => [span[0], span[1] * span[2]].map(|items| outputs(random, items)),
            _ => [outputs(random, span.iter().product()), 1],
        };
        let mut rooms = Room::ALL.map(Room::most);
        // A loop over a whole buffer ends in time only if that is short.
        if random.u32(..3) == 0 {
            rooms[..=Room::Lds as usize].fill_with(|| random.u64(..60));
        }
        // A ceiling that a counter is compared with counts as a size, and a huge one rules the fast entry out.
        if random.u32(..4) != 0 {
            rooms[Room::Ceiling as usize] = MOST_SIZE;
        }
        Self {
            grid,
            block,
            outputs,
            scalars: scalars(random, parts),
            rooms,
        }
    }

    /// Whether the arguments are small, and the grid is flat and has a work-item for each element of `out`.
    pub fn is_ordinary(&self, subject: &Subject) -> bool {
        let Scalars {
            a,
            b,
            c,
            d,
            e,
            f,
            g,
            k,
            l,
            m,
            ..
        } = self.scalars;
        let unsigned = [a as u64, b as u64, d.into(), f.into(), k.into(), m.into()];
        let signed = [c as i64, e.into(), g.into(), l.into()];
        let is_small = unsigned.iter().all(|&each| each <= 64)
            && signed.iter().all(|each| (0..=64).contains(each));
        let is_flat = self.grid[1..] == [1, 1]
            && (subject.workgroup_size.is_some() || self.block[1..] == [1, 1]);
        let span = [0, 1, 2].map(|axis| self.grid[axis] * self.block[axis]);
        let covers = match subject.frame {
            Frame::Rows => self.outputs[0] <= span[0] && self.outputs[1] <= span[1] * span[2],
            _ => self.outputs[0] <= span.iter().product(),
        };
        is_small && self.room(Room::Ceiling) <= MOST_SIZE && is_flat && covers
    }

    pub fn room(&self, room: Room) -> u64 {
        self.rooms[room as usize]
    }

    pub fn len(&self, room: Room) -> usize {
        self.room(room) as usize
    }

    pub fn with_room(mut self, room: Room, amount: u64) -> Self {
        self.rooms[room as usize] = amount;
        self
    }

    pub fn scalars(&self) -> Scalars {
        Scalars {
            ceiling: self.room(Room::Ceiling),
            floor: i64::MAX.wrapping_sub_unsigned(self.room(Room::Floor)),
            top: self.room(Room::Top) as u32,
            ..self.scalars
        }
    }
}

impl fmt::Display for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, width, height, w, lds, ..] = self.rooms;
        let [columns, rows] = self.outputs;
        writeln!(f, "grid {:?}, block {:?}", self.grid, self.block)?;
        writeln!(
            f,
            "lengths: x {x}, y {y}, p {width} by {height}, w {w}, lds {lds}, out {columns} by {rows}"
        )?;
        write!(f, "{:?}", self.scalars())
    }
}

fn choose<T: Copy>(random: &mut Rng, options: &[T]) -> T {
    options[random.usize(..options.len())]
}

/// Most workgroups are small, so that the twin is quick and small arguments make a difference.
fn block(random: &mut Rng, is_flat: bool) -> [usize; 3] {
    match is_flat {
        true => [choose(random, &[1, 1, 2, 3, 4, 5, 8, 8, 13, 33, 66]), 1, 1],
        false => [6, 3, 2].map(|most| random.usize(1..=most)),
    }
}

fn grid(random: &mut Rng, is_flat: bool, block: [usize; 3]) -> [usize; 3] {
    match (is_flat, block.iter().product::<usize>()) {
        (true, ..=4) => [choose(random, &[1, 1, 2, 3, 4, 7, 20]), 1, 1],
        (true, _) => [choose(random, &[1, 1, 2, 3]), 1, 1],
        (false, ..=16) => [2, 3, 2].map(|most| random.usize(1..=most)),
        (false, _) => choose(random, &[[1, 1, 1], [1, 2, 1], [1, 1, 2], [2, 2, 1]]),
    }
}

/// The grid covers the output exactly, leaves its last work-items idle, or falls short of it.
fn outputs(random: &mut Rng, items: usize) -> usize {
    match random.u32(..10) {
        0 => items + random.usize(1..4),
        1..5 => random.usize(1..=items),
        _ => items,
    }
}

fn scalars(random: &mut Rng, parts: u32) -> Scalars {
    let percent_at_edges = choose(random, &[0, 0, 25, 60]);
    // Several arguments near one edge make short ranges that cross it.
    let common_edge = edge(random);
    let mut next = || match random.u32(..100) < percent_at_edges {
        true => {
            let other_edge = edge(random);
            let edge = choose(random, &[common_edge, other_edge]);
            let reach = choose(random, &[1, 4, 12, 40]);
            edge.wrapping_add_signed(random.i64(-reach..=reach))
        }
        false => {
            let most = choose(random, &[2, 5, 9, 9, 20, 50]);
            random.u64(..most) + u64::from(random.u32(..4) > 0)
        }
    };
    let mut scalars = Scalars {
        a: next() as usize,
        b: next() as usize,
        c: next() as isize,
        d: next() as u32,
        e: next() as i32,
        f: next() as u16,
        g: next() as i16,
        k: next() as u8,
        l: next() as i8,
        m: next() as u16,
        ceiling: 0,
        floor: 0,
        top: 0,
        parts,
    };
    // One odd argument among small ones leaves the other conditions of a fast entry true.
    match random.u32(..16) {
        0 => scalars.a = choose(random, &[usize::MAX, scalars.a.wrapping_neg()]),
        1 => scalars.b = choose(random, &[usize::MAX, scalars.b.wrapping_neg()]),
        2..4 => scalars.c = scalars.c.wrapping_neg(),
        4..6 => scalars.e = scalars.e.wrapping_neg(),
        _ => {}
    }
    scalars
}

/// A number at which some type wraps or changes its sign, or a large one with no pattern.
fn edge(random: &mut Rng) -> u64 {
    match random.u32(..10) {
        0..2 => 0,
        2..8 => 1 << choose(random, &[7, 8, 15, 16, 30, 31, 31, 32, 32, 32, 33, 63]),
        8 => u64::MAX << choose(random, &[31, 32]),
        _ => random.u64(..) >> random.u32(..32),
    }
}

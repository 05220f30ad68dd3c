//! Runs a kernel's body on the host, one work-item after another.

use std::cell::Cell;
use std::fmt;
use std::ops::Index;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::buffers::{CANARY, Contents, PITCH};
use super::inputs::{Inputs, Room};
use super::model::{self, Item, OutOfFuel, grid, workgroup};
use super::{Cells, Plane, Scalars, Subject, TILE, stamp};

/// The most iterations of loops that one work-item may run.
const FUEL: usize = 150;

/// How a kernel shares its output between the work-items, and what it passes to its body as `i` and `j`.
#[derive(Clone, Copy, Debug)]
pub enum Frame {
    /// A loop over `grid::stride` or a `Disjoint`. `j` is the workgroup's index.
    Stride,
    /// As `Stride`, but with at most one element for each work-item.
    Once,
    /// A loop over a `Disjoint2D`, with the column and the row.
    Rows,
}

/// The twin's arguments. Each has the name of the body's parameter.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names are those of the parameters")]
pub struct Memory<'a> {
    pub s: Scalars,
    pub x: &'a [u32],
    pub y: &'a [u8],
    pub p: Rows<'a>,
    pub w: &'a [Cell<u32>],
    pub lds: &'a [Cell<u32>],
    pub tile: &'a [Cell<u32>],
}

impl Cells for &[Cell<u32>] {
    #[track_caller]
    fn touch(self, index: usize) -> u32 {
        self[index].set(stamp(index));
        self[index].get()
    }
}

/// The host's [`Plane`].
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    rows: &'a [[u16; PITCH]],
    width: usize,
}

impl Plane for Rows<'_> {
    #[track_caller]
    fn row(&self, y: usize) -> &[u16] {
        &self.rows[y][..self.width]
    }

    fn get(&self, (x, y): (usize, usize)) -> Option<&u16> {
        self.rows.get(y)?[..self.width].get(x)
    }
}

impl Index<(usize, usize)> for Rows<'_> {
    type Output = u16;

    #[track_caller]
    fn index(&self, (x, y): (usize, usize)) -> &u16 {
        &self.row(y)[x]
    }
}

/// What a panic says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub message: String,
    /// The line and column, if they are in the generated source. The host has its own build of `core`.
    pub place: Option<(u32, u32)>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            Some((line, column)) => write!(f, "{} at {line}:{column}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// Why a work-item did not come to its end.
enum Stop {
    Panic,
    OutOfFuel,
}

/// What a launch must do.
pub enum Expected {
    /// It ends, with these elements in `out` and in `w`.
    Ends { out: Vec<u64>, w: Vec<u32> },
    /// These work-items panic.
    Panics(Vec<(Item, Report)>),
}

thread_local! {
    /// Whether the twin is running, whose panics are expected.
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
    static LAST_REPORT: Cell<Report> = Cell::default();
}

/// Keeps the twin's panics instead of printing them.
fn record_panics() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !IS_RUNNING.get() {
            return print(info);
        }
        let location = info.location();
        let generated = location.filter(|location| location.file().ends_with("programs.rs"));
        LAST_REPORT.set(Report {
            message: info.payload_as_str().unwrap_or_default().into(),
            place: generated.map(|location| (location.line(), location.column())),
        });
    }));
}

/// A kernel's body, with memory to run in.
pub struct Twin<'a> {
    subject: &'a Subject,
    contents: &'a Contents,
    w: Vec<Cell<u32>>,
    lds: Vec<Cell<u32>>,
}

impl<'a> Twin<'a> {
    pub fn new(subject: &'a Subject, contents: &'a Contents) -> Self {
        static HOOK: Once = Once::new();
        HOOK.call_once(record_panics);
        Self {
            subject,
            contents,
            w: vec![Cell::new(0); Room::W.most() as usize],
            lds: vec![Cell::new(0); Room::Lds.most() as usize],
        }
    }

    /// `None` if the launch would take too long.
    pub fn expect(&self, inputs: &Inputs) -> Option<Expected> {
        let w = &self.w[..inputs.len(Room::W)];
        w.iter().for_each(|cell| cell.set(CANARY));
        let mut out = vec![CANARY.into(); inputs.outputs.iter().product()];
        let mut panics = Vec::new();
        for item in model::items(inputs.grid, inputs.block) {
            match self.run(inputs, item, |index, value| out[index] = value) {
                Ok(()) => {}
                Err(Stop::Panic) => panics.push((item, LAST_REPORT.take())),
                Err(Stop::OutOfFuel) => return None,
            }
        }
        let w = w.iter().map(Cell::get).collect();
        Some(match panics.is_empty() {
            true => Expected::Ends { out, w },
            false => Expected::Panics(panics),
        })
    }

    /// The least room with which no work-item panics, given inputs with which none does.
    ///
    /// A kernel that computes with a length may also pass with less. Then this is just some room with which one
    /// work-item passes, and panics with one less.
    pub fn least_room(&self, inputs: &Inputs, room: Room) -> u64 {
        let mut items = Vec::from_iter(model::items(inputs.grid, inputs.block));
        // The first or the last work-item usually needs most, and then the others need no search.
        items[1..].reverse();
        let mut least = 0;
        for item in items {
            let passes = |amount| {
                let inputs = inputs.with_room(room, amount);
                self.run(&inputs, item, |_, _| {}).is_ok()
            };
            if !passes(least) {
                least = first_passing(least, inputs.room(room), passes);
            }
        }
        least
    }

    /// Runs one work-item, and hands each element of the output that it computes to `store`.
    fn run(
        &self,
        inputs: &Inputs,
        item: Item,
        mut store: impl FnMut(usize, u64),
    ) -> Result<(), Stop> {
        let memory = Memory {
            s: inputs.scalars(),
            x: self.contents.x(inputs),
            y: self.contents.y(inputs),
            p: Rows {
                rows: self.contents.rows(inputs),
                width: inputs.len(Room::Width),
            },
            w: &self.w[..inputs.len(Room::W)],
            lds: &self.lds[..inputs.len(Room::Lds)],
            tile: &self.lds[..TILE],
        };
        let [width, height] = inputs.outputs;
        let body = |i, j| (self.subject.twin)(i, j, memory) << 1;
        model::enter(item, FUEL);
        IS_RUNNING.set(true);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| match self.subject.frame {
            Frame::Stride => grid::stride(width).for_each(|i| store(i, body(i, workgroup::index()))),
            Frame::Once => grid::stride(width)
                .take(1)
                .for_each(|i| store(i, body(i, workgroup::index()))),
            Frame::Rows => {
                grid::stride_2d(width, height).for_each(|(i, j)| store(j * width + i, body(i, j)))
            }
        }));
        IS_RUNNING.set(false);
        outcome.map_err(|payload| match payload.is::<OutOfFuel>() {
            true => Stop::OutOfFuel,
            false => Stop::Panic,
        })
    }
}

/// Bisects between an amount that fails and a greater one that passes.
fn first_passing(mut failing: u64, mut passing: u64, passes: impl Fn(u64) -> bool) -> u64 {
    while passing - failing > 1 {
        let middle = failing.midpoint(passing);
        match passes(middle) {
            true => passing = middle,
            false => failing = middle,
        }
    }
    passing
}

//! The steps of a program, and which of them must keep their order.
//!
//! A thread takes its next step as soon as the earlier steps that it depends on have been taken. So a
//! program fixes the outcome of every read, and leaves the rest of the timing free.

use std::fmt;

use rockernel::{DefaultStreamMode, MemoryKind};

use crate::host::failures::{GOOD, Job};

/// The elements of each buffer.
pub const LEN: usize = 48;
pub const BUFFERS: usize = 5;
/// The statics are numbered on from the buffers, and have one element each.
pub const STATICS: usize = 2;
pub const THREADS: usize = 3;
/// Besides the default one, which has this number.
pub const STREAMS: usize = 3;
pub const GRAPHS: usize = 2;
/// The most commands in a graph.
pub const GRAPH_LEN: usize = 4;
/// How many downloads can be outstanding.
pub const DOWNLOADS: usize = 4;

pub struct Program {
    pub mode: DefaultStreamMode,
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub struct Step {
    pub thread: usize,
    pub stream: usize,
    /// Whether the stream is held up first.
    pub slow: bool,
    /// Whether it comes after all earlier steps, and before all later ones.
    pub alone: bool,
    pub action: Action,
}

#[derive(Debug)]
pub enum Action {
    Submit(Command, Job),
    /// Drops the graph that had this number.
    Capture(usize, Vec<Command>),
    /// Each of the graph's commands has a job, but only a [`Kind::Step`] looks at it.
    Replay(usize, [Job; GRAPH_LEN]),
    Read(Region),
    /// Reads the region through `host_mut`, and fills it if that succeeds.
    WriteOnHost(Region, u32),
    /// Drops the download that had this number.
    Download(usize, Region),
    FinishDownload(usize, Manner),
    DropDownload(usize),
    /// Copies the buffer to a new one, and drops the old.
    Move(usize, MemoryKind),
    ReplaceStream,
    /// Waits for an event on this other stream.
    Follow(usize),
    Wait(Scope, Manner),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Stream,
    Event,
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manner {
    Blocking,
    Awaited,
}

/// What a graph can hold too.
#[derive(Clone, Debug)]
pub struct Command {
    pub kind: Kind,
    pub to: Region,
    /// It is never in the same buffer as `to`.
    pub from: Region,
    pub value: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Launches that step `to` by `value`, as a slice and as rows.
    Step,
    StepRows,
    /// A launch that steps each element of `to` by its counterpart in `from`.
    StepBy,
    /// The same through a dropped buffer from `alloc`, which gets only the first half of `from`.
    StepByTemporary,
    /// A launch that steps the static `to` by all of `from`.
    StepStatic,
    /// A launch that steps `to` by the static `from`.
    StepByStatic,
    Copy,
    Fill,
    Upload,
}

/// Rows of elements in a buffer. One row makes a plain view.
#[derive(Clone, Copy)]
pub struct Region {
    pub buffer: usize,
    pub start: usize,
    pub width: usize,
    pub height: usize,
    pub pitch: usize,
}

impl Region {
    pub fn line(buffer: usize, start: usize, len: usize) -> Self {
        Self {
            buffer,
            start,
            width: len,
            height: 1,
            pitch: len,
        }
    }

    pub fn whole(buffer: usize) -> Self {
        Self::line(buffer, 0, if buffer < BUFFERS { LEN } else { 1 })
    }

    /// The elements from its first row to the end of its last.
    pub fn span(self) -> std::ops::Range<usize> {
        self.start..self.start + self.height * self.pitch
    }

    pub fn elements(self) -> impl Iterator<Item = usize> {
        let rows = (0..self.height).map(move |row| self.start + row * self.pitch);
        rows.flat_map(move |start| start..start + self.width)
    }
}

impl fmt::Debug for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first_row = self.start..self.start + self.width;
        write!(f, "{}[{first_row:?}]", self.buffer)?;
        if self.height > 1 {
            write!(f, " x {} by {}", self.height, self.pitch)?;
        }
        Ok(())
    }
}

/// Something that only one step at a time may use.
#[derive(Clone, Copy, PartialEq)]
enum Turn {
    Buffer(usize),
    Graph(usize),
    Download(usize),
    /// Launches that fail keep their order, so that it is known which failure is the older.
    Failure,
}

impl Command {
    fn turns(&self) -> [Turn; 2] {
        [self.to, self.from].map(|region| Turn::Buffer(region.buffer))
    }
}

impl Step {
    /// Whether it must not run at the same time as `other`, though they use different data.
    fn excludes(&self, other: &Step) -> bool {
        let replaces_stream = matches!(self.action, Action::ReplaceStream);
        self.alone || (replaces_stream && self.stream == other.stream)
    }
}

impl Program {
    /// For each step, the earlier ones that must have been taken first.
    pub fn predecessors(&self) -> Vec<Vec<usize>> {
        let turns = self.turns();
        let depends = |later: usize, earlier: usize| {
            self.steps[later].excludes(&self.steps[earlier])
                || self.steps[earlier].excludes(&self.steps[later])
                || turns[later]
                    .iter()
                    .any(|turn| turns[earlier].contains(turn))
        };
        (0..self.steps.len())
            .map(|later| {
                (0..later)
                    .filter(|&earlier| depends(later, earlier))
                    .collect()
            })
            .collect()
    }

    fn turns(&self) -> Vec<Vec<Turn>> {
        let mut graphs: [Vec<Turn>; GRAPHS] = Default::default();
        let mut downloads = [None; DOWNLOADS];
        let mut all = Vec::new();
        for step in &self.steps {
            let mut turns = Vec::new();
            match &step.action {
                Action::Submit(command, job) => {
                    turns.extend(command.turns());
                    turns.extend((*job != GOOD).then_some(Turn::Failure));
                }
                Action::Capture(graph, commands) => {
                    graphs[*graph] = commands.iter().flat_map(Command::turns).collect();
                    graphs[*graph].push(Turn::Graph(*graph));
                    turns.extend(&graphs[*graph]);
                }
                Action::Replay(graph, jobs) => {
                    turns.push(Turn::Graph(*graph));
                    turns.extend(&graphs[*graph]);
                    turns.extend((*jobs != [GOOD; GRAPH_LEN]).then_some(Turn::Failure));
                }
                Action::Read(region) | Action::WriteOnHost(region, _) => {
                    turns.push(Turn::Buffer(region.buffer));
                }
                Action::Download(download, region) => {
                    let buffer = Turn::Buffer(region.buffer);
                    turns.extend([Turn::Download(*download), buffer]);
                    turns.extend(downloads[*download].replace(buffer));
                }
                Action::FinishDownload(download, _) | Action::DropDownload(download) => {
                    turns.push(Turn::Download(*download));
                    turns.extend(downloads[*download].take());
                }
                Action::Move(buffer, _) => turns.push(Turn::Buffer(*buffer)),
                Action::ReplaceStream | Action::Follow(_) | Action::Wait(..) => {}
            }
            all.push(turns);
        }
        all
    }
}

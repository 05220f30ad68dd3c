//! Records the commands of a graph, and refuses one whose closure has left some of its work out.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::access::overlap;
use super::ids::Sequence;
use super::journal::{Entry, Touch};
use super::{Access, Accesses, Command, Held, Mode, Queue, Reporter, Resource, hazards};
use crate::backend::RawGraph;
use crate::sync::per_thread;
use crate::{Error, Result};

const GIVE_IT_THE_STREAM: &str = "give it the closure's stream, as in `stream.fill(..)`, `stream.zeros(..)` \
                                  and `stream = stream`, or move it out of the closure";

per_thread! {
    /// How many captures this thread is inside. Every command asks, so this has no destructor to check for.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// What this thread has run at once since the outermost of them began.
    static STRAYS: RefCell<Vec<Stray>> = const { RefCell::new(Vec::new()) };
}

/// An access of a command that was submitted during a capture, and not to its stream.
struct Stray {
    sequence: Sequence,
    touch: Touch,
    /// Whether the command reads nothing on the device, as a fill or an upload does.
    is_constant: bool,
}

/// An access of a captured command, which keeps its resource alive.
pub(super) struct Recorded {
    resource: Arc<Resource>,
    range: Range<u64>,
    mode: Mode,
}

impl From<&Access<'_>> for Recorded {
    fn from(access: &Access<'_>) -> Self {
        Self {
            resource: access.resource.clone(),
            range: access.range.clone(),
            mode: access.mode,
        }
    }
}

/// A graph's commands, as the review of a replay needs them.
pub(crate) struct Recording {
    entries: Vec<Entry>,
    pub(super) reporter: Option<Arc<dyn Reporter>>,
}

impl Recording {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter()
    }
}

/// A graph of the driver's, and all that its replays use.
pub(crate) struct Captured {
    pub raw: RawGraph,
    pub recording: Arc<Recording>,
    /// The first is the graph itself: its replays must not overlap, and it goes before its modules.
    accesses: Vec<Recorded>,
}

impl Captured {
    pub fn accesses(&self) -> Accesses<'_> {
        let accesses = self.accesses.iter();
        accesses
            .map(|own| Access::new(&own.resource, own.range.clone(), own.mode))
            .collect()
    }
}

/// A capture that is under way on the calling thread. Dropping it ends the capture, and discards the graph.
pub(crate) struct Capture<'a> {
    queue: &'a Queue,
    /// The strays before this one belong to an outer capture alone.
    first_stray: usize,
}

impl<'a> Capture<'a> {
    /// Starts to capture on a new stream.
    pub fn begin(queue: &'a Queue) -> Result<Self> {
        // SAFETY: the stream lives as long as its queue, and has had no command.
        unsafe { queue.gpu.backend.begin_capture(queue.raw) }?;
        DEPTH.set(DEPTH.get() + 1);
        let first_stray = with_strays(|strays| strays.len());
        Ok(Self { queue, first_stray })
    }

    pub fn end(self) -> Result<Captured> {
        let captured = self.stop()?;
        if with_strays(|strays| conflicts(&strays[self.first_stray..], &captured.recording)) {
            return Err(Error::unsupported(
                "a launch, copy or fill in `capture`'s closure was not captured, and shares memory with \
                 the graph: it has run once, and the replays would not repeat it",
                GIVE_IT_THE_STREAM,
            ));
        }
        if captured.recording.len() == 0 && with_strays(|strays| strays.len() > self.first_stray) {
            return Err(Error::unsupported(
                "the work in `capture`'s closure was not captured: it has run once, and the graph is empty",
                GIVE_IT_THE_STREAM,
            ));
        }
        Ok(captured)
    }

    fn stop(&self) -> Result<Captured> {
        let queue = self.queue;
        let recorded = queue.submitter.lock().recorded.take();
        let mut accesses = recorded.ok_or_else(|| {
            Error::unsupported("this stream's capture has ended", "start another")
        })?;
        // SAFETY: the stream is capturing, and takes no more commands.
        let raw = unsafe { queue.gpu.backend.end_capture(queue.raw) }?;
        let key = |own: &Recorded| {
            let Range { start, end } = own.range;
            (Arc::as_ptr(&own.resource), start, end, own.mode)
        };
        accesses.sort_by_key(key);
        accesses.dedup_by_key(|own| key(own));
        let itself = Resource::object(queue.gpu, Held::Graph(raw));
        accesses.insert(0, Recorded::from(&Access::whole(&itself, Mode::Exclude)));
        let journal = std::mem::take(&mut *queue.journal.lock());
        let recording = Arc::new(Recording {
            entries: journal.entries.into(),
            reporter: journal.reporter,
        });
        Ok(Captured {
            raw,
            recording,
            accesses,
        })
    }
}

impl Drop for Capture<'_> {
    fn drop(&mut self) {
        _ = self.stop();
        DEPTH.set(DEPTH.get() - 1);
        if !is_under_way() {
            drop(with_strays(std::mem::take));
        }
    }
}

/// A thread that is ending has no list any more, and then nothing is checked.
fn with_strays<R: Default>(work: impl FnOnce(&mut Vec<Stray>) -> R) -> R {
    let outcome = STRAYS.try_with(|strays| work(&mut strays.borrow_mut()));
    outcome.unwrap_or_default()
}

#[inline(always)]
pub(super) fn is_under_way() -> bool {
    DEPTH.get() != 0
}

/// Notes a command that the calling thread runs at once, during a capture. The host's reads change nothing.
#[cold]
pub(super) fn note_stray(command: &Command, sequence: Sequence, accesses: &[Access<'_>]) {
    let touches: Vec<_> = match command {
        Command::Read(_) => return,
        Command::Replay(replay) => {
            let steps = replay.recording.steps();
            steps.flat_map(|step| step.touches.to_vec()).collect()
        }
        _ => accesses.iter().map(Touch::new).collect(),
    };
    let touches: Vec<_> = touches.into_iter().filter(is_of_elements).collect();
    let is_constant = touches.iter().all(|touch| touch.mode == Mode::Overwrite);
    let new = touches.into_iter().map(|touch| Stray {
        sequence,
        touch,
        is_constant,
    });
    with_strays(|strays| strays.extend(new));
}

impl Access<'_> {
    /// Notes that the host is about to write these elements in place. No replay would repeat that either.
    pub fn note_host_write(&self) {
        if is_under_way() {
            let write = Access::new(self.resource, self.range.clone(), Mode::Overwrite);
            note_stray(&Command::Plain, hazards::next_sequence(), &[write]);
        }
    }
}

fn is_of_elements(touch: &Touch) -> bool {
    matches!(touch.mode, Mode::Read | Mode::Update | Mode::Overwrite)
}

/// Whether replaying the graph does something else than running its closure again would, for want of a stray.
fn conflicts(strays: &[Stray], recording: &Recording) -> bool {
    let mut by_resource = HashMap::<_, Vec<_>>::new();
    for stray in strays {
        let resource = Arc::as_ptr(&stray.touch.marks);
        by_resource.entry(resource).or_default().push(stray);
    }
    recording.steps().any(|entry| {
        entry
            .touches
            .iter()
            .filter(|touch| is_of_elements(touch))
            .any(|captured| {
                let mut strays = by_resource
                    .get(&Arc::as_ptr(&captured.marks))
                    .into_iter()
                    .flatten();
                strays.any(|stray| stray.conflicts_with(captured, entry.sequence))
            })
    })
}

impl Stray {
    fn conflicts_with(&self, captured: &Touch, sequence: Sequence) -> bool {
        // Data that is set up once, before the graph reads it, is the same at each replay.
        let is_harmless =
            self.touch.mode == Mode::Read || (self.is_constant && self.sequence < sequence);
        overlap(&self.touch.range, &captured.range) && !(captured.mode == Mode::Read && is_harmless)
    }
}

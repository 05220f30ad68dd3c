//! Work that is captured once and replayed.

use std::fmt;
use std::sync::Arc;

use super::Stream;
use crate::backend::RawGraph;
use crate::order::{Access, Ledger, Mode, Queue, Recorded};
use crate::resource::{Held, Resource};
use crate::{Device, Result};

/// Launches, copies and fills that one call submits again, faster than one by one.
///
/// It keeps its buffers' memory and its modules alive, and each replay is ordered against other
/// work on them as a launch would be. Values are fixed at capture.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let (mut input, mut output) = (gpu.zeros::<u32>(2)?, gpu.zeros::<u32>(2)?);
/// let graph = gpu.capture(|stream| stream.copy(&mut output, &input))?;
/// input.copy_from_slice(&[1, 2])?;
/// graph.launch()?;
/// assert_eq!(output.to_vec()?, [1, 2]);
/// # Ok::<(), rockernel::Error>(())
/// ```
#[doc(alias = "hipGraphExec_t")]
pub struct Graph {
    device: Device,
    raw: RawGraph,
    ledger: Arc<Ledger>,
    /// The first is the graph itself: its replays must not overlap, and it goes before its modules.
    accesses: Vec<Recorded>,
    commands: u64,
}

/// Ends a capture that fails or panics.
struct Capture<'a>(&'a Queue);

impl Capture<'_> {
    fn end(queue: &Queue) -> Result<(RawGraph, Vec<Recorded>)> {
        let mut accesses = queue.take_recorded();
        // SAFETY: the stream is capturing, and takes no more commands.
        let raw = unsafe { queue.gpu.backend.end_capture(queue.raw) }?;
        let key = |(resource, range, write): &Recorded| {
            (Arc::as_ptr(resource), range.start, range.end, *write)
        };
        accesses.sort_by_key(key);
        accesses.dedup_by_key(|access| key(access));
        let itself = Resource::object(queue.gpu, Held::Graph(raw, queue.ledger.clone()));
        accesses.insert(0, (itself, 0..1, true));
        Ok((raw, accesses))
    }
}

impl Drop for Capture<'_> {
    fn drop(&mut self) {
        _ = Self::end(self.0);
    }
}

impl Device {
    /// Makes a graph of what `record` submits to the stream that it is given. None of that runs yet.
    ///
    /// Work on any other stream, the default one included, runs as usual.
    ///
    /// # Errors
    ///
    /// What `record` returns. Its stream refuses waits, events, callbacks, graphs, cooperative
    /// launches, and copies to pageable memory or between devices.
    #[doc(alias = "hipStreamBeginCapture")]
    pub fn capture(&self, record: impl FnOnce(&Stream) -> Result<()>) -> Result<Graph> {
        let stream = Stream::new(self, Mode::Capture)?;
        let queue = stream.queue();
        // SAFETY: the stream is new.
        unsafe { queue.gpu.backend.begin_capture(queue.raw) }?;
        let unfinished = Capture(queue);
        record(&stream)?;
        std::mem::forget(unfinished);
        let (raw, accesses) = Capture::end(queue)?;
        let (ledger, commands) = (queue.ledger.clone(), queue.submitted());
        Ok(Graph {
            device: self.clone(),
            raw,
            ledger,
            accesses,
            commands,
        })
    }
}

impl Graph {
    /// Replays it on the default stream.
    ///
    /// # Errors
    ///
    /// As [`Graph::launch_on`].
    pub fn launch(&self) -> Result<()> {
        self.submit(&self.device.default_handle()?.queue)
    }

    /// Replays it on `stream`.
    ///
    /// # Errors
    ///
    /// If the stream is another device's, or the host holds a reference into memory that it uses.
    #[doc(alias = "hipGraphLaunch")]
    pub fn launch_on(&self, stream: &Stream) -> Result<()> {
        self.submit(stream.queue())
    }

    fn submit(&self, queue: &Arc<Queue>) -> Result<()> {
        queue.gpu.require_same(self.device.gpu())?;
        queue.require_live("another graph")?;
        if self.commands == 0 {
            return Ok(());
        }
        let accesses = self.accesses.iter();
        let accesses = accesses.map(|(resource, range, write)| Access {
            resource,
            range: range.clone(),
            write: *write,
        });
        let turn = queue.begin_with(accesses, true)?;
        let replay = self.ledger.replay(queue)?;
        if let Some(replay) = &replay {
            turn.cover(&self.ledger, replay.number);
        }
        // SAFETY: the graph and all that it names are entered as in use until this command ends.
        unsafe { queue.gpu.backend.launch_graph(queue.raw, self.raw) }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Graph({} commands on {})",
            self.commands,
            self.device.name()
        )
    }
}

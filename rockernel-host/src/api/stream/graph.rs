//! Work that is captured once and replayed.

use std::fmt;
use std::sync::Arc;

use super::{Handle, Stream};
use crate::runtime::{Capture, Captured, Command, LaunchNumber, QueueKind, Replay};
use crate::services::Channel;
use crate::{Device, Result};

/// Launches, copies and fills that one call submits again, faster than one by one.
///
/// It keeps its buffers' memory and its modules alive, and each replay is ordered against other
/// work on them as a launch would be. Values are fixed at capture, except that a random generator draws other
/// numbers in each replay.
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
    captured: Captured,
    /// What its launches share with the host, if it has any.
    channel: Option<Arc<Channel>>,
}

impl Device {
    /// Makes a graph of what `record` submits to the stream that it is given. None of that runs yet.
    ///
    /// Work on any other stream, the default one included, runs as usual, and no replay repeats it.
    ///
    /// # Errors
    ///
    /// What `record` returns. Its stream refuses waits, events, callbacks, graphs, cooperative
    /// launches, and copies to pageable memory or between devices.
    ///
    /// It also fails if `record` submits work to another stream that writes what the graph uses, or reads what
    /// the graph writes, or if all of its work goes to other streams. It may read on the host, and set up data
    /// that the graph only reads. Work that other threads submit is not checked.
    #[doc(alias = "hipStreamBeginCapture")]
    pub fn capture(&self, record: impl FnOnce(&Stream) -> Result<()>) -> Result<Graph> {
        let stream = Stream::new(self, QueueKind::Capture)?;
        let capture = Capture::begin(stream.queue())?;
        record(&stream)?;
        Ok(Graph {
            device: self.clone(),
            captured: capture.end()?,
            channel: stream.handle().existing_channel().cloned(),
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
        self.submit(&*self.device.default_handle()?)
    }

    /// Replays it on `stream`.
    ///
    /// # Errors
    ///
    /// If the stream is another device's, or the host holds a reference into memory that it uses.
    #[doc(alias = "hipGraphLaunch")]
    pub fn launch_on(&self, stream: &Stream) -> Result<()> {
        self.submit(stream.handle())
    }

    fn submit(&self, stream: &Handle) -> Result<()> {
        let queue = &stream.queue;
        queue.gpu.require_same(self.device.gpu())?;
        queue.require_live("another graph")?;
        if self.captured.recording.len() == 0 {
            return Ok(());
        }
        let guard = queue.begin_replay(&self.captured.accesses())?;
        let channel = self.channel.as_ref();
        let prepared = channel.map(|channel| channel.prepare_replay(&guard, &stream.client));
        let prepared = prepared.transpose()?;
        // SAFETY: the graph and all that it names are entered as in use until this command ends.
        unsafe { queue.gpu.backend.launch_graph(queue.raw, self.captured.raw) }?;
        let replay = Replay {
            recording: self.captured.recording.clone(),
            first_launch: prepared.map_or(LaunchNumber(0), |prepared| prepared.number),
        };
        guard.commit(Command::Replay(replay), &[]);
        Ok(())
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Graph({} commands on {})",
            self.captured.recording.len(),
            self.device.name()
        )
    }
}

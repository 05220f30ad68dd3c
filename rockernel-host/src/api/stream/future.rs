//! `.await` on any executor.
//!
//! One thread polls the awaited events, and exists only while there are some. Wakers therefore never
//! run on a driver's thread, and a device that has faulted wakes its tasks too.

use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Waker, ready};
use std::thread::Thread;
use std::time::{Duration, Instant};

use super::{Event, Stream};
use crate::runtime::Failure;
use crate::sync::{Mutex, Rank};
use crate::{Error, Result};

/// The future of an [`Event`] or a [`Stream`]. It gives what their `synchronize` would, but
/// leaves the data that a failure has spoilt marked.
///
/// Dropping it stops nothing.
///
/// ```
/// let gpu = rockernel::Device::auto()?;
/// let (stream, mut buffer) = (gpu.stream()?, gpu.zeros::<u8>(100)?);
/// let task = async {
///     stream.fill(&mut buffer, 1)?;
///     (&stream).await
/// };
/// # let (mut task, waker) = (std::pin::pin!(task), std::task::Waker::noop());
/// # while task.as_mut().poll(&mut std::task::Context::from_waker(waker))?.is_pending() {}
/// # Ok::<(), rockernel::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "futures do nothing unless awaited"]
pub struct Completion(Result<Arc<Watch>>);

#[derive(Debug)]
struct Watch {
    event: Event,
    /// Set while the watcher has this on its list.
    waker: Mutex<Option<Waker>>,
}

/// What is newly awaited, and the watcher if it runs.
static WATCHED: Mutex<(Vec<Weak<Watch>>, Option<Thread>)> =
    Mutex::new(Rank::Registry, (Vec::new(), None));

fn watch(new: &Arc<Watch>) -> Result<()> {
    let (watches, watcher) = &mut *WATCHED.lock();
    match watcher {
        Some(watcher) => watcher.unpark(),
        None => {
            let started = std::thread::Builder::new()
                .name("rockernel-await".into())
                .spawn(run_watcher);
            let refuse = |error| {
                Error::unsupported(
                    format_args!("cannot start a thread: {error}"),
                    "call `synchronize` instead",
                )
            };
            *watcher = Some(started.map_err(refuse)?.thread().clone());
        }
    }
    watches.push(Arc::downgrade(new));
    Ok(())
}

fn run_watcher() {
    let (mut watches, mut latest) = (Vec::new(), Instant::now());
    loop {
        {
            let (new, watcher) = &mut *WATCHED.lock();
            if !new.is_empty() {
                latest = Instant::now();
            } else if watches.is_empty() {
                *watcher = None;
                return;
            }
            watches.append(new);
        }
        watches.retain(|watch| watch.upgrade().is_some_and(|watch| watch.is_pending()));
        std::thread::park_timeout((latest.elapsed() / 8).min(Duration::from_millis(1)));
    }
}

impl Watch {
    /// Wakes the task unless the event is still to come.
    fn is_pending(&self) -> bool {
        let pending = matches!(self.event.is_done(), Ok(false));
        let waker = self.waker.lock().take_if(|_| !pending);
        // One executor's panic must not strand the tasks of the others.
        _ = std::panic::catch_unwind(|| waker.map(Waker::wake));
        pending
    }
}

impl Completion {
    pub(crate) fn of(event: Result<Event>) -> Self {
        Self(event.map(|event| {
            Arc::new(Watch {
                event,
                waker: Mutex::new(Rank::Registry, None),
            })
        }))
    }

    pub(crate) fn event(&self) -> Result<&Event> {
        Ok(&self.0.as_ref().map_err(Error::clone)?.event)
    }

    /// Gives the event once a wait for it would return at once.
    pub(crate) fn poll_event(&self, context: &Context<'_>) -> Poll<Result<&Event>> {
        let this = self.0.as_ref().map_err(Error::clone)?;
        // The wait gets a driver's error again.
        if !matches!(this.event.is_done(), Ok(false)) {
            return Poll::Ready(Ok(&this.event));
        }
        let waker = context.waker().clone();
        let replaced = this.waker.lock().replace(waker);
        if replaced.is_none() {
            watch(this)?;
        }
        Poll::Pending
    }
}

impl Future for Completion {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let event = ready!(self.poll_event(context))?;
        Poll::Ready(event.wait(|| event.take_failure(Failure::returned)))
    }
}

macro_rules! awaitable {
    ($($(#[$doc:meta])* $type:ty => |$this:ident| $event:expr;)*) => {$(
        $(#[$doc])*
        impl IntoFuture for $type {
            type Output = Result<()>;
            type IntoFuture = Completion;

            fn into_future(self) -> Completion {
                let $this = self;
                Completion::of($event)
            }
        }
    )*};
}

awaitable! {
    Event => |event| Ok(event);
    &Event => |event| Ok(event.clone());
    /// Awaits the work submitted so far.
    Stream => |stream| stream.record();
    /// Awaits the work submitted so far.
    &Stream => |stream| stream.record();
}

//! Runs the twins of a launch's work-items on one thread, and lets them meet where a GPU's would.
//!
//! Each twin is a future that stops at every wave operation and barrier. It has first named its position:
//! the number and the iteration of each loop that it is in, and then the number of its statement. Statements
//! are numbered in the order of the source, so the least position is that of the work-items that are furthest
//! behind. Those go on together, and the others wait. That is the rule of docs/waves.md: lanes are together
//! again after an `if` or a loop, and never with those in another arm or another iteration.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use super::memory::{Memory, Results};
use crate::values::Output;

/// Starts the twin of one work-item.
pub type Twin = for<'a> fn(&'a Memory, &'a mut Output) -> Running<'a>;
type Running<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

/// What each work-item of the workgroup brought to a meeting, if it came.
pub type Offers = Rc<Vec<Option<u64>>>;

/// The sizes of a launch.
#[derive(Clone, Copy, Default)]
pub struct Geometry {
    pub workgroups: usize,
    pub block: [usize; 2],
    pub wave_size: usize,
}

impl Geometry {
    pub fn workgroup_size(self) -> usize {
        self.block[0] * self.block[1]
    }

    pub fn work_items(self) -> usize {
        self.workgroups * self.workgroup_size()
    }
}

/// What the model knows of a work-item.
#[derive(Clone, Copy, Default)]
pub struct WorkItem {
    pub geometry: Geometry,
    pub workgroup: usize,
    pub local_index: usize,
    position: [u32; 8],
    offer: u64,
}

thread_local! {
    static CURRENT: Cell<WorkItem> = Cell::default();
    static OFFERS: RefCell<Offers> = RefCell::default();
    static ASKED_WAVE_SIZE: Cell<bool> = const { Cell::new(false) };
}

/// The work-item whose twin is running.
pub fn current() -> WorkItem {
    CURRENT.get()
}

/// The size of a wave. A twin that never asks for it serves every device.
pub fn wave_size() -> usize {
    ASKED_WAVE_SIZE.set(true);
    current().geometry.wave_size
}

/// Says where in the program the next meetings of this work-item are.
pub fn reach(position: &[u32]) {
    let mut item = current();
    item.position.fill(0);
    item.position[..position.len()].copy_from_slice(position);
    CURRENT.set(item);
}

/// Waits for all work-items that will come to the same position, and gives what each has brought.
pub async fn meet(offer: u64) -> Offers {
    CURRENT.set(WorkItem { offer, ..current() });
    let mut has_waited = false;
    poll_fn(|_| match std::mem::replace(&mut has_waited, true) {
        true => Poll::Ready(OFFERS.with_borrow(Rc::clone)),
        false => Poll::Pending,
    })
    .await
}

/// Runs a whole launch.
pub fn run(twin: Twin, memory: &Memory, geometry: Geometry) -> Results {
    ASKED_WAVE_SIZE.set(false);
    let mut outputs = vec![Output::default(); geometry.work_items()];
    for (workgroup, outputs) in outputs.chunks_mut(geometry.workgroup_size()).enumerate() {
        let items = outputs.iter_mut().enumerate().map(|(local_index, out)| {
            let item = WorkItem {
                geometry,
                workgroup,
                local_index,
                ..WorkItem::default()
            };
            (item, twin(memory, out))
        });
        run_workgroup(items.collect(), geometry.workgroup_size());
    }
    memory.take_results(outputs, ASKED_WAVE_SIZE.get())
}

fn run_workgroup(mut running: Vec<(WorkItem, Running<'_>)>, size: usize) {
    let context = &mut Context::from_waker(Waker::noop());
    while let Some(least) = running.iter().map(|(item, _)| item.position).min() {
        let mut offers = vec![None; size];
        for (item, _) in running.iter().filter(|(item, _)| item.position == least) {
            offers[item.local_index] = Some(item.offer);
        }
        OFFERS.set(Rc::new(offers));
        running.retain_mut(|(item, twin)| {
            if item.position != least {
                return true;
            }
            CURRENT.set(*item);
            let goes_on = twin.as_mut().poll(context).is_pending();
            *item = current();
            goes_on
        });
    }
}

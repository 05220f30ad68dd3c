//! The closures that kernels call, by number.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};

use crate::panic::message_of;
use crate::runtime::Gpu;
use crate::sync::{Mutex, Rank};

/// Takes an argument's bytes and gives the result's, or `None` if there are too few.
type Closure = Mutex<dyn FnMut(&[u8]) -> Option<Vec<u8>> + Send>;

struct Closures {
    living: BTreeMap<u32, Weak<Closure>>,
    /// The number to try next.
    next: u32,
}

static CLOSURES: Mutex<Closures> = Mutex::new(
    Rank::Registry,
    Closures {
        living: BTreeMap::new(),
        next: 0,
    },
);

/// Keeps a closure callable. The device holds it until the last launch that was given it has ended.
pub(crate) struct Registration {
    pub number: u32,
    _closure: Arc<Closure>,
}

impl Registration {
    pub fn new(closure: impl FnMut(&[u8]) -> Option<Vec<u8>> + Send + 'static) -> Self {
        let closure: Arc<Closure> = Arc::new(Mutex::new(Rank::Handler, closure));
        let Closures { living, next } = &mut *CLOSURES.lock();
        while living.contains_key(next) {
            *next = next.wrapping_add(1);
        }
        living.insert(*next, Arc::downgrade(&closure));
        Self {
            number: std::mem::replace(next, next.wrapping_add(1)),
            _closure: closure,
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        CLOSURES.lock().living.remove(&self.number);
    }
}

/// Runs a closure for a kernel of `gpu`. The error says why there is no result.
pub(super) fn call(gpu: &Gpu, number: u32, argument: &[u8]) -> Result<Vec<u8>, String> {
    let closure = CLOSURES.lock().living.get(&number).and_then(Weak::upgrade);
    let closure = closure.ok_or("its handler no longer exists")?;
    // If the kernel has ended meanwhile, this is the last owner, and the destructor runs here too.
    let run = AssertUnwindSafe(move || {
        let mut closure = closure.lock();
        crate::sync::in_a_new_order(|| closure(argument))
    });
    match gpu.while_waited_for(|| catch_unwind(run)) {
        Ok(result) => {
            result.ok_or_else(|| "its argument is of another type than its handler's".into())
        }
        Err(panic) => Err(format!("its handler panicked: {}", message_of(&*panic))),
    }
}

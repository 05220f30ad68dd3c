//! What the device may still be using after its last handle is gone.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::Gpu;
use super::blank::Blank;
use super::hazards::{Dependency, Slot};
use super::marks::Marks;
use crate::backend::{Block, RawEvent, RawGraph, RawModule, RawStream};
use crate::sync::atomic::AtomicU64;
use crate::{MemoryKind, Result};

/// What must be given back to the driver.
#[derive(Default)]
pub(crate) enum Held {
    #[default]
    Nothing,
    /// An allocation and its size.
    Memory(MemoryKind, Block, usize),
    /// Host memory, and what owns it.
    Registered(Block, Box<dyn Any + Send + Sync>),
    /// A module, and its image if that is not static.
    Module(RawModule, Box<[u8]>),
    Graph(RawGraph),
    Stream(RawStream),
    Event(RawEvent),
    /// What keeps a closure callable for kernels.
    Closure(Box<dyn Any + Send + Sync>),
}

/// Memory, a module or a graph, with the history that orders its uses.
///
/// Dropping it never blocks: the device frees it later, once that history has ended.
pub(crate) struct Resource {
    pub gpu: &'static Gpu,
    pub kind: MemoryKind,
    pub block: Block,
    pub held: Held,
    pub(super) slot: Slot,
    pub(super) marks: Arc<Marks>,
    pub(super) blank: OnceLock<Box<Blank>>,
    /// The end of the furthest elements to which the program has taken a pointer, or zero.
    pub(super) exposed_end: AtomicU64,
}

impl Resource {
    /// Memory that `pending` may still be using.
    pub fn memory(
        gpu: &'static Gpu,
        kind: MemoryKind,
        block: Block,
        held: Held,
        pending: Vec<Dependency>,
    ) -> Arc<Self> {
        let slot = Slot::new(pending);
        Arc::new(Self {
            gpu,
            kind,
            block,
            held,
            slot,
            marks: Arc::default(),
            blank: OnceLock::new(),
            exposed_end: AtomicU64::new(0),
        })
    }

    /// A module, a static, a graph or a closure.
    pub fn object(gpu: &'static Gpu, held: Held) -> Arc<Self> {
        Self::memory(gpu, MemoryKind::Device, Block::default(), held, Vec::new())
    }

    /// Where the host finds the byte at the device address `address`.
    pub fn host_address(&self, address: u64) -> usize {
        self.block
            .host
            .wrapping_add(address.wrapping_sub(self.block.device) as usize)
    }
}

impl Drop for Resource {
    fn drop(&mut self) {
        self.forget_pointers();
        self.gpu
            .release(std::mem::take(&mut self.held), self.slot.vacate());
    }
}

impl fmt::Debug for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} memory at {:#x} on {}",
            self.kind, self.block.device, self.gpu.name
        )
    }
}

impl Held {
    /// Gives it back to the driver, which may wait for the whole device.
    ///
    /// # Safety
    ///
    /// It must be `gpu`'s, and no command may still use it.
    pub unsafe fn destroy(self, gpu: &Gpu) -> Result<()> {
        let backend = &gpu.backend;
        // SAFETY: the caller vouches for the handle, which `self` owned.
        unsafe {
            match self {
                Self::Nothing => Ok(()),
                Self::Memory(kind, block, bytes) => backend.free(kind, block, bytes),
                Self::Registered(block, owner) => {
                    // Memory that is still mapped must not be reused.
                    backend
                        .unregister(block)
                        .inspect_err(|_| std::mem::forget(owner))
                }
                Self::Module(module, image) => backend
                    .unload_module(module)
                    .inspect_err(|_| std::mem::forget(image)),
                Self::Graph(graph) => backend.destroy_graph(graph),
                Self::Stream(stream) => backend.destroy_stream(stream),
                Self::Event(event) => backend.destroy_event(event),
                Self::Closure(closure) => {
                    drop(closure);
                    Ok(())
                }
            }
        }
    }
}

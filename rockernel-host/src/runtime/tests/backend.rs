//! The back end for the fake [device](super::device). It has the calls that the runtime makes.

use std::ffi::CStr;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use rockernel_code_object::Target;

use super::device::{Clock, Stream, Work, driver, poll, wait};
use crate::backend::{
    ALLOCATION_ALIGN, Backend, Block, Callback, Capabilities, Dispatch, FaultSink, Pattern,
    RawEvent, RawFunction, RawGraph, RawModule, RawStream, Transfer,
};
use crate::{Attributes, DeviceKind, MemoryKind, Priority, Properties, Result};

pub(super) struct Fake(Properties);

impl Fake {
    pub fn new() -> Self {
        Self(Properties {
            kind: DeviceKind::Emulator,
            ordinal: 0,
            model: String::new(),
            arch: String::new(),
            // The pool keeps a quarter, so it soon frees blocks.
            memory_bytes: 4 * ALLOCATION_ALIGN,
            compute_units: 0,
            wave_size: 0,
            max_workgroup_size: 0,
            max_block: [0; 3],
            max_grid: [0; 3],
            max_shared_bytes: 0,
            max_stack_bytes: 0,
            cooperative_launch: false,
            managed_memory: false,
        })
    }
}

fn end_of(stream: RawStream) -> Clock {
    driver().stream(stream).clock.clone()
}

fn place_of(event: RawEvent) -> Clock {
    let found = driver().events.get(&event.0).cloned();
    found.expect("an event is used after it was destroyed")
}

macro_rules! never_called {
    ($($($word:ident)+ ($($type:ty),*) -> $result:ty;)*) => {$(
        $($word)+(&self, $(_: $type),*) -> $result {
            unreachable!("only the layers above the runtime call this")
        }
    )*};
}

impl Backend for Fake {
    fn properties(&self) -> &Properties {
        &self.0
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            survives_faults: true,
            free_delay: Duration::ZERO,
            overcommits_managed_memory: false,
            counts_instructions: false,
            has_null_stream: false,
            hidden_stack_bytes: None,
        }
    }

    fn allocate(&self, _: MemoryKind, _: usize) -> Result<Option<Block>> {
        let device = driver().allocate();
        Ok(Some(Block { device, host: 0 }))
    }

    unsafe fn free(&self, _: MemoryKind, block: Block, _: usize) -> Result<()> {
        driver().free(block.device);
        Ok(())
    }

    unsafe fn fill(&self, stream: RawStream, at: u64, with: Pattern, count: usize) -> Result<()> {
        let Pattern::Byte(value) = with else {
            unreachable!("the runtime fills only bytes")
        };
        let work = Work {
            reads: 0..0,
            writes: at..at + count as u64,
            effect: Arc::new(move |_, to| to.fill(value)),
        };
        driver().submit(stream, work);
        Ok(())
    }

    fn create_stream(&self, _: Priority) -> Result<RawStream> {
        let mut device = driver();
        let handle = device.new_handle();
        device.streams.insert(handle, Stream::default());
        Ok(RawStream(handle))
    }

    unsafe fn route_faults(&self, stream: RawStream, report: FaultSink) {
        driver().stream(stream).faults = Some(report);
    }

    unsafe fn destroy_stream(&self, stream: RawStream) -> Result<()> {
        let mut device = driver();
        let end = device.stream(stream).clock.clone();
        assert!(device.has_seen(&end), "a busy stream is destroyed");
        device.streams.remove(&stream.0);
        Ok(())
    }

    unsafe fn wait_stream(&self, stream: RawStream) -> Result<()> {
        wait(&end_of(stream));
        Ok(())
    }

    unsafe fn stream_is_idle(&self, stream: RawStream) -> Result<bool> {
        Ok(poll(&end_of(stream)))
    }

    unsafe fn follow_event(&self, stream: RawStream, event: RawEvent) -> Result<()> {
        let leader = place_of(event);
        driver().follow(stream, leader);
        Ok(())
    }

    unsafe fn call(&self, stream: RawStream, callback: Callback) -> Result<()> {
        driver().call(stream, callback);
        Ok(())
    }

    unsafe fn record_event(&self, stream: RawStream, _: bool) -> Result<RawEvent> {
        let mut device = driver();
        let handle = device.new_handle();
        let end = device.stream(stream).clock.clone();
        device.events.insert(handle, end);
        Ok(RawEvent(handle))
    }

    unsafe fn destroy_event(&self, event: RawEvent) -> Result<()> {
        let destroyed = driver().events.remove(&event.0);
        assert!(destroyed.is_some(), "an event is destroyed twice");
        Ok(())
    }

    unsafe fn wait_event(&self, event: RawEvent) -> Result<()> {
        wait(&place_of(event));
        Ok(())
    }

    unsafe fn event_is_done(&self, event: RawEvent) -> Result<bool> {
        Ok(poll(&place_of(event)))
    }

    unsafe fn begin_capture(&self, stream: RawStream) -> Result<()> {
        driver().stream(stream).captured = Some(Vec::new());
        Ok(())
    }

    unsafe fn end_capture(&self, stream: RawStream) -> Result<RawGraph> {
        let mut device = driver();
        let handle = device.new_handle();
        let steps = device.stream(stream).captured.take().expect("a capture");
        device.graphs.insert(handle, (steps, Clock::default()));
        Ok(RawGraph(handle))
    }

    unsafe fn launch_graph(&self, stream: RawStream, graph: RawGraph) -> Result<()> {
        let mut device = driver();
        let (steps, _) = device.graphs[&graph.0].clone();
        for work in steps.clone() {
            device.submit(stream, work);
        }
        let end = device.stream(stream).clock.clone();
        device.graphs.insert(graph.0, (steps, end));
        Ok(())
    }

    unsafe fn destroy_graph(&self, graph: RawGraph) -> Result<()> {
        let mut device = driver();
        let (_, last) = device.graphs.remove(&graph.0).expect("a live graph");
        assert!(device.has_seen(&last), "a running graph is destroyed");
        Ok(())
    }

    never_called! {
        fn target() -> Target;
        fn bind() -> Result<()>;
        fn free_bytes() -> Result<usize>;
        unsafe fn register(usize, usize) -> Result<Block>;
        unsafe fn unregister(Block) -> Result<()>;
        unsafe fn copy(RawStream, &Transfer) -> Result<()>;
        unsafe fn copy_peer(RawStream, &dyn Backend, &Transfer) -> Result<()>;
        unsafe fn elapsed(RawEvent, RawEvent) -> Result<Duration>;
        unsafe fn load_module(&[u8]) -> Result<RawModule>;
        unsafe fn unload_module(RawModule) -> Result<()>;
        unsafe fn function(RawModule, &CStr) -> Result<(RawFunction, Attributes)>;
        unsafe fn global(RawModule, &CStr) -> Result<Range<u64>>;
        unsafe fn occupancy(RawFunction, u32, u32) -> Result<u32>;
        fn reserve_stack(u32) -> Result<()>;
        unsafe fn launch(RawStream, &Dispatch<'_>) -> Result<()>;
    }
}

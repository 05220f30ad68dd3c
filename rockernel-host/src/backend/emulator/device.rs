//! The back end over one emulated GPU.

#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "each `unsafe fn` uses its handles and memory as `Backend`'s contract allows"
)]

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::any::Any;
use std::collections::HashMap;
use std::ffi::CStr;
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rockernel_code_object::{CodeObject, Metadata, Target};
use rockernel_emulator::{self as emulator, Arch, Checks, Gpu};

use super::api::{failure, get, into_handle, take};
use super::settings::Settings;
use super::stream::{Command, Event, Stream, Work};
use super::watch::Watch;
use crate::backend::{
    ALLOCATION_ALIGN, Backend, Block, Callback, Capabilities, Contents, Dispatch, Explain, Extent,
    FaultSink, Pattern, RawEvent, RawFunction, RawGraph, RawModule, RawStream, Transfer,
};
use crate::sync::{Mutex, Rank};
use crate::{Attributes, DeviceKind, Error, MemoryKind, Priority, Properties, Result};

/// Few, so that a grid that fills the device is quick to emulate.
const COMPUTE_UNITS: u32 = 16;
/// What a compute unit of a gfx942 holds, and all of ours can hold at once.
const MAX_ITEMS_PER_UNIT: u32 = 2048;
/// HIP's limits, so that what runs here also runs there.
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const MAX_STACK_BYTES: u32 = 16 << 10;

const _: () = assert!(COMPUTE_UNITS * MAX_ITEMS_PER_UNIT <= Arch::MAX_COOPERATIVE_WORKITEMS);

pub(super) struct Emulator {
    gpu: Gpu,
    properties: Properties,
    arch: rockernel_code_object::Arch,
    settings: &'static Settings,
}

struct Module {
    loaded: emulator::Module,
    metadata: HashMap<String, Metadata>,
    /// Keeps the handles of its functions live.
    functions: Mutex<HashMap<String, Arc<Function>>>,
}

struct Function {
    /// For the general entry of a kernel that has a fast one.
    explain: OnceLock<Explain>,
    kernel: emulator::Kernel,
    metadata: Metadata,
}

impl Emulator {
    pub fn new(gpu: Gpu, ordinal: u32) -> Result<Self> {
        let name = gpu.arch().name();
        let arch = rockernel_code_object::Arch::from_name(name).ok_or_else(|| {
            Error::unsupported(
                format_args!("{name} is not a known target"),
                "emulate another",
            )
        })?;
        let properties = Properties {
            kind: DeviceKind::Emulator,
            ordinal,
            model: format!("emulated AMD {name}"),
            arch: name.into(),
            memory_bytes: gpu.capacity() as usize,
            compute_units: COMPUTE_UNITS,
            wave_size: gpu.arch().wave_size(),
            max_workgroup_size: Arch::MAX_WORKGROUP_SIZE,
            max_block: [Arch::MAX_WORKGROUP_SIZE; 3],
            max_grid: MAX_GRID,
            max_shared_bytes: Arch::MAX_LDS_BYTES,
            max_stack_bytes: MAX_STACK_BYTES,
            cooperative_launch: true,
            managed_memory: true,
        };
        Ok(Self {
            gpu,
            properties,
            arch,
            settings: Settings::get()?,
        })
    }

    fn watch(&self) -> Watch {
        Watch::current(self.settings, self)
    }

    unsafe fn work(
        &self,
        stream: RawStream,
        work: impl Fn(&Gpu) -> emulator::Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let gpu = self.gpu.clone();
        push(
            stream,
            Command::Work(Arc::new(move |_| work(&gpu).map_err(failure)), self.watch()),
        )
    }
}

unsafe fn push(stream: RawStream, command: Command) -> Result<()> {
    get::<Stream>(stream.0).push(command)
}

fn host_layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes, ALLOCATION_ALIGN).ok()
}

/// Copies one row.
unsafe fn copy_row(gpu: &Gpu, transfer: &Transfer, row: usize) -> emulator::Result<()> {
    let &Transfer {
        to, from, width, ..
    } = transfer;
    let [target, source] = [to, from].map(|side| side.address + (row * side.pitch) as u64);
    let host = |address: u64| with_exposed_provenance_mut::<u8>(address as usize);
    match (from.on_host, to.on_host) {
        (true, true) => host(target).copy_from(host(source), width),
        (true, false) => gpu.write(target, std::slice::from_raw_parts(host(source), width))?,
        (false, true) => gpu.read(source, std::slice::from_raw_parts_mut(host(target), width))?,
        (false, false) => gpu.copy(target, source, width as u64)?,
    }
    Ok(())
}

impl Backend for Emulator {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            survives_faults: true,
            free_delay: Duration::ZERO,
            overcommits_managed_memory: false,
            counts_instructions: true,
            has_null_stream: false,
            hidden_stack_bytes: None,
        }
    }

    fn target(&self) -> Target {
        self.arch.into()
    }

    fn bind(&self) -> Result<()> {
        Ok(())
    }

    fn free_bytes(&self) -> Result<usize> {
        Ok(self.gpu.available() as usize)
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Option<Block>> {
        if kind == MemoryKind::Device {
            let address = self.gpu.allocate(bytes as u64);
            return Ok(address.ok().map(|device| Block { device, host: 0 }));
        }
        let host = host_layout(bytes).map_or(0, |layout| {
            // SAFETY: the size is not zero.
            unsafe { alloc_zeroed(layout) }.expose_provenance()
        });
        // SAFETY: `free` unmaps the memory before it frees it.
        (host != 0)
            .then(|| unsafe { self.register(host, bytes) })
            .transpose()
    }

    unsafe fn free(&self, kind: MemoryKind, block: Block, bytes: usize) -> Result<()> {
        if kind == MemoryKind::Device {
            return self.gpu.free(block.device).map_err(failure);
        }
        self.unregister(block)?;
        let layout = host_layout(bytes).expect("it was allocated with this layout");
        dealloc(with_exposed_provenance_mut(block.host), layout);
        Ok(())
    }

    unsafe fn register(&self, host: usize, bytes: usize) -> Result<Block> {
        self.gpu
            .map_host(with_exposed_provenance_mut(host), bytes)
            .map_err(failure)?;
        Ok(Block {
            device: host as u64,
            host,
        })
    }

    unsafe fn unregister(&self, block: Block) -> Result<()> {
        self.gpu.unmap_host(block.device).map_err(failure)
    }

    unsafe fn copy(&self, stream: RawStream, &transfer: &Transfer) -> Result<()> {
        self.work(stream, move |gpu| {
            (0..transfer.rows).try_for_each(|row| copy_row(gpu, &transfer, row))
        })
    }

    unsafe fn copy_peer(
        &self,
        stream: RawStream,
        peer: &dyn Backend,
        transfer: &Transfer,
    ) -> Result<()> {
        let peer = (peer as &dyn Any).downcast_ref::<Self>();
        let peer = peer.expect("peers are of one kind").gpu.clone();
        let &Transfer {
            to, from, width, ..
        } = transfer;
        self.work(stream, move |gpu| {
            let mut buffer = [0; 16 << 10];
            (0..width).step_by(buffer.len()).try_for_each(|done| {
                let part = buffer.len().min(width - done);
                peer.read(from.address + done as u64, &mut buffer[..part])?;
                gpu.write(to.address + done as u64, &buffer[..part])
            })
        })
    }

    unsafe fn fill(
        &self,
        stream: RawStream,
        at: u64,
        pattern: Pattern,
        count: usize,
    ) -> Result<()> {
        self.work(stream, move |gpu| match pattern {
            Pattern::Byte(byte) => gpu.fill(at, &[byte], count as u64),
            Pattern::Word(word) => gpu.fill(at, &word.to_ne_bytes(), count as u64),
        })
    }

    fn set_extent(&self, block: Block, extent: Extent) {
        let bytes = |before: u64| match extent {
            Extent::Exactly(bytes) => bytes as u64,
            Extent::AtLeast(bytes) => before.max(bytes as u64),
        };
        // It refuses only an address that it has not handed out.
        _ = self.gpu.set_extent(block.device, bytes);
    }

    fn finds_unwritten_reads(&self) -> bool {
        self.watch().checks.contains(Checks::UNINITIALISED)
    }

    unsafe fn annotate(
        &self,
        stream: RawStream,
        range: Range<u64>,
        contents: Contents,
    ) -> Result<()> {
        self.work(stream, move |gpu| match contents {
            Contents::Unwritten => gpu.mark_unwritten(range.clone()),
            Contents::Written => gpu.mark_written(range.clone()),
        })
    }

    fn create_stream(&self, _: Priority) -> Result<RawStream> {
        Ok(RawStream(into_handle(Arc::new(Stream::new()))))
    }

    unsafe fn route_faults(&self, stream: RawStream, report: FaultSink) {
        get::<Stream>(stream.0).route_faults(report);
    }

    unsafe fn destroy_stream(&self, stream: RawStream) -> Result<()> {
        take::<Stream>(stream.0).close();
        Ok(())
    }

    unsafe fn wait_stream(&self, stream: RawStream) -> Result<()> {
        get::<Stream>(stream.0).wait();
        Ok(())
    }

    unsafe fn stream_is_idle(&self, stream: RawStream) -> Result<bool> {
        Ok(get::<Stream>(stream.0).is_idle())
    }

    unsafe fn follow_event(&self, stream: RawStream, event: RawEvent) -> Result<()> {
        push(stream, Command::Follow(get(event.0)))
    }

    unsafe fn call(&self, stream: RawStream, callback: Callback) -> Result<()> {
        push(stream, Command::Call(callback))
    }

    unsafe fn record_event(&self, stream: RawStream, _: bool) -> Result<RawEvent> {
        Ok(RawEvent(into_handle(get::<Stream>(stream.0).record()?)))
    }

    unsafe fn destroy_event(&self, event: RawEvent) -> Result<()> {
        drop(take::<Event>(event.0));
        Ok(())
    }

    unsafe fn wait_event(&self, event: RawEvent) -> Result<()> {
        get::<Event>(event.0).wait();
        Ok(())
    }

    unsafe fn event_is_done(&self, event: RawEvent) -> Result<bool> {
        Ok(get::<Event>(event.0).get().is_some())
    }

    unsafe fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration> {
        let [start, end] = [start, end].map(|event| *get::<Event>(event.0).wait());
        Ok(end.saturating_duration_since(start))
    }

    unsafe fn begin_capture(&self, stream: RawStream) -> Result<()> {
        get::<Stream>(stream.0).begin_capture();
        Ok(())
    }

    unsafe fn end_capture(&self, stream: RawStream) -> Result<RawGraph> {
        Ok(RawGraph(into_handle(Arc::new(
            get::<Stream>(stream.0).end_capture(),
        ))))
    }

    unsafe fn launch_graph(&self, stream: RawStream, graph: RawGraph) -> Result<()> {
        let steps = get::<Vec<Work>>(graph.0);
        steps
            .iter()
            .try_for_each(|step| push(stream, Command::Work(step.clone(), self.watch())))
    }

    unsafe fn destroy_graph(&self, graph: RawGraph) -> Result<()> {
        drop(take::<Vec<Work>>(graph.0));
        Ok(())
    }

    unsafe fn load_module(&self, image: &[u8]) -> Result<RawModule> {
        let object = CodeObject::parse(image).map_err(Error::bad_code)?;
        let metadata = object
            .kernels()
            .iter()
            .map(|kernel| kernel.metadata.clone());
        Ok(RawModule(into_handle(Arc::new(Module {
            loaded: self.gpu.load_module(image).map_err(failure)?,
            metadata: metadata
                .map(|kernel| (kernel.name.clone(), kernel))
                .collect(),
            functions: Mutex::new(Rank::Backend, HashMap::new()),
        }))))
    }

    unsafe fn unload_module(&self, module: RawModule) -> Result<()> {
        drop(take::<Module>(module.0));
        Ok(())
    }

    unsafe fn function(&self, module: RawModule, name: &CStr) -> Result<(RawFunction, Attributes)> {
        let (module, name) = (get::<Module>(module.0), name.to_string_lossy());
        let kernel = module.loaded.kernel(&name).map_err(failure)?;
        let metadata = module.metadata[&*name].clone();
        let attributes = Attributes::of(&metadata);
        let mut functions = module.functions.lock();
        let function = functions.entry(name.into()).or_insert(Arc::new(Function {
            kernel,
            metadata,
            explain: OnceLock::new(),
        }));
        Ok((
            RawFunction(Arc::as_ptr(function).expose_provenance()),
            attributes,
        ))
    }

    unsafe fn set_explanation(&self, function: RawFunction, explain: Explain) {
        // Threads that load a kernel at once all give the same.
        _ = get::<Function>(function.0).explain.set(explain);
    }

    unsafe fn global(&self, module: RawModule, name: &CStr) -> Result<Range<u64>> {
        get::<Module>(module.0)
            .loaded
            .global(&name.to_string_lossy())
            .map_err(failure)
    }

    unsafe fn occupancy(
        &self,
        function: RawFunction,
        items: u32,
        shared_bytes: u32,
    ) -> Result<u32> {
        let resources = get::<Function>(function.0)
            .metadata
            .resources(items, shared_bytes);
        Ok(self
            .arch
            .occupancy(resources)
            .workgroups_per_unit
            .min(MAX_ITEMS_PER_UNIT / items))
    }

    /// Each dispatch has a stack size of its own.
    fn reserve_stack(&self, _: u32) -> Result<()> {
        Ok(())
    }

    unsafe fn launch(&self, stream: RawStream, dispatch: &Dispatch<'_>) -> Result<()> {
        let &Dispatch {
            grid,
            block,
            shared_bytes,
            stack_bytes,
            cooperative,
            ..
        } = dispatch;
        let (function, arguments) = (
            get::<Function>(dispatch.function.0),
            dispatch.arguments.to_vec(),
        );
        let (gpu, name) = (self.gpu.clone(), dispatch.name.to_owned());
        let work = Arc::new(move |watch: &Watch| {
            let mut dispatch = emulator::Dispatch::new(grid, block, &arguments);
            dispatch.dynamic_lds_bytes = shared_bytes;
            dispatch.stack_bytes = dispatch.stack_bytes.max(stack_bytes);
            dispatch.control.cooperative = cooperative;
            let explain = || Some(function.explain.get()?(&arguments, block, cooperative));
            watch.dispatch(&gpu, &function.kernel, &name, explain, dispatch)
        });
        push(stream, Command::Work(work, self.watch()))
    }
}

//! The back end over one GPU of either vendor.

#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "each `unsafe fn` hands its arguments to the driver, whose contract is `Backend`'s"
)]

use std::any::Any;
use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::time::Duration;

use rockernel_code_object::Target;

use super::api::{self, Status, call};
use super::{Vendor, gate};
use crate::backend::{
    Backend, Block, Callback, Capabilities, Dispatch, Pattern, RawEvent, RawFunction, RawGraph,
    RawModule, RawStream, Transfer,
};
use crate::sync::{Mutex, Rank};
use crate::{Attributes, Error, MemoryKind, Priority, Properties, Result};

/// The most elements in one fill: some drivers count them in 32 bits.
const MAX_FILL: usize = 1 << 30;

/// A GPU behind either vendor's library.
pub(crate) struct Driver<V> {
    vendor: V,
    properties: Properties,
    target: Target,
    /// Held while the stack limit is raised, so that it never falls.
    stack: Mutex<()>,
}

/// Binds the device and calls a function of [`api::Common`].
macro_rules! bound {
    ($self:ident.$call:ident($($argument:expr),*)) => {
        gate::enter().and_then(|inside| {
            $self.vendor.bind_inside(&inside)?;
            call!(inside = &inside, $self.vendor, $self.vendor.common().$call, $($argument),*)
        })
    };
}

impl<V: Vendor> Driver<V> {
    pub fn new(vendor: V, properties: Properties, target: Target) -> Self {
        gate::note_driver();
        let stack = Mutex::new(Rank::Backend, ());
        Self {
            vendor,
            properties,
            target,
            stack,
        }
    }

    unsafe fn mapped(&self, host: usize) -> Result<Block> {
        let mut device = 0;
        bound!(self.mapped_address(&mut device, host, 0))?;
        Ok(Block { device, host })
    }
}

/// `false` if the call failed with `code`.
fn unless(code: Status, result: Result<()>) -> Result<bool> {
    match result {
        Err(Error::Driver { code: found, .. }) if found == code => Ok(false),
        result => result.map(|()| true),
    }
}

unsafe extern "C" fn run_callback(_: RawStream, _: Status, callback: *mut c_void) {
    Box::from_raw(callback.cast::<Callback>())();
}

impl<V: Vendor> Backend for Driver<V> {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn capabilities(&self) -> Capabilities {
        V::CAPABILITIES
    }

    fn target(&self) -> Target {
        self.target
    }

    fn bind(&self) -> Result<()> {
        self.vendor.bind()
    }

    fn settle(&self) -> Result<()> {
        self.vendor.settle()
    }

    fn free_bytes(&self) -> Result<usize> {
        Ok(self.vendor.memory()?.0)
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Option<Block>> {
        let (mut device, mut host) = (0, 0);
        // SAFETY: each call writes one address, and `mapped` gets a live pinned allocation.
        unsafe {
            let result = match kind {
                MemoryKind::Device => bound!(self.allocate(&mut device, bytes)),
                MemoryKind::Managed => {
                    bound!(self.allocate_managed(&mut device, bytes, api::ATTACH_GLOBAL))
                }
                _ => bound!(self.allocate_host(&mut host, bytes, V::PINNED_FLAGS)),
            };
            // HIP can answer a request that it cannot meet with success and null.
            if !unless(api::OUT_OF_MEMORY, result)? || (device, host) == (0, 0) {
                return Ok(None);
            }
            Ok(Some(match kind {
                MemoryKind::Device => Block { device, host },
                MemoryKind::Managed => Block {
                    device,
                    host: device as usize,
                },
                _ => self.mapped(host)?,
            }))
        }
    }

    unsafe fn free(&self, kind: MemoryKind, block: Block, _: usize) -> Result<()> {
        match kind {
            MemoryKind::Pinned => bound!(self.free_host(block.host)),
            _ => bound!(self.free(block.device)),
        }
    }

    unsafe fn register(&self, host: usize, bytes: usize) -> Result<Block> {
        bound!(self.register(host, bytes, api::HOST_PORTABLE_MAPPED))?;
        self.mapped(host)
            .inspect_err(|_| drop(bound!(self.unregister(host))))
    }

    unsafe fn unregister(&self, block: Block) -> Result<()> {
        bound!(self.unregister(block.host))
    }

    unsafe fn copy(&self, stream: RawStream, transfer: &Transfer) -> Result<()> {
        self.bind()?;
        self.vendor.copy(stream, transfer)
    }

    unsafe fn copy_peer(
        &self,
        stream: RawStream,
        peer: &dyn Backend,
        transfer: &Transfer,
    ) -> Result<()> {
        let peer: &Self = (peer as &dyn Any)
            .downcast_ref()
            .expect("peers are of one kind");
        self.bind()?;
        self.vendor.copy_peer(stream, &peer.vendor, transfer)
    }

    unsafe fn fill(
        &self,
        stream: RawStream,
        at: u64,
        pattern: Pattern,
        count: usize,
    ) -> Result<()> {
        (0..count).step_by(MAX_FILL).try_for_each(|done| {
            let (part, done) = (MAX_FILL.min(count - done), done as u64);
            match pattern {
                Pattern::Byte(byte) => bound!(self.fill_bytes(at + done, byte, part, stream)),
                Pattern::Word(word) => bound!(self.fill_words(at + 4 * done, word, part, stream)),
            }
        })
    }

    fn create_stream(&self, priority: Priority) -> Result<RawStream> {
        let (mut lowest, mut highest, mut stream) = (0, 0, RawStream::default());
        // SAFETY: the calls write only their results.
        unsafe {
            bound!(self.priority_range(&mut lowest, &mut highest))?;
            let priority = match priority {
                Priority::Low => lowest,
                Priority::Normal => 0,
                Priority::High => highest,
            };
            bound!(self.create_stream(&mut stream, api::STREAM_NON_BLOCKING, priority))?;
        }
        Ok(stream)
    }

    unsafe fn destroy_stream(&self, stream: RawStream) -> Result<()> {
        self.bind()?;
        self.vendor.destroy_stream(stream)
    }

    unsafe fn wait_stream(&self, stream: RawStream) -> Result<()> {
        bound!(self.wait_stream(stream))
    }

    unsafe fn stream_is_idle(&self, stream: RawStream) -> Result<bool> {
        unless(api::NOT_READY, bound!(self.query_stream(stream)))
    }

    unsafe fn follow_event(&self, stream: RawStream, event: RawEvent) -> Result<()> {
        bound!(self.follow_event(stream, event, 0))
    }

    unsafe fn call(&self, stream: RawStream, callback: Callback) -> Result<()> {
        // A failed call leaks the box: the driver might run it all the same.
        let callback = Box::into_raw(Box::new(callback)).cast();
        bound!(self.add_callback(stream, run_callback, callback, 0))
    }

    unsafe fn record_event(&self, stream: RawStream, timed: bool) -> Result<RawEvent> {
        let flags = if timed { 0 } else { api::EVENT_DISABLE_TIMING };
        let mut event = RawEvent::default();
        bound!(self.create_event(&mut event, flags))?;
        bound!(self.record_event(event, stream))
            .inspect_err(|_| drop(self.destroy_event(event)))?;
        Ok(event)
    }

    unsafe fn destroy_event(&self, event: RawEvent) -> Result<()> {
        bound!(self.destroy_event(event))
    }

    unsafe fn wait_event(&self, event: RawEvent) -> Result<()> {
        bound!(self.wait_event(event))
    }

    unsafe fn event_is_done(&self, event: RawEvent) -> Result<bool> {
        unless(api::NOT_READY, bound!(self.query_event(event)))
    }

    unsafe fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration> {
        let mut milliseconds = 0.0;
        bound!(self.elapsed(&mut milliseconds, start, end))?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    unsafe fn begin_capture(&self, stream: RawStream) -> Result<()> {
        bound!(self.begin_capture(stream, api::CAPTURE_RELAXED))
    }

    unsafe fn end_capture(&self, stream: RawStream) -> Result<RawGraph> {
        let (mut template, mut graph) = (0, RawGraph::default());
        bound!(self.end_capture(stream, &mut template))?;
        let made = bound!(self.instantiate(&mut graph, template, null_mut(), null_mut(), 0));
        made.and(bound!(self.destroy_template(template)))?;
        Ok(graph)
    }

    unsafe fn launch_graph(&self, stream: RawStream, graph: RawGraph) -> Result<()> {
        bound!(self.launch_graph(graph, stream))
    }

    unsafe fn destroy_graph(&self, graph: RawGraph) -> Result<()> {
        bound!(self.destroy_graph(graph))
    }

    unsafe fn load_module(&self, image: &[u8]) -> Result<RawModule> {
        self.bind()?;
        self.vendor.load_module(image)
    }

    unsafe fn unload_module(&self, module: RawModule) -> Result<()> {
        bound!(self.unload_module(module))
    }

    unsafe fn function(&self, module: RawModule, name: &CStr) -> Result<(RawFunction, Attributes)> {
        let mut function = RawFunction::default();
        bound!(self.function(&mut function, module, name.as_ptr()))?;
        let attribute = |which| {
            let mut value = 0;
            bound!(self.function_attribute(&mut value, which, function)).map(|()| value as u32)
        };
        let attributes = Attributes {
            registers: attribute(api::FUNCTION_REGISTERS)?,
            shared_bytes: attribute(api::FUNCTION_SHARED_BYTES)?,
            scratch_bytes: attribute(api::FUNCTION_LOCAL_BYTES)?,
            max_workgroup_size: attribute(api::FUNCTION_MAX_THREADS)?,
        };
        let spare = self
            .properties
            .max_shared_bytes
            .saturating_sub(attributes.shared_bytes);
        self.vendor.allow_shared(function, spare)?;
        Ok((function, attributes))
    }

    unsafe fn global(&self, module: RawModule, name: &CStr) -> Result<Range<u64>> {
        let (mut address, mut bytes) = (0, 0);
        bound!(self.global(&mut address, &mut bytes, module, name.as_ptr()))?;
        Ok(address..address + bytes as u64)
    }

    unsafe fn occupancy(
        &self,
        function: RawFunction,
        items: u32,
        shared_bytes: u32,
    ) -> Result<u32> {
        let mut workgroups = 0;
        bound!(self.occupancy(
            &mut workgroups,
            function,
            items as c_int,
            shared_bytes as usize
        ))?;
        Ok(workgroups as u32)
    }

    fn reserve_stack(&self, bytes: u32) -> Result<()> {
        let (common, mut limit) = (self.vendor.common(), 0);
        let _raising = self.stack.lock();
        self.bind()?;
        // SAFETY: the first call writes one size, and the second nothing.
        unsafe {
            call!(
                self.vendor,
                common.get_limit.clone()?,
                &mut limit,
                api::LIMIT_STACK_SIZE
            )?;
            if limit >= bytes as usize {
                return Ok(());
            }
            call!(
                self.vendor,
                common.set_limit.clone()?,
                api::LIMIT_STACK_SIZE,
                bytes as usize
            )
        }
    }

    unsafe fn launch(&self, stream: RawStream, dispatch: &Dispatch<'_>) -> Result<()> {
        let &Dispatch {
            function,
            grid: [gx, gy, gz],
            block: [x, y, z],
            shared_bytes: shared,
            ..
        } = dispatch;
        let (arguments, offsets) = (dispatch.arguments, dispatch.offsets);
        let plain = |pointers, extra| {
            bound! { self.launch(function, gx, gy, gz, x, y, z, shared, stream, pointers, extra) }
        };
        if V::PACKED_ARGUMENTS && !dispatch.cooperative {
            let size = arguments.len();
            let (block, length) = (arguments.as_ptr(), &raw const size);
            // HIP's list of options: the block after a 1, its size after a 2, and a 3 to end it.
            let extra = [
                1,
                block.expose_provenance(),
                2,
                length.expose_provenance(),
                3,
            ];
            return plain(null(), if size == 0 { null() } else { extra.as_ptr() });
        }
        let (mut few, mut many) = ([null(); 24], Vec::new());
        let pointers = few.get_mut(..offsets.len()).unwrap_or_else(|| {
            many.resize(offsets.len(), null());
            &mut many
        });
        for (pointer, &offset) in pointers.iter_mut().zip(offsets) {
            *pointer = arguments.as_ptr().add(offset as usize);
        }
        let pointers = pointers.as_ptr();
        if !dispatch.cooperative {
            return plain(pointers, null());
        }
        let launch = self.vendor.common().launch_cooperative.clone()?;
        self.bind()?;
        call! { self.vendor, launch, function, gx, gy, gz, x, y, z, shared, stream, pointers }
    }
}

//! A kernel on one device.

use std::sync::{Arc, OnceLock};

use rockernel_code_object::Conditions;

use super::fast::Fast;
use super::loaded::{Declared, Parameter};
use crate::backend::RawFunction;
use crate::runtime::{Gpu, Mode, Resource};
use crate::{Attributes, Error, Result};

/// All that a launch must know of a kernel.
#[derive(Debug)]
pub(crate) struct Function {
    /// Its Rust path, or a foreign kernel's symbol.
    pub name: String,
    pub gpu: &'static Gpu,
    pub raw: RawFunction,
    /// What each launch uses beside its arguments: the statics that it reaches, and its module if that has
    /// statics or can be unloaded.
    pub resources: Vec<(Arc<Resource>, Mode)>,
    /// What a launch is checked against. Its LDS and scratch are enough for every entry.
    pub attributes: Attributes,
    /// What the entry takes that most launches run.
    pub usual_attributes: Attributes,
    pub workgroup_size: Option<[u32; 3]>,
    pub parameters: Vec<Parameter>,
    /// Where each of them starts.
    pub offsets: Vec<u32>,
    /// Where the last of them ends.
    pub argument_bytes: usize,
    pub dynamic_stack: bool,
    /// The stack that the driver gives each work-item. Zero for its default.
    pub stack_bytes: u32,
    /// The depth at which the kernel reports an overflow.
    pub stack_limit: u32,
    /// Bits of [`uses`](rockernel_device::abi::uses).
    pub uses: u32,
    /// In the order in which a launch tries them.
    pub fast: Vec<Fast>,
    /// [`Function::best_workgroup_size`] with no launch-sized LDS.
    best: OnceLock<(u32, u32)>,
}

impl Function {
    /// The entry that is to run a launch with this argument block.
    #[inline(always)]
    pub fn entry(&self, arguments: &[u8], block: [u32; 3], cooperative: bool) -> RawFunction {
        // A cooperative grid was checked against the general entry's occupancy.
        if cooperative {
            return self.raw;
        }
        let items: u32 = block.iter().product();
        for fast in &self.fast {
            if items <= fast.max_workgroup_size && fast.suits(arguments) {
                return fast.raw;
            }
        }
        self.raw
    }

    pub(super) fn new(
        name: &str,
        module: &Arc<Resource>,
        raw: RawFunction,
        mut attributes: Attributes,
        declared: &Declared,
    ) -> Self {
        let (gpu, parameters) = (module.gpu, declared.parameters.clone());
        // CUDA's attribute ignores a size that the kernel requires.
        let required = declared.workgroup_size.map_or(u32::MAX, |size| {
            size.into_iter().fold(1, u32::saturating_mul)
        });
        attributes.max_workgroup_size = attributes
            .max_workgroup_size
            .min(gpu.properties.max_workgroup_size)
            .min(required);
        let ends = parameters
            .iter()
            .map(|parameter| parameter.offset as usize + parameter.size as usize);
        Self {
            name: name.into(),
            gpu,
            raw,
            resources: vec![(module.clone(), Mode::Scribble)],
            attributes,
            usual_attributes: attributes,
            workgroup_size: declared.workgroup_size,
            offsets: parameters
                .iter()
                .map(|parameter| parameter.offset)
                .collect(),
            argument_bytes: ends.max().unwrap_or(0),
            parameters,
            dynamic_stack: declared.dynamic_stack,
            stack_bytes: 0,
            stack_limit: 0,
            uses: 0,
            fast: Vec::new(),
            best: OnceLock::new(),
        }
    }

    /// Adds `entry` for the launches that meet `conditions`, and those of no earlier entry. It must come
    /// before [`Self::reserve_stack`].
    pub(super) fn add_fast_entry(&mut self, entry: &Self, conditions: Conditions) {
        let fast = entry.attributes;
        let limits = &mut self.attributes;
        // The general entry sets this limit, since it runs any workgroup that is too large for the fast one.
        if self.fast.is_empty() {
            self.usual_attributes = Attributes {
                max_workgroup_size: limits.max_workgroup_size,
                ..fast
            };
        }
        limits.shared_bytes = limits.shared_bytes.max(fast.shared_bytes);
        limits.scratch_bytes = limits.scratch_bytes.max(fast.scratch_bytes);
        self.dynamic_stack |= entry.dynamic_stack;
        self.fast
            .push(Fast::new(entry.raw, fast.max_workgroup_size, conditions));
    }

    #[cold]
    pub fn refuse(&self, reason: std::fmt::Arguments<'_>) -> Error {
        Error::Launch {
            kernel: self.name.clone(),
            reason: reason.to_string(),
        }
    }

    /// Makes sure that each work-item's stack holds `depth` bytes, and the `reserve` that it takes to find
    /// out that it is deeper.
    pub(super) fn reserve_stack(&mut self, depth: u32, reserve: u32) -> Result<()> {
        self.stack_limit = depth;
        let (calls, own) = (depth.saturating_add(reserve), self.attributes.scratch_bytes);
        let bytes = match self.gpu.capabilities.hidden_stack_bytes {
            _ if !self.dynamic_stack => return Ok(()),
            Some(_) if calls == 0 => return Ok(()),
            Some(hidden) => calls.saturating_add(own).saturating_add(hidden),
            // HIP would cut even the kernel's own frame down to its limit.
            None => calls.max(own),
        };
        self.stack_bytes = bytes;
        let (gpu, limit) = (self.gpu, self.gpu.properties.max_stack_bytes);
        if bytes > limit {
            return Err(self.refuse(format_args!(
                "it needs a stack of {bytes} bytes, with its largest calls, and {gpu:?} allows \
                 {limit}; lower `stack_size`, or keep large arrays in a buffer"
            )));
        }
        gpu.backend.reserve_stack(bytes)
    }

    /// How many workgroups a compute unit holds at once: none if they cannot be launched.
    pub fn occupancy(&self, items: u32, shared_bytes: u32) -> Result<u32> {
        let Attributes {
            max_workgroup_size,
            shared_bytes: fixed,
            ..
        } = self.attributes;
        if !(1..=max_workgroup_size).contains(&items)
            || fixed.saturating_add(shared_bytes) > self.gpu.properties.max_shared_bytes
        {
            return Ok(0);
        }
        self.gpu.enter()?;
        // SAFETY: the function's module is static, or held by `self`.
        unsafe { self.gpu.backend.occupancy(self.raw, items, shared_bytes) }
    }

    /// The workgroup size that keeps the most work-items resident, and its occupancy. Of equally good
    /// sizes it takes the nearest to 256.
    pub fn best_workgroup_size(&self, shared_bytes: u32) -> Result<(u32, u32)> {
        if let (0, Some(best)) = (shared_bytes, self.best.get()) {
            return Ok(*best);
        }
        let largest = self.attributes.max_workgroup_size;
        let sizes = match self.workgroup_size {
            Some(size) => vec![size.into_iter().fold(1, u32::saturating_mul)],
            None => [256, 512, 128, 1024, 64]
                .map(|size| largest.min(size))
                .to_vec(),
        };
        let mut best = (sizes[0], 0);
        for size in sizes {
            let workgroups = self.occupancy(size, shared_bytes)?;
            if size * workgroups > best.0 * best.1 {
                best = (size, workgroups);
            }
        }
        Ok(if shared_bytes == 0 {
            *self.best.get_or_init(|| best)
        } else {
            best
        })
    }
}

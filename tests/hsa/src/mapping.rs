//! Which of the process's memory a GPU can reach.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use rockernel_emulator::Gpu;

use crate::abi::{fatal, lock};

/// HIP pins ranges that overlap, and the emulator's mappings may not. So a range is mapped as
/// pieces, and a piece stays until the last range that touches it is gone.
pub struct AddressSpace {
    gpu: Gpu,
    pieces: Mutex<BTreeMap<u64, Arc<Range<u64>>>>,
}

/// Keeps a range within a GPU's reach.
pub struct Mapping {
    space: &'static AddressSpace,
    pieces: Vec<Arc<Range<u64>>>,
}

impl AddressSpace {
    pub fn new(gpu: Gpu) -> Self {
        Self {
            gpu,
            pieces: Mutex::default(),
        }
    }

    /// Without `has_atomics`, a read-modify-write in the range is a fault.
    ///
    /// # Safety
    ///
    /// The range must be valid for reads and writes for as long as the GPU is told to use it.
    pub unsafe fn map(&'static self, range: Range<u64>, has_atomics: bool) -> Mapping {
        let map = match has_atomics {
            true => Gpu::map_host,
            false => Gpu::map_host_without_atomics,
        };
        let (mut all, mut pieces, mut start) = (lock(&self.pieces), Vec::new(), range.start);
        while start < range.end {
            let below = all
                .range(..=start)
                .next_back()
                .map(|(_, piece)| Arc::clone(piece));
            let piece = below
                .filter(|piece| piece.contains(&start))
                .unwrap_or_else(|| {
                    let end = all
                        .range(start..range.end)
                        .next()
                        .map_or(range.end, |(&next, _)| next);
                    // SAFETY: the piece lies in the range, for which the caller answers.
                    unsafe { map(&self.gpu, start as *mut u8, (end - start) as usize) }
                        .unwrap_or_else(|error| fatal(error));
                    Arc::clone(all.entry(start).or_insert(Arc::new(start..end)))
                });
            start = piece.end;
            pieces.push(piece);
        }
        Mapping {
            space: self,
            pieces,
        }
    }

    /// Ends the process unless the GPU reaches all of a range.
    pub fn check(&self, mut address: u64, bytes: u64) {
        let end = address.saturating_add(bytes);
        while address < end {
            let piece = self.gpu.check_range(address, 1);
            address = piece.unwrap_or_else(|error| memory_fault(error)).end;
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let mut all = lock(&self.space.pieces);
        for piece in self.pieces.drain(..) {
            // One count is the address space's, and one is this.
            if Arc::strong_count(&piece) == 2 {
                all.remove(&piece.start);
                self.space
                    .gpu
                    .unmap_host(piece.start)
                    .unwrap_or_else(|error| fatal(error));
            }
        }
    }
}

/// What ROCR does when a GPU touches a page that it was not given.
pub fn memory_fault(error: rockernel_emulator::Error) -> ! {
    fatal(format_args!("Memory access fault by GPU: {error}"))
}

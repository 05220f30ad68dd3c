//! Moves the over-aligned statics of an image that has just been loaded to where its kernels look for them.

use std::ops::Range;

use rockernel_code_object::Placement;

use crate::Result;
use crate::runtime::Gpu;

/// Carries out the [`Placement`]s at these addresses. No kernel of their image may have run yet.
pub(super) fn apply(gpu: &Gpu, table: Range<u64>) -> Result<()> {
    let mut rows = vec![0; (table.end - table.start) as usize];
    gpu.read_now(table.start, &mut rows)?;
    for row in Placement::rows(&rows).filter(|row| row.shift() != 0) {
        if row.pointer != 0 {
            let mut pointer = [0; 8];
            gpu.read_now(row.pointer, &mut pointer)?;
            let moved = u64::from_le_bytes(pointer).wrapping_add(row.shift());
            gpu.write_now(row.pointer, &moved.to_le_bytes())?;
        } else if row.bytes != 0 {
            let mut value = vec![0; row.bytes as usize];
            gpu.read_now(row.variable, &mut value)?;
            gpu.write_now(row.variable + row.shift(), &value)?;
        }
    }
    Ok(())
}

//! Values that ask for more alignment than a loader or a driver gives, in every kind of memory.
//!
//! Each kernel reports a value's address modulo its alignment, and what it reads there.

use core::hint::black_box;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rockernel::prelude::*;

#[derive(Bits, Clone, Copy, Debug, PartialEq)]
#[repr(C, align(1024))]
pub struct Page(pub [u32; 256]);

impl Page {
    /// Consecutive numbers, so that a page which has moved by any distance reads differently.
    pub const fn counting_from(first: u32) -> Self {
        let mut words = [0; 256];
        let mut index = 0;
        while index < words.len() {
            words[index] = first + index as u32;
            index += 1;
        }
        Self(words)
    }
}

#[repr(align(512))]
struct Align512<T>(T);

#[repr(align(8192))]
struct Align8192<T>(T);

fn misalignment<T: ?Sized>(value: &T) -> u32 {
    (black_box(core::ptr::from_ref(value)).addr() % align_of_val(value)) as u32
}

fn inspect(page: &Page, index: usize) -> [u32; 2] {
    [misalignment(page), page.0[index]]
}

trait Words: Sync {
    fn word(&self, index: usize) -> u32;
}

impl Words for Page {
    fn word(&self, index: usize) -> u32 {
        self.0[index]
    }
}

static TABLE: Page = Page::counting_from(1000);
static HUGE: Align8192<Page> = Align8192(Page::counting_from(2000));
static REFERENCES: [&Page; 2] = [&HUGE.0, &Page::counting_from(3000)];
static OBJECT: &dyn Words = &Page::counting_from(4000);
/// An over-aligned static that points into the middle of another.
static INNER: Align512<&[u32]> = Align512(TABLE.0.split_at(100).1);
static NOTHING: Align8192<()> = Align8192(());

#[kernel]
pub fn constants(index: usize, out: Scatter<[u32; 2]>) {
    out.set(0, inspect(&TABLE, index));
    out.set(1, [misalignment(&HUGE), HUGE.0.0[index]]);
    out.set(2, inspect(black_box(&REFERENCES)[0], index));
    out.set(3, inspect(black_box(&REFERENCES)[1], index));
    let object = *black_box(&OBJECT);
    out.set(4, [misalignment(object), object.word(index)]);
    out.set(5, [misalignment(&INNER), black_box(&INNER).0[index]]);
    out.set(6, inspect(&const { Page::counting_from(5000) }, index));
    let is_one_static = core::ptr::eq(black_box(&REFERENCES)[0], &HUGE.0);
    out.set(7, [misalignment(&NOTHING), is_one_static.into()]);
}

#[global]
pub static SETTINGS: Global<Page> = Global::new(Page::counting_from(6000));

static COUNTER: Align8192<AtomicU32> = Align8192(AtomicU32::new(7000));

/// Adds one to a word of `SETTINGS`, and to a counter that only kernels reach.
#[kernel]
pub fn variables(index: usize, out: Scatter<[u32; 2]>) {
    let mut page = SETTINGS.get();
    let cell: &Global<Page> = &SETTINGS;
    out.set(0, [misalignment(cell), page.0[index]]);
    page.0[index] += 1;
    SETTINGS.set(page);
    out.set(1, [misalignment(&COUNTER), COUNTER.0.fetch_add(1, Relaxed)]);
}

#[inline(never)]
fn inspect_a_local(first: u32, index: usize) -> [u32; 2] {
    inspect(black_box(&Page::counting_from(first)), index)
}

#[kernel(workgroup_size = 1)]
pub fn locals_and_parameters(index: usize, value: Page, buffer: &[Page], out: Scatter<[u32; 2]>) {
    out.set(0, inspect(&value, index));
    out.set(1, inspect(&buffer[1], index));
    out.set(2, inspect_a_local(index as u32, index));
}

#[derive(Bits, Clone, Copy, Debug)]
#[repr(C, align(4096))]
pub struct Block(pub [u32; 1024]);

#[kernel(workgroup_size = 1)]
pub fn in_lds(
    out: Scatter<usize>,
    #[shared] byte: Shared<u8, 1>,
    #[shared] block: Shared<Block, 1>,
    #[shared] pages: SharedSlice<Page>,
) {
    black_box(byte.as_ptr());
    out.set(0, black_box(block.as_ptr()).addr() % align_of::<Block>());
    out.set(1, black_box(pages.as_ptr()).addr() % align_of::<Page>());
}

//! The pinned memory in which a device's kernels describe their panics.

use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};

use rockernel_device::services::wire::{Context, MAILBOXES, Mailbox};

use super::outcomes::Panicked;
use super::text;
use super::words::PinnedWords;
use crate::runtime::{Gpu, PerGpu, Resource};
use crate::{MemoryKind, Panic, Result};

const WORDS: usize = size_of::<Mailbox>() / 4;
const RELEASED: usize = offset_of!(Mailbox, released);

/// The mailboxes that all streams of a device share. They last as long as the process.
#[derive(Debug)]
pub(super) struct Mailboxes {
    words: PinnedWords,
    /// A new [`Context`] that points at them, and then the counts of their claims.
    device: Arc<Resource>,
}

impl Mailboxes {
    pub fn of(gpu: &'static Gpu) -> Result<&'static Self> {
        static ALL: PerGpu<Mailboxes> = PerGpu::new();
        match ALL.get(gpu) {
            Some(mailboxes) => Ok(mailboxes),
            None => Ok(ALL.insert(gpu, Self::new(gpu)?)),
        }
    }

    fn new(gpu: &'static Gpu) -> Result<Self> {
        let words = PinnedWords::zeros(gpu, MAILBOXES * size_of::<Mailbox>())?;
        let mut bytes = vec![0; size_of::<Context>() + MAILBOXES * size_of::<u32>()];
        let device = gpu.allocate_idle(MemoryKind::Device, bytes.len())?;
        let claims = device.block.device + size_of::<Context>() as u64;
        bytes[offset_of!(Context, mailboxes)..][..8]
            .copy_from_slice(&words.address().to_le_bytes());
        bytes[offset_of!(Context, claims)..][..8].copy_from_slice(&claims.to_le_bytes());
        bytes[offset_of!(Context, mailbox_count)..][..4]
            .copy_from_slice(&(MAILBOXES as u32).to_le_bytes());
        gpu.write_now(device.block.device, &bytes)?;
        Ok(Self { words, device })
    }

    /// The device address of what each context starts as a copy of.
    pub fn new_context(&self) -> u64 {
        self.device.block.device
    }

    /// The panic of a launch of `kernel`.
    pub fn read(&self, panicked: Panicked, kernel: &str) -> Panic {
        let Some(start) = start(panicked) else {
            return undescribed(kernel);
        };
        let words: [u32; WORDS] =
            std::array::from_fn(|at| self.words.word(start + 4 * at).load(Relaxed));
        // SAFETY: any bytes are a mailbox.
        describe(kernel, &unsafe {
            std::mem::transmute::<[u32; WORDS], Mailbox>(words)
        })
    }

    /// Empties the mailbox of a launch that has ended, and lets another claim it.
    pub fn release(&self, panicked: Panicked) {
        let Some(start) = start(panicked) else {
            return;
        };
        for offset in (0..size_of::<Mailbox>()).step_by(4) {
            if offset != RELEASED {
                self.words.word(start + offset).store(0, Relaxed);
            }
        }
        self.words.word(start + RELEASED).fetch_add(1, Release);
    }
}

/// The offset of a launch's mailbox. Only a wild write of unsafe code can name one that does not exist.
fn start(panicked: Panicked) -> Option<usize> {
    let index = panicked.mailbox.filter(|&index| index < MAILBOXES)?;
    Some(index * size_of::<Mailbox>())
}

fn undescribed(kernel: &str) -> Panic {
    Panic {
        kernel: kernel.into(),
        message: format!(
            "its message and place are lost, since the device was holding those of {MAILBOXES} \
             other panics; wait for results more often"
        ),
        file: String::new(),
        line: 0,
        column: 0,
        workgroup: [0; 3],
        workitem: [0; 3],
    }
}

fn describe(kernel: &str, mailbox: &Mailbox) -> Panic {
    let site = &mailbox.site;
    let (file, message) = text::render_site(&site.text, &mailbox.values);
    let index = mailbox.workitem;
    let [width, height] = mailbox.block.map(|size| size.max(1));
    Panic {
        kernel: kernel.into(),
        message,
        file,
        line: site.line,
        column: site.column,
        workgroup: mailbox.workgroup,
        workitem: [
            index % width,
            index / width % height,
            index / width / height,
        ],
    }
}

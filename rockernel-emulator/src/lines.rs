//! From an instruction's address to the source line that its author would look at.
//!
//! Code objects without DWARF, or with DWARF that does not parse, run all the same and have no lines.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use addr2line::Context;
use gimli::{Dwarf, EndianArcSlice, LittleEndian};
use rockernel_code_object::{Annotation, Author, CodeObject, GENERATED_FILE};

use crate::lock;

type Reader = EndianArcSlice<LittleEndian>;

/// How many bytes back an instruction without a line looks for one.
const NEARBY: u64 = 256;

/// The files of the device library in which only a panic leads to an atomic write.
const PANIC_FILES: [&str; 2] = ["src/panic.rs", "waiting.rs"];

/// A code object's line tables. Addresses are the code object's own.
#[derive(Default)]
pub(crate) struct Lines {
    dwarf: Option<Arc<Dwarf<Reader>>>,
    context: OnceLock<Option<Mutex<Context<Reader>>>>,
    code: Range<u64>,
    /// The [`Site`] of each word of the code, or zero until it is asked for.
    sites: OnceLock<Box<[AtomicU32]>>,
}

impl fmt::Debug for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lines").finish_non_exhaustive()
    }
}

/// What the line tables say of an instruction, in a word. The low half is its column.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site(u32);

impl Site {
    const KNOWN: u32 = 1 << 16;
    /// It is, or was inlined into, the user's code.
    const USER: u32 = 1 << 17;
    const PANIC: u32 = 1 << 18;

    #[inline]
    pub fn annotation(self) -> Option<Annotation> {
        Annotation::from_column(self.0 & 0xffff)
    }

    /// Whether it is from one of the [`PANIC_FILES`].
    pub fn is_panic(self) -> bool {
        self.0 & Self::PANIC != 0
    }
}

/// One level of inlining.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub file: String,
    /// Zero if the compiler made the instruction from no one line.
    pub line: u32,
    column: u32,
    /// Whether the function is the one that `#[kernel]` writes around the user's.
    generated: bool,
}

impl Frame {
    fn is_in_device_library(&self) -> bool {
        Author::is_device_library(&self.file)
    }

    fn author(&self) -> Author {
        Author::of(&self.file)
    }
}

/// Of `frames`, those of the most interesting author.
fn of_interest(mut frames: Vec<Frame>) -> Vec<Frame> {
    let author = frames.iter().map(Frame::author).min();
    frames.retain(|frame| Some(frame.author()) == author);
    frames
}

impl Lines {
    /// Copies the tables of a code object whose instructions lie in `code`. Parsing waits.
    pub fn new(object: &CodeObject<'_>, code: Range<u64>) -> Self {
        let section = |id: gimli::SectionId| {
            let bytes = object.section(id.name()).unwrap_or_default();
            Ok::<_, ()>(Reader::new(bytes.into(), LittleEndian))
        };
        let dwarf = object.section(".debug_line").map(|_| Dwarf::load(section));
        Self {
            dwarf: dwarf.and_then(Result::ok).map(Arc::new),
            code,
            ..Self::default()
        }
    }

    /// An instruction's place, then each call through which it was inlined.
    fn frames(&self, pc: u64) -> Vec<Frame> {
        let parse = || Context::from_arc_dwarf(self.dwarf.clone()?).ok();
        let Some(context) = self.context.get_or_init(|| parse().map(Mutex::new)) else {
            return Vec::new();
        };
        let context = lock(context);
        let Ok(mut found) = context.find_frames(pc).skip_all_loads() else {
            return Vec::new();
        };
        let frames = std::iter::from_fn(|| found.next().ok()?).filter_map(|frame| {
            let location = frame.location?;
            let name = frame.function.as_ref().and_then(|f| f.raw_name().ok());
            Some(Frame {
                file: location.file?.to_owned(),
                line: location.line.unwrap_or(0),
                column: location.column.unwrap_or(0),
                generated: name.is_some_and(|name| name.contains("__rockernel_entry")),
            })
        });
        frames.collect()
    }

    /// Whether the tables show that rockernel's build wrote the kernel whose entry point is `pc`.
    pub fn is_rockernel_entry(&self, pc: u64) -> bool {
        let frames = self.frames(pc);
        frames
            .iter()
            .any(|frame| frame.file.ends_with(GENERATED_FILE))
    }

    #[inline]
    pub fn site(&self, pc: u64) -> Site {
        let word = (pc.wrapping_sub(self.code.start) / 4) as usize;
        let cell = self.sites.get().and_then(|sites| sites.get(word));
        match cell.map_or(0, |cell| cell.load(Relaxed)) {
            0 if self.dwarf.is_some() => self.find_site(pc, word),
            known => Site(known),
        }
    }

    #[cold]
    fn find_site(&self, pc: u64, word: usize) -> Site {
        let frames = self.frames(pc);
        let column = frames.first().map_or(0, |frame| frame.column);
        let is_users = frames.iter().any(|frame| frame.author() == Author::User);
        let mut library = frames
            .iter()
            .take_while(|f| f.author() == Author::Toolchain);
        let is_panic = library.any(|frame| {
            let is_file = |file: &&str| frame.file.ends_with(file);
            frame.is_in_device_library() && PANIC_FILES.iter().any(is_file)
        });
        let site = Site::KNOWN
            | u32::from(u16::try_from(column).unwrap_or(0))
            | if is_users { Site::USER } else { 0 }
            | if is_panic { Site::PANIC } else { 0 };
        let table = || self.code.clone().step_by(4).map(|_| 0.into()).collect();
        if let Some(cell) = self.sites.get_or_init(table).get(word) {
            cell.store(site, Relaxed);
        }
        Site(site)
    }

    /// The instruction that stands for the one at `pc`: itself, or in a library's function, the
    /// user's call of that. `calls` are outermost first.
    #[inline]
    pub fn blame(&self, pc: u64, calls: &[u64]) -> u64 {
        let is_users = |pc: &u64| self.site(*pc).0 & Site::USER != 0;
        if calls.is_empty() || is_users(&pc) {
            return pc;
        }
        calls.iter().copied().rfind(is_users).unwrap_or(pc)
    }

    /// The user's line for an instruction, or failing that for the nearest before it, and then the
    /// user's calls through which it was inlined. Also whether the line is its own.
    fn user_frames(&self, pc: u64) -> (Vec<Frame>, bool) {
        let moved = self.site(pc).annotation() == Some(Annotation::Moved);
        let at = |at: u64| {
            let frames = of_interest(self.frames(at));
            let first = frames.first()?;
            let is_lined = first.line != 0 && !first.file.ends_with(GENERATED_FILE);
            is_lined.then_some((frames, at == pc && !moved))
        };
        // The build inlines some library code at no place in the user's.
        let nearby = (pc.saturating_sub(NEARBY)..=pc).rev().step_by(4);
        let mut found = nearby.filter_map(at);
        let users = found.find(|(frames, _)| frames[0].author() != Author::Toolchain);
        users.or_else(|| at(pc)).unwrap_or_default()
    }

    /// The user's line for an instruction.
    pub fn line(&self, pc: u64) -> Option<Frame> {
        self.user_frames(pc).0.into_iter().next()
    }

    /// Such as "at src/lib.rs:12, called from src/lib.rs:40".
    pub fn describe(&self, pc: u64, calls: &[u64]) -> Option<String> {
        let blamed = self.blame(pc, calls);
        let outer = calls.iter().position(|&call| call == blamed && call != pc);
        let (frames, exact) = self.user_frames(blamed);
        let mut frames = frames.into_iter();
        let Frame { file, line, .. } = frames.next()?;
        let mut text = format!("{} {file}:{line}", if exact { "at" } else { "near" });
        let outer = calls[..outer.unwrap_or(calls.len())].iter().rev();
        let callers = frames.chain(outer.flat_map(|&call| self.frames(call)));
        let is_shown =
            |frame: &Frame| frame.author() == Author::User && frame.line != 0 && !frame.generated;
        // Recursion could make the list as long as the stack.
        for Frame { file, line, .. } in callers.filter(is_shown).take(4) {
            text += &format!(", called from {file}:{line}");
        }
        Some(text)
    }
}

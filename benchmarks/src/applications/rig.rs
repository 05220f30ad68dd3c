//! What a case works with: seeded data, and a launch of both sides whose answers are compared.

use anyhow::Result;
use rockernel::{Bits, Buffer, Device, DeviceKind};

use super::answers;
pub use super::answers::Holds;
use crate::random::Random;
use crate::reference::{Reference, Word};
use crate::suite::{Measure, Side};

/// One Rust kernel, with its data and its launch.
pub struct Case {
    pub name: &'static str,
    /// The name of the C++ kernel.
    twin: &'static str,
    run: fn(&mut Rig<'_>) -> Result<()>,
}

impl Case {
    pub const fn with_twin(
        name: &'static str,
        twin: &'static str,
        run: fn(&mut Rig<'_>) -> Result<()>,
    ) -> Self {
        Self { name, twin, run }
    }

    /// Checks that both sides agree, and then measures them.
    pub fn run(&self, gpu: &Device, reference: &Reference, measure: Measure<'_>) -> Result<()> {
        (self.run)(&mut Rig {
            gpu,
            case: self,
            reference,
            random: Random(1),
            measure,
        })
    }
}

/// The cases of some functions, each named as its twin is.
macro_rules! cases {
    ($($name:ident),* $(,)?) => {
        &[$(Case::with_twin(stringify!($name), stringify!($name), $name)),*]
    };
}
pub(crate) use cases;

pub struct Rig<'a> {
    pub gpu: &'a Device,
    case: &'a Case,
    reference: &'a Reference,
    random: Random,
    measure: Measure<'a>,
}

/// What a kernel writes. It is one buffer of words, which a launch casts and splits.
pub struct Output {
    initial: Vec<u32>,
    holds: Holds,
}

impl Output {
    /// So many words, whose bits are all set before a launch.
    pub fn new(words: usize, holds: Holds) -> Self {
        Self::starting_as(vec![u32::MAX; words], holds)
    }

    /// For a kernel that also reads its output. Timed launches each start from what the one before has left.
    pub fn starting_as(initial: Vec<u32>, holds: Holds) -> Self {
        Self { initial, holds }
    }
}

impl Rig<'_> {
    /// The size for the emulator, or the one that fills a GPU.
    pub fn pick<T>(&self, small: T, full: T) -> T {
        match self.gpu.properties().kind {
            DeviceKind::Emulator => small,
            _ => full,
        }
    }

    pub fn word(&mut self) -> u32 {
        self.random.word()
    }

    pub fn below(&mut self, end: usize) -> u32 {
        ((u64::from(self.word()) * end as u64) >> 32) as u32
    }

    pub fn float(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.word() >> 8) as f32 / (1 << 24) as f32
    }

    /// A buffer of what `element` gives for each index.
    pub fn make<T: Bits>(
        &mut self,
        len: usize,
        mut element: impl FnMut(&mut Self, usize) -> T,
    ) -> Result<Buffer<T>> {
        let host = Vec::from_iter((0..len).map(|index| element(self, index)));
        Ok(self.gpu.upload(&host)?)
    }

    pub fn floats(&mut self, len: usize, low: f32, high: f32) -> Result<Buffer<f32>> {
        self.make(len, |rig, _| rig.float(low, high))
    }

    pub fn words(&mut self, len: usize) -> Result<Buffer<u32>> {
        self.make(len, |rig, _| rig.word())
    }

    /// Runs both sides on the same buffers.
    ///
    /// # Safety
    ///
    /// The C++ kernel must be sound on this grid and block, and on the arguments that `cpp` gives.
    pub unsafe fn compare(
        &mut self,
        [grid, block]: [[u32; 3]; 2],
        output: Output,
        cpp: &dyn Fn(&Buffer<u32>) -> Vec<Word>,
        rust: &dyn Fn(&mut Buffer<u32>) -> Result<()>,
    ) -> Result<()> {
        let twin = self.reference.kernel(self.case.twin)?;
        let start = |side, buffer: &mut Buffer<u32>| match side {
            Side::Rust => rust(buffer),
            // SAFETY: the caller's word, and this function waits before any buffer is dropped.
            Side::Cpp => unsafe { twin.launch(grid, block, &cpp(buffer)) },
        };
        let mut buffer = self.gpu.alloc(output.initial.len())?;
        let outcome = (|| {
            let mut answers = Vec::new();
            for side in [Side::Cpp, Side::Rust] {
                buffer.copy_from_slice(&output.initial)?;
                self.gpu.synchronize()?;
                start(side, &mut buffer)?;
                self.gpu.synchronize()?;
                answers.push(buffer.to_vec()?);
            }
            answers::check(&output.initial, &answers[0], &answers[1], output.holds)?;
            let is_counted = self.pick(true, false);
            (self.measure)(self.case.name, &mut |side| {
                if is_counted {
                    buffer.copy_from_slice(&output.initial)?;
                    self.gpu.synchronize()?;
                }
                start(side, &mut buffer)
            })
        })();
        self.gpu.synchronize()?;
        outcome
    }
}

/// An argument of a twin. Its sizes are `int`s.
pub trait AsWord {
    fn word(&self) -> Word;
}

impl<T: Bits> AsWord for Buffer<T> {
    fn word(&self) -> Word {
        self.into()
    }
}

macro_rules! as_word {
    ($($ty:ty => |$value:ident| $word:expr;)*) => {$(
        impl AsWord for $ty {
            fn word(&self) -> Word {
                let $value = *self;
                $word
            }
        }
    )*};
}

as_word! {
    *const u32 => |pointer| Word::Pointer(pointer.cast());
    usize => |value| Word::Short(value as u32);
    u32 => |value| Word::Short(value);
    i32 => |value| Word::Short(value.cast_unsigned());
    u64 => |value| Word::Long(value);
    f32 => |value| value.into();
    f64 => |value| value.into();
}

/// Compares a kernel with its twin. It takes the rig, the kernel, its grid, its block and its [`Output`]. Then come the
/// twin's arguments, a statement that Rust's need if there is one, and Rust's arguments.
macro_rules! compare {
    (
        $rig:ident, $kernel:path, $grid:expr, $block:expr, $output:expr,
        |$out:ident| [$($word:expr),* $(,)?], $({ $first:stmt })? ($($argument:tt)*) $(,)?
    ) => {{
        let grid: [usize; 3] = $grid;
        let grid = grid.map(|groups| groups as u32);
        let block: [u32; 3] = $block;
        let output = $output;
        let cpp = |$out: &rockernel::Buffer<u32>| vec![$($crate::applications::rig::AsWord::word(&$word)),*];
        let rust = |$out: &mut rockernel::Buffer<u32>| {
            $($first)?
            Ok(rockernel::launch!($kernel<<<grid, block>>>($($argument)*))?)
        };
        // SAFETY: each case sizes its buffers for both sides, and the Rust side would panic if it had not.
        unsafe { $rig.compare([grid, block], output, &cpp, &rust) }
    }};
}
pub(crate) use compare;

//! What a launch must satisfy for a kernel's fast entry to run it.
//!
//! The build writes each assumption of that entry as a few steps of interval arithmetic on the
//! argument block, such as "the last work-item's index is below this length". The host evaluates them
//! at each launch. `docs/bundle-format.md` defines the steps.

mod interval;
mod operation;
mod reason;
mod unmet;

pub use interval::Interval;
pub use operation::Operation;
pub use reason::{Printable, Purpose, Reason, SourceLine};
pub use unmet::{Comparison, Unmet};

/// One step, whose result is an [`Interval`]. Operands are the numbers of earlier steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize, serde::Serialize)]
pub enum Step {
    /// This number.
    Constant(u64),
    /// The unsigned integer of `bytes` bytes at `offset` in the argument block.
    Argument {
        /// From the start of the block.
        offset: u16,
        /// From 1 to 8.
        bytes: u8,
    },
    /// An operation on integers that wrap at `bits` bits.
    Apply {
        /// What it does.
        operation: Operation,
        /// From 1 to 64.
        bits: u8,
        /// Its left and right operands.
        operands: [u16; 2],
    },
    /// The conditions fail unless this step's result is exactly 1.
    Require(u16),
    /// The lanes in a wave. It is 32 to 64 until [`Conditions::with_wave_size`] has replaced it.
    WaveSize,
}

/// A well-formed list of steps. The empty one always holds.
///
/// ```
/// use rockernel_code_object::{Conditions, Operation, Step};
///
/// let below_ten = Conditions::new(vec![
///     Step::Argument { offset: 1, bytes: 1 },
///     Step::Constant(10),
///     Step::Apply { operation: Operation::Less, bits: 8, operands: [0, 1] },
///     Step::Require(2),
/// ])
/// .unwrap();
/// assert!(below_ten.hold(&[0, 9]));
/// assert!(!below_ten.hold(&[0, 10]));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(transparent)]
pub struct Conditions(Vec<Step>);

impl<'de> serde::Deserialize<'de> for Conditions {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(Vec::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("the steps of the conditions are malformed"))
    }
}

impl Conditions {
    /// The most steps, which bounds what a launch pays for them.
    pub const MAX_STEPS: usize = 2048;

    /// `None` if there are too many steps, or one has a bad width or uses a step that is not before it.
    pub fn new(steps: Vec<Step>) -> Option<Self> {
        let is_valid = |(index, step): (usize, &Step)| match *step {
            Step::Constant(_) | Step::WaveSize => true,
            Step::Argument { bytes, .. } => (1..=8).contains(&bytes),
            Step::Apply { bits, operands, .. } => {
                (1..=64).contains(&bits) && usize::from(operands[0].max(operands[1])) < index
            }
            Step::Require(operand) => usize::from(operand) < index,
        };
        (steps.len() <= Self::MAX_STEPS && steps.iter().enumerate().all(is_valid))
            .then_some(Self(steps))
    }

    /// The steps, in order.
    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// The same conditions, for a device whose waves have so many lanes.
    pub fn with_wave_size(&self, lanes: u32) -> Self {
        let resolve = |&step| match step {
            Step::WaveSize => Step::Constant(lanes.into()),
            step => step,
        };
        Self(self.0.iter().map(resolve).collect())
    }

    /// Whether a launch with this argument block meets them. One that is too short does not.
    pub fn hold(&self, block: &[u8]) -> bool {
        // Most kernels need few steps, and a launch should neither allocate nor clear much memory.
        const FEW: usize = 64;
        if self.0.len() <= FEW {
            self.evaluate(block, &mut [Interval::default(); FEW])
                .is_ok()
        } else {
            self.evaluate(block, &mut vec![Interval::default(); self.0.len()])
                .is_ok()
        }
    }

    /// The error is the number of the step that fails.
    fn evaluate(&self, block: &[u8], results: &mut [Interval]) -> Result<(), usize> {
        for (index, step) in self.0.iter().enumerate() {
            results[index] = match *step {
                Step::Constant(value) => Interval::point(value),
                Step::WaveSize => Step::WAVE_SIZES,
                Step::Argument { offset, bytes } => {
                    let start = usize::from(offset);
                    let Some(bytes) = block.get(start..start + usize::from(bytes)) else {
                        return Err(index);
                    };
                    let join = |high: u64, &low: &u8| high << 8 | u64::from(low);
                    Interval::point(bytes.iter().rfold(0, join))
                }
                Step::Apply {
                    operation,
                    bits,
                    operands: [left, right],
                } => operation.apply(
                    bits,
                    results[usize::from(left)],
                    results[usize::from(right)],
                ),
                Step::Require(operand) if results[usize::from(operand)] == Interval::point(1) => {
                    continue;
                }
                Step::Require(_) => return Err(index),
            };
        }
        Ok(())
    }
}

impl Step {
    /// What holds the wave size of every GPU.
    pub const WAVE_SIZES: Interval = Interval { low: 32, high: 64 };

    /// Its kind and width as one word, and the rest as another.
    pub(crate) fn encode(self) -> (u32, u64) {
        let head = |kind: u8, width: u8| u32::from(kind) | u32::from(width) << 8;
        match self {
            Self::Constant(value) => (0, value),
            Self::Argument { offset, bytes } => (head(1, bytes), offset.into()),
            Self::Require(operand) => (2, operand.into()),
            Self::WaveSize => (u8::MAX.into(), 0),
            Self::Apply {
                operation,
                bits,
                operands: [left, right],
            } => (
                head(3 + operation as u8, bits),
                u64::from(left) | u64::from(right) << 16,
            ),
        }
    }

    /// `None` for a step that this release does not know.
    pub(crate) fn decode(head: u32, rest: u64) -> Option<Self> {
        let (width, first) = ((head >> 8) as u8, rest as u16);
        let step = match head as u8 {
            0 => Self::Constant(rest),
            1 => Self::Argument {
                offset: first,
                bytes: width,
            },
            2 => Self::Require(first),
            u8::MAX => Self::WaveSize,
            kind => Self::Apply {
                operation: *Operation::ALL.get(usize::from(kind - 3))?,
                bits: width,
                operands: [first, (rest >> 16) as u16],
            },
        };
        (step.encode() == (head, rest)).then_some(step)
    }
}

//! Element-wise work beside a copy, and reduce, scan and sort beside CUB.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};

use anyhow::{Result, ensure};
use expression_kernels::axpy;
use rockernel::{Buffer, Stream};
use rockernel_algorithms::{self as algorithms, ArrayView, ArrayViewMut, Max, Sum};

use super::{Peer, Rig, Side};
use crate::bare::check;
use crate::random::Random;

/// `(in, out, len, scratch, scratch bytes, stream)`.
type Function =
    unsafe extern "C" fn(*const u32, *const u32, c_int, *const u32, usize, *mut c_void) -> c_int;

pub fn run(rig: &mut Rig) -> Result<()> {
    let needs_cub = ["reduce", "scan", "sort"]
        .iter()
        .any(|group| rig.wants(group));
    let cub = if needs_cub {
        rig.peer("cub", include_str!("cub.cu"), &[])?
    } else {
        None
    };
    let full = 1usize << rig.options.log_len;
    for len in [full, full / 100 / 8 * 8] {
        let mut random = Random(1);
        let words = random.words(len);
        let floats = Vec::from_iter(
            words
                .iter()
                .map(|&word| (word >> 8) as f32 / (1 << 24) as f32),
        );
        let work = Work {
            stream: rig.stream.clone(),
            len,
            size: len.to_string(),
            words: rig.gpu.upload(&words)?,
            floats: rig.gpu.upload(&floats)?,
            output: RefCell::new(rig.gpu.zeros(len)?),
            scratch: rig.gpu.zeros(len + (1 << 20))?,
            cub: cub.as_ref(),
        };
        let groups = [
            ("elementwise", Work::elementwise as fn(&_, &mut Rig) -> _),
            ("reduce", Work::reduce),
            ("scan", Work::scan),
            ("sort", Work::sort),
            ("moves", Work::moves),
        ];
        for (name, group) in groups {
            if rig.wants(name) {
                group(&work, rig)?;
            }
        }
    }
    Ok(())
}

struct Work<'a> {
    stream: Stream,
    len: usize,
    size: String,
    words: Buffer<u32>,
    floats: Buffer<f32>,
    output: RefCell<Buffer<u32>>,
    scratch: Buffer<u32>,
    cub: Option<&'a Peer>,
}

impl Work<'_> {
    /// CUB's function of that name, from `input` to the output.
    fn cub(&self, name: &str, input: *const u32) -> Result<Option<impl FnMut() -> Result<()>>> {
        // SAFETY: all functions of `cub.cu` have this type.
        let function = self
            .cub
            .map(|cub| unsafe { cub.function::<Function>(name) })
            .transpose()?;
        let (output, scratch) = (self.output.borrow().as_ptr(), &self.scratch);
        Ok(function.map(|function| {
            move || {
                let (len, bytes) = (self.len as c_int, 4 * scratch.len());
                // SAFETY: the buffers have these sizes, and all work on them is on this one stream.
                check(unsafe {
                    function(
                        input,
                        output,
                        len,
                        scratch.as_ptr(),
                        bytes,
                        self.stream.as_raw(),
                    )
                })
            }
        }))
    }

    /// Times work that reads and writes `words` words for each element, beside a copy of as many bytes.
    fn beside_copy(&self, rig: &mut Rig, work: &str, words: usize, ours: Side<'_>) -> Result<()> {
        let from = self.stream.alloc::<u32>(self.len * words / 2)?;
        let mut to = self.stream.alloc(from.len())?;
        let copy = &mut || Ok(self.stream.copy(&mut to, &from)?);
        rig.compare(
            [work, &self.size],
            self.gigabytes(words),
            ours,
            Some(("copy", copy)),
        )
    }

    fn gigabytes(&self, words: usize) -> (f64, &'static str) {
        ((4 * words * self.len) as f64 / 1e9, "GB/s")
    }

    /// The elements as a matrix that is nearly square.
    fn shape(&self) -> [usize; 2] {
        let columns = (1..=self.len.isqrt()).rfind(|&side| self.len.is_multiple_of(side));
        columns.map_or([self.len, 1], |columns| [self.len / columns, columns])
    }

    fn elementwise(&self, rig: &mut Rig) -> Result<()> {
        let (on, x, shape) = (&self.stream, &self.floats, self.shape());
        let (y, mut output) = (axpy(0.5, x, 1.0).eval(on)?, on.alloc(self.len)?);
        self.beside_copy(rig, "2x + 1, f32", 2, &mut || {
            Ok(axpy(2.0, x, 1.0).store(on, &mut output)?)
        })?;
        self.beside_copy(rig, "2x + y, f32", 3, &mut || {
            Ok(axpy(2.0, x, &y).store(on, &mut output)?)
        })?;
        let (matrix, row) = (ArrayView::new(x, &shape)?, y.slice_axis(0, ..shape[1])?);
        let mut output = ArrayViewMut::new(&mut output, &shape)?;
        let broadcast = &mut || Ok(axpy(2.0, &matrix, &row).store(on, &mut output)?);
        self.beside_copy(rig, "2 matrix + row, f32", 2, broadcast)?;
        let (x, y) = (x.to_vec()?, row.to_vec()?);
        let expected = x
            .iter()
            .zip(y.iter().cycle())
            .map(|(x, y)| x.mul_add(2.0, *y));
        ensure!(expected.eq(output.to_vec()?), "the expression is wrong");
        Ok(())
    }

    fn reduce(&self, rig: &mut Rig) -> Result<()> {
        let (on, x, rate) = (&self.stream, &self.floats, self.gigabytes(1));
        let matrix = ArrayView::new(x, &self.shape())?;
        let mut cub = self.cub("sum", x.as_ptr().cast())?;
        let sum = &mut || Ok(algorithms::reduce_axis(on, x, 0, Sum).map(drop)?);
        rig.compare(["sum, f32", &self.size], rate, sum, named(&mut cub))?;
        if cub.is_some() {
            let theirs = self.output.borrow().view(..1)?.cast::<f32>()?.to_vec()?[0];
            ensure!(
                (algorithms::sum(on, x)? / theirs - 1.0).abs() < 1e-5,
                "the sums differ"
            );
        }
        let others: [(&str, Side<'_>); 4] = [
            ("max, f32", &mut || {
                Ok(algorithms::reduce_axis(on, x, 0, Max).map(drop)?)
            }),
            ("argmax, f32", &mut || {
                Ok(algorithms::argmax_axis(on, x, 0).map(drop)?)
            }),
            ("sums of rows, f32", &mut || {
                Ok(algorithms::reduce_axis(on, &matrix, 1, Sum).map(drop)?)
            }),
            ("sums of columns, f32", &mut || {
                Ok(algorithms::reduce_axis(on, &matrix, 0, Sum).map(drop)?)
            }),
        ];
        others
            .into_iter()
            .try_for_each(|(work, ours)| rig.compare([work, &self.size], rate, ours, None))
    }

    /// Fails unless both sides leave the same words in the output.
    fn agree(&self, work: &str, reset: Side<'_>, sides: [Side<'_>; 2]) -> Result<()> {
        let [ours, theirs] = sides.map(|side| -> Result<_> {
            reset()?;
            side()?;
            Ok(self.output.borrow().to_vec()?)
        });
        ensure!(ours? == theirs?, "{work}: the results differ");
        Ok(())
    }

    fn scan(&self, rig: &mut Rig) -> Result<()> {
        let (on, work) = (&self.stream, "inclusive scan, u32");
        let ours = &mut || {
            Ok(algorithms::inclusive_scan(
                on,
                &self.words,
                Sum,
                &mut *self.output.borrow_mut(),
            )?)
        };
        let mut cub = self.cub("scan", self.words.as_ptr())?;
        if let Some(cub) = &mut cub {
            self.agree(
                work,
                &mut || Ok(self.output.borrow_mut().fill(0)?),
                [ours, cub],
            )?;
        }
        rig.compare([work, &self.size], self.gigabytes(2), ours, named(&mut cub))
    }

    fn sort(&self, rig: &mut Rig) -> Result<()> {
        let (on, other) = (&self.stream, self.stream.alloc::<u32>(self.len)?);
        let reset = &mut || Ok(on.copy(&mut *self.output.borrow_mut(), &self.words)?);
        let keys = &mut || Ok(algorithms::sort(on, &mut *self.output.borrow_mut())?);
        let pairs = &mut || {
            let mut output = self.output.borrow_mut();
            let (mut keys, mut values) = output.split_at_mut(self.len / 2)?;
            Ok(algorithms::sort_pairs(on, &mut keys, &mut values)?)
        };
        let sorts: [(_, _, _, Side<'_>); 2] = [
            ("sort, u32", "sort_keys", self.len, keys),
            ("sort pairs, u32", "sort_pairs", self.len / 2, pairs),
        ];
        for (work, function, len, ours) in sorts {
            let mut cub = self.cub(function, other.as_ptr())?;
            if let Some(cub) = &mut cub {
                self.agree(work, reset, [ours, cub])?;
            }
            let rate = (len as f64 / 1e9, "G keys/s");
            rig.compare_after(
                Some(reset),
                [work, &len.to_string()],
                rate,
                ours,
                named(&mut cub),
            )?;
        }
        Ok(())
    }

    fn moves(&self, rig: &mut Rig) -> Result<()> {
        let (on, words, output) = (&self.stream, &self.words, &mut *self.output.borrow_mut());
        let matrix = ArrayView::new(words, &self.shape())?;
        self.beside_copy(rig, "transpose, u32", 2, &mut || {
            Ok(algorithms::transpose(on, &matrix).map(drop)?)
        })?;
        self.beside_copy(rig, "reverse, u32", 2, &mut || {
            Ok(algorithms::reverse(on, output)?)
        })?;

        let mut counts = on.alloc(256)?;
        let histogram = &mut || Ok(algorithms::histogram(on, words, 0..=u32::MAX, &mut counts)?);
        rig.compare(
            ["histogram of 256, u32", &self.size],
            self.gigabytes(1),
            histogram,
            None,
        )?;

        let mut random = Random(2);
        let flags = rig.gpu.upload(&Vec::from_iter(
            (0..self.len).map(|_| random.word() as u8 & 1),
        ))?;
        let compact = &mut || Ok(algorithms::compact(on, words, &flags, output).map(drop)?);
        rig.compare(
            ["compact to half, u32", &self.size],
            (self.len as f64 * 7e-9, "GB/s"),
            compact,
            None,
        )
    }
}

fn named(cub: &mut Option<impl FnMut() -> Result<()>>) -> Option<(&'static str, Side<'_>)> {
    cub.as_mut().map(|cub| ("CUB", cub as Side<'_>))
}

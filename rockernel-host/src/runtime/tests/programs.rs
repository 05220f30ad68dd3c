//! Random programs on three threads, against a model of each byte's value and marks.
//!
//! A lock on each buffer does what the borrow checker does for a program. The model changes under it.

use std::collections::BTreeMap;
use std::ops::Range;

use shuttle::sync::Mutex;

use super::device::LEN;
use super::host::{Buffer, Host, Stream, WHOLE, kernel};
use super::log::{Name, log};
use super::outcomes::Ending;
use super::{below, explore, on_threads, one_of};

const STEPS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    /// A read of other bytes of its buffer has returned the failure. That clears it unless the command which
    /// brings it here was still to be reviewed.
    Possible,
    Certain,
}

type Marks = BTreeMap<Name, Mark>;

/// A buffer, and what it must hold.
struct Modelled {
    buffer: Buffer,
    values: [u8; LEN as usize],
    marks: [Marks; LEN as usize],
}

fn indices(part: &Range<u64>) -> Range<usize> {
    part.start as usize..part.end as usize
}

fn any_part() -> Range<u64> {
    part_of_len(1 + below(LEN as usize))
}

fn part_of_len(len: usize) -> Range<u64> {
    let start = below(LEN as usize - len + 1);
    start as u64..(start + len) as u64
}

fn union<'a>(all: impl IntoIterator<Item = &'a Marks>) -> Marks {
    let mut union = Marks::new();
    for (name, &mark) in all.into_iter().flatten() {
        let known = union.entry(name.clone()).or_insert(mark);
        *known = mark.max(*known);
    }
    union
}

impl Modelled {
    fn new(stream: &Stream) -> Self {
        Self {
            buffer: stream.alloc(),
            values: Default::default(),
            marks: Default::default(),
        }
    }

    fn fill(&mut self, stream: &Stream) {
        let part = any_part();
        let value = below(256) as u8;
        self.values[indices(&part)].fill(value);
        self.marks[indices(&part)].fill(Marks::new());
        stream.fill(self.buffer.view(part), value);
    }

    fn copy(&mut self, stream: &Stream, other: &Self) {
        let to = any_part();
        let from = part_of_len(indices(&to).len());
        self.values[indices(&to)].copy_from_slice(&other.values[indices(&from)]);
        self.marks[indices(&to)].fill(union(&other.marks[indices(&from)]));
        stream.copy(self.buffer.view(to), other.buffer.view(from));
    }

    fn launch(&mut self, stream: &Stream, other: &Self) {
        let to = any_part();
        let from = any_part();
        let ending = *one_of(&[Ending::Success, Ending::Panic, Ending::Panic, Ending::Fault]);
        let source = other.buffer.view(from.clone());
        let failure = stream.launch(self.buffer.view(to.clone()), Some(source), ending);
        kernel(
            &other.values[indices(&from)],
            &mut self.values[indices(&to)],
        );
        let read = self.marks[indices(&to)].iter();
        let mut marks = union(read.chain(&other.marks[indices(&from)]));
        marks.extend(failure.map(|name| (name, Mark::Certain)));
        self.marks[indices(&to)].fill(marks);
    }

    fn read(&mut self, stream: &Stream, part: Range<u64>) {
        let dismissed = log().dismissed.clone();
        let (values, outcome) = stream.read(self.buffer.view(part.clone()));
        assert_eq!(values, self.values[indices(&part)]);
        let marks = union(&self.marks[indices(&part)]);
        self.marks[indices(&part)].fill(Marks::new());
        let Err(name) = outcome else {
            for (name, mark) in marks {
                let may_be_cleared = mark == Mark::Possible || log().dismissing.contains(&name);
                assert!(may_be_cleared, "a read succeeds on what {name} has spoilt");
            }
            return;
        };
        assert!(
            marks.contains_key(&name) && !dismissed.contains(&name),
            "a read returns {name}, and its bytes have the marks {marks:?}"
        );
        for marks in &mut self.marks {
            if let Some(mark) = marks.get_mut(&name) {
                *mark = Mark::Possible;
            }
        }
    }
}

fn step(host: &Host, stream: &Stream, buffers: &[Mutex<Modelled>; 4]) {
    let first = below(buffers.len());
    let second = (first + 1 + below(buffers.len() - 1)) % buffers.len();
    let action = below(16);
    match action {
        0 => drop(stream.synchronize()),
        1 => drop(host.synchronize()),
        2 => host.gpu.trim().unwrap(),
        3 => {
            let other = host.stream();
            let dropped = (other.filled(1), other);
            stream.callback(move || drop(dropped));
        }
        4 => *buffers[first].lock().unwrap() = Modelled::new(stream),
        5 => buffers[first].lock().unwrap().fill(stream),
        6..=8 => buffers[first].lock().unwrap().read(stream, any_part()),
        _ => {
            let lower = buffers[first.min(second)].lock().unwrap();
            let upper = buffers[first.max(second)].lock().unwrap();
            let (mut to, from) = if first < second {
                (lower, upper)
            } else {
                (upper, lower)
            };
            match action {
                9..=11 => to.copy(stream, &from),
                _ => to.launch(stream, &from),
            }
        }
    }
}

#[test]
fn random_programs_give_the_values_and_failures_of_program_order() {
    explore(30, |host| {
        let streams = [host.stream(), host.stream(), host.stream()];
        let buffers = std::array::from_fn(|_| Mutex::new(Modelled::new(one_of(&streams))));
        on_threads(3, |_| {
            for _ in 0..STEPS {
                if below(5) == 0 {
                    step(host, &host.stream(), &buffers);
                } else {
                    step(host, one_of(&streams), &buffers);
                }
            }
        });
        for buffer in &buffers {
            buffer.lock().unwrap().read(one_of(&streams), WHOLE);
        }
    });
}

//! Wave operations in and after loops that the lanes leave at different times, in many spellings.
//!
//! Each spelling is a function that the host can run too, one lane at a time. It tells a [`Log`] each place
//! that it comes to, and the iteration in which it does.

#![allow(
    clippy::never_loop,
    clippy::needless_continue,
    clippy::while_let_loop,
    clippy::while_let_on_iterator,
    clippy::explicit_counter_loop,
    reason = "the spelling is what is tested"
)]

use core::ops::ControlFlow;

use rockernel::prelude::*;

/// The places of a spelling, times the iterations of two nested loops.
pub const ENTRIES: usize = 4 * 16;

/// What one lane does. Each number is below 4.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    a: usize,
    b: usize,
    c: usize,
    coins: u32,
}

impl Plan {
    pub fn new(bits: u32) -> Self {
        Self {
            a: bits as usize & 3,
            b: bits as usize >> 2 & 3,
            c: bits as usize >> 4 & 3,
            coins: bits >> 8,
        }
    }

    #[inline(always)]
    fn coin(self, iteration: usize) -> bool {
        self.coins >> (iteration % 16) & 1 == 1
    }
}

pub trait Log {
    fn write(&mut self, entry: usize);

    #[inline(always)]
    fn note(&mut self, place: usize, iteration: usize) {
        self.write(16 * place + iteration);
    }
}

/// Records the lanes that are said to take part, those that vote, and the first of them.
struct Lanes<'a>(Scatter<'a, [u64; 3]>);

impl Log for Lanes<'_> {
    #[inline(always)]
    fn write(&mut self, entry: usize) {
        let first = wave::broadcast_first(wave::lane() as u32);
        let seen = [wave::active(), wave::ballot(true), first.into()];
        self.0.set(ENTRIES * workitem::global_index() + entry, seen);
    }
}

/// Gives each spelling a kernel of the same name in `kernels`.
macro_rules! spellings {
    ($($(#[$attribute:meta])* fn $name:ident($plan:ident, $log:ident) $body:block)*) => {
        $($(#[$attribute])* pub fn $name($plan: Plan, $log: &mut impl Log) $body)*

        pub mod kernels {
            use super::*;
            $(
                #[kernel]
                pub fn $name(plans: &[u32], log: Scatter<[u64; 3]>) {
                    super::$name(Plan::new(plans[workitem::global_index()]), &mut Lanes(log));
                }
            )*
        }
    };
}

macro_rules! forever {
    ($label:lifetime, $($body:tt)*) => {
        $label: loop { $($body)* }
    };
}

fn try_turn(plan: Plan, i: usize, log: &mut impl Log) -> bool {
    if i == plan.a {
        log.note(0, i);
        return true;
    }
    false
}

#[inline(never)]
fn note_in_a_call(log: &mut impl Log, place: usize, iteration: usize) {
    log.note(place, iteration);
}

fn search(plan: Plan, log: &mut impl Log) -> Result<(), usize> {
    for i in 0..=plan.b {
        let checked = if i == plan.a {
            log.note(0, i);
            Err(i)
        } else {
            Ok(())
        };
        checked?;
        if plan.coin(i) {
            log.note(1, i);
            Err(i)?;
        }
    }
    log.note(2, 0);
    Ok(())
}

fn recurse(plan: Plan, i: usize, log: &mut impl Log) {
    if i == plan.a {
        log.note(0, i);
    } else {
        recurse(plan, i + 1, log);
    }
}

struct NoteOnDrop<'a, L: Log>(&'a mut L, usize);

impl<L: Log> Drop for NoteOnDrop<'_, L> {
    fn drop(&mut self) {
        self.0.note(0, self.1);
    }
}

spellings! {
    fn flag(plan, log) {
        let mut done = false;
        let mut i = 0;
        while !done {
            if i == plan.a {
                log.note(0, i);
                done = true;
            }
            i += 1;
        }
        log.note(1, 0);
    }

    fn plain_break(plan, log) {
        let mut i = 0;
        loop {
            if i == plan.a {
                log.note(0, i);
                break;
            }
            i += 1;
        }
        log.note(1, 0);
    }

    /// The whole of the loop's cycle is in its first statement, as it is in the next one.
    fn break_at_the_end(plan, log) {
        let mut next = 0..;
        let mut i;
        loop {
            if { i = next.next().unwrap_or(0); i } != plan.a {
                continue;
            }
            log.note(0, i);
            break;
        }
    }

    fn only_after_the_loop(plan, log) {
        let mut next = 0..;
        {
            loop {
                if next.next() == Some(plan.a) {
                    break;
                }
            }
            log.note(0, 0);
        }
    }

    fn break_with_a_value(plan, log) {
        let mut i = 0;
        let last = loop {
            if i == plan.a {
                break { log.note(0, i); 1 };
            } else if i == plan.b {
                log.note(1, i);
                break 2;
            }
            i += 1;
        };
        if last == 1 {
            log.note(2, 0);
        }
        log.note(3, 0);
    }

    fn early_return(plan, log) {
        for i in 0..plan.b {
            if i == plan.a {
                log.note(0, i);
                return;
            }
            log.note(1, i);
        }
        log.note(2, 0);
    }

    fn return_before_the_operation(plan, log) {
        for i in 0..plan.b {
            if plan.coin(i) && i == plan.a {
                return;
            }
        }
        log.note(0, 0);
    }

    fn question_mark(plan, log) {
        if search(plan, log).is_err() {
            log.note(3, 0);
        }
    }

    fn match_arms(plan, log) {
        for i in 0..=plan.c {
            match plan.coins >> (3 * i) & 7 {
                0 | 5 => {
                    log.note(0, i);
                    break;
                }
                1 => {
                    log.note(1, i);
                    return;
                }
                2 if plan.a < 2 => continue,
                _ => log.note(2, i),
            }
        }
        log.note(3, 0);
    }

    fn either_condition(plan, log) {
        for i in 0..4 {
            if i == plan.a || core::hint::black_box(plan.coin(i)) {
                log.note(0, i);
                break;
            }
        }
        log.note(1, 0);
    }

    fn let_else(plan, log) {
        let mut rest = 0..=plan.b;
        while let Some(i) = rest.next() {
            let Some(_) = plan.a.checked_sub(i + 1) else {
                log.note(0, i);
                break;
            };
            log.note(1, i);
        }
        log.note(2, 0);
    }

    fn constant_count(plan, log) {
        for i in 0..3 {
            if i == plan.a {
                log.note(0, i);
                break;
            }
        }
        log.note(1, 0);
    }

    fn labels(plan, log) {
        'outer: for i in 0..=plan.c {
            for j in 0..=plan.b {
                if i == 2 && j == plan.a {
                    log.note(0, 4 * i + j);
                    break 'outer;
                }
                if plan.coin(4 * i + j) {
                    log.note(1, 4 * i + j);
                    continue 'outer;
                }
            }
            log.note(2, i);
        }
        log.note(3, 0);
    }

    /// Both loops start at the same instruction.
    fn loop_at_the_start_of_a_loop(plan, log) {
        let mut i = 0;
        let mut j = 0;
        loop {
            loop {
                j += 1;
                if j == 4 || plan.coin(4 * i + j) {
                    break;
                }
            }
            log.note(0, i);
            if i == plan.a {
                log.note(1, i);
                break;
            }
            i += 1;
            j = 0;
        }
    }

    fn loop_in_the_branch(plan, log) {
        let mut done = false;
        let mut i = 0;
        while !done {
            if i >= plan.a {
                for j in 0..=plan.b {
                    log.note(0, 4 * i + j);
                    done = true;
                }
            }
            i += 1;
        }
    }

    fn continues(plan, log) {
        let mut i = 0;
        loop {
            log.note(0, i);
            i += 1;
            if i < 8 && plan.coin(i) {
                continue;
            }
            log.note(1, i);
            if i > plan.a + plan.b {
                break;
            }
        }
    }

    /// LLVM likes to move a last iteration that differs from the others behind its loop.
    fn last_iteration(plan, log) {
        let count = (plan.coins as usize >> 1) % 13;
        for i in 0..count {
            if i == count - 1 {
                log.note(0, i);
            }
        }
    }

    fn adaptors(plan, log) {
        let _ = (0..=plan.c).try_for_each(|i| {
            if i == plan.a {
                log.note(0, i);
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        });
        let found = (0..=plan.b).find(|&i| plan.coin(i) && { log.note(1, i); true });
        found.inspect(|_| log.note(2, 0));
        let _ = (0..).any(|i| i == plan.b && { log.note(3, i); true });
    }

    fn inclusive_ranges(plan, log) {
        (0..=plan.a).for_each(|i| log.note(0, i));
        (0..=plan.b).rev().for_each(|i| log.note(1, plan.b - i));
    }

    /// rustc fills the array with a loop of its own.
    fn array_at_the_start_of_a_loop(plan, log) {
        let mut i = 0;
        loop {
            let copies = [plan.a; 3];
            if i == copies[plan.b % 3] {
                log.note(0, i);
                break;
            }
            i += 1;
        }
    }

    fn flag_from_a_helper(plan, log) {
        let mut i = 0;
        while !try_turn(plan, i, log) {
            i += 1;
        }
        log.note(1, 0);
    }

    fn operation_in_a_call(plan, log) {
        for i in 0.. {
            if i == plan.a {
                note_in_a_call(log, 0, i);
                break;
            }
        }
        note_in_a_call(log, 1, 0);
    }

    #[inline(never)]
    fn loop_in_a_call(plan, log) {
        for i in 0.. {
            if i == plan.a {
                log.note(0, i);
                break;
            }
        }
        log.note(1, 0);
    }

    fn trait_object(plan, log) {
        let log: &mut dyn Log = core::hint::black_box(log);
        for i in 0.. {
            if i == plan.a {
                log.note(0, i);
                break;
            }
        }
    }

    fn loop_from_a_macro(plan, log) {
        let mut i = 0;
        forever! { 'turns,
            if i == plan.a {
                log.note(0, i);
                break 'turns;
            }
            i += 1;
        }
        log.note(1, 0);
    }

    fn destructor(plan, log) {
        for i in 0.. {
            if i == plan.a {
                let _note = NoteOnDrop(log, i);
                break;
            }
        }
    }

    fn tail_recursion(plan, log) {
        recurse(plan, 0, log);
    }
}

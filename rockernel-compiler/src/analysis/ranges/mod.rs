//! The bounds of each integer in a kernel, in terms of its launch.
//!
//! A range holds the value unless that is poison. Branching on poison is undefined already, and anything
//! may replace it. Only `freeze` makes a number of it, so nothing is known of a frozen value.

pub(crate) mod facts;
mod induction;
pub(crate) mod launch;
pub(crate) mod terms;

use std::collections::HashMap;

use rockernel_code_object::Operation::{self, *};

use self::facts::{Context, Facts, Limit, unextended};
use self::launch::{Launch, Leaf};
use self::terms::{Range, Terms};
use crate::analysis::cfg::Cfg;
use crate::analysis::expr::{Expr, Relation};
use crate::llvm::Value;

/// How many values one question may visit, which also bounds the depth of the recursion.
const FUEL: usize = 400;

pub(crate) struct Ranges<'a, 'ctx> {
    pub terms: &'a mut Terms,
    pub cfg: &'a Cfg<'ctx>,
    pub facts: Facts<'ctx>,
    pub no_return: Vec<bool>,
    launch: Launch,
    blocks: Vec<Option<Context>>,
    edges: HashMap<[usize; 2], Context>,
    found: HashMap<(Value<'ctx>, Context), Range>,
    /// The keys of `found`, in the order in which they came.
    history: Vec<(Value<'ctx>, Context)>,
    /// The phis whose ranges are being found. Meanwhile each may be anything: `true` once that was used.
    open: HashMap<Value<'ctx>, bool>,
    fuel: usize,
}

impl<'a, 'ctx> Ranges<'a, 'ctx> {
    pub fn new(terms: &'a mut Terms, cfg: &'a Cfg<'ctx>, launch: Launch) -> Self {
        Self {
            terms,
            cfg,
            facts: Facts::default(),
            no_return: cfg.no_return(),
            launch,
            blocks: vec![None; cfg.blocks.len()],
            edges: HashMap::new(),
            found: HashMap::new(),
            history: Vec::new(),
            open: HashMap::new(),
            fuel: 0,
        }
    }

    /// What is known in a block.
    pub fn in_block(&mut self, block: usize) -> Context {
        if let Some(context) = self.blocks[block] {
            return context;
        }
        let context = match self.cfg.blocks[block].predecessors[..] {
            [] => None,
            [only] => self.on_edge(only, block),
            _ => self.in_block(self.cfg.blocks[block].dominator),
        };
        *self.blocks[block].insert(context)
    }

    pub fn on_edge(&mut self, from: usize, to: usize) -> Context {
        if let Some(&context) = self.edges.get(&[from, to]) {
            return context;
        }
        let before = self.in_block(from);
        let context = self
            .facts
            .on_edge(self.cfg, &self.no_return, before, [from, to]);
        *self.edges.entry([from, to]).or_insert(context)
    }

    /// The range of an integer of at most 64 bits.
    pub fn ask(&mut self, value: Value<'ctx>, context: Context) -> Range {
        self.fuel = FUEL;
        self.range(value, context)
    }

    /// 1 where a condition has this truth value.
    pub fn ask_whether(&mut self, condition: Value<'ctx>, truth: bool, context: Context) -> Range {
        self.fuel = FUEL;
        match Relation::of(condition, truth) {
            Some(relation) => self.relation(relation, context),
            None => {
                let range = self.range(condition, context);
                self.negated_unless(truth, range)
            }
        }
    }

    pub fn range(&mut self, value: Value<'ctx>, context: Context) -> Range {
        let bits = value.bits().unwrap_or(64);
        if let Expr::Constant(number) = value.expr() {
            return self.terms.constant(number);
        } else if let Some(&range) = self.found.get(&(value, context)) {
            return range;
        } else if self.fuel == 0 {
            return self.terms.unknown(bits);
        }
        self.fuel -= 1;
        let range = self.computed(value, bits, context);
        let range = self.limited(value, bits, range, context);
        self.found.insert((value, context), range);
        self.history.push((value, context));
        range
    }

    /// The range that follows from how a value is made.
    fn computed(&mut self, value: Value<'ctx>, bits: u8, context: Context) -> Range {
        if let Some(leaf) = Leaf::of(value) {
            return self.launch.range(self.terms, leaf);
        }
        match value.expr() {
            Expr::Binary(operation, a, b) => {
                let (a, b) = (self.range(a, context), self.range(b, context));
                let mut range = self.terms.apply(operation, bits, a, b);
                if value.is_difference() && !range.known {
                    range = self.terms.apply(AtMost, bits, range, a);
                    range.known = false;
                }
                range
            }
            Expr::Compare(..) => match Relation::of(value, true) {
                Some(relation) => self.relation(relation, context),
                None => self.terms.unknown(bits),
            },
            Expr::Extend(inner) => self.range(inner, context),
            Expr::Truncate(inner) => {
                let inner = self.range(inner, context);
                if self.terms.bounds(inner).high >> bits == 0 {
                    return inner;
                }
                self.terms.with_constant(Add, bits, inner, 0)
            }
            Expr::SignExtend(inner) => {
                let (biased, sign) = self.biased(inner, context);
                self.terms.with_constant(Subtract, bits, biased, sign)
            }
            Expr::Select(condition, yes, no) => {
                let [yes, no] = [(yes, true), (no, false)].map(|(arm, truth)| {
                    let context = self.facts.and(context, condition, truth, false);
                    self.range(arm, context)
                });
                let mut either = self.terms.apply(Between, bits, yes, no);
                // A launch that never takes one arm need not have room for it.
                let varies = self.range(condition, context).varies;
                either.known &= varies != 0;
                either.varies |= varies;
                either
            }
            Expr::Call(name) if name.starts_with("llvm.usub.sat.") => {
                let [a, b] = [0, 1].map(|index| self.range(value.operands()[index], context));
                let larger = self.terms.apply(Max, bits, a, b);
                let difference = self.terms.apply(Subtract, bits, larger, b);
                self.terms.apply(AtMost, bits, difference, a)
            }
            // Its range is the same in every context, and is kept under none.
            Expr::Phi if context.is_some() => self.range(value, None),
            Expr::Phi if self.open.contains_key(&value) => {
                self.open.insert(value, true);
                self.terms.unknown(bits)
            }
            Expr::Phi => {
                self.open.insert(value, false);
                let mark = self.history.len();
                let range = self.phi(value, bits);
                // What was found meanwhile took the phi for anything, and can now be found better.
                if self.open.remove(&value) == Some(true) {
                    for key in self.history.drain(mark..) {
                        self.found.remove(&key);
                    }
                }
                range
            }
            _ => self.terms.unknown(bits),
        }
    }

    /// A signed number plus its sign bit's value, which orders as an unsigned one, and that value.
    fn biased(&mut self, value: Value<'ctx>, context: Context) -> (Range, u64) {
        let (bits, range) = (value.bits().unwrap_or(64), self.range(value, context));
        let sign = 1 << (bits - 1);
        (self.terms.with_constant(Add, bits, range, sign), sign)
    }

    fn relation(&mut self, relation: Relation<'ctx>, context: Context) -> Range {
        let [left, right] = [relation.left, relation.right].map(|side| match relation.signed {
            true => self.biased(side, context).0,
            false => self.range(side, context),
        });
        let truth = self.terms.apply(relation.operation, 1, left, right);
        self.negated_unless(relation.holds, truth)
    }

    fn negated_unless(&mut self, keep: bool, truth: Range) -> Range {
        match keep {
            true => truth,
            false => self.terms.with_constant(Xor, 1, truth, 1),
        }
    }

    /// Narrows a value's range by each fact about it, or about it plus a constant.
    fn limited(&mut self, value: Value<'ctx>, bits: u8, mut range: Range, at: Context) -> Range {
        let concerns = |limit: &Limit<'ctx>| {
            limit.side == value || limit.sum.is_some_and(|(inner, ..)| inner == value)
        };
        let mut limits = Vec::new();
        for (number, fact) in self.facts.of(at) {
            let own = fact.limits.into_iter().flatten().filter(concerns);
            limits.extend(own.map(|limit| (number, fact.before, fact.is_check, limit)));
        }
        for (number, before, is_check, limit) in limits.into_iter().rev() {
            // An argument is one number in each launch. Only its bounds over all launches can gain.
            let is_fixed = range.known && range.varies == 0;
            if is_fixed && !unextended(limit.other).is_constant() {
                continue;
            }
            let other = self.range(limit.other, before);
            if !other.known && range.known {
                continue;
            }
            let (terms, was_known) = (&mut *self.terms, range.known);
            range = match limit.sum {
                Some((inner, offset, wide)) if inner == value => {
                    let sum = terms.with_constant(Add, wide, range, offset);
                    let sum = terms.apply(limit.operation, wide, sum, other);
                    let back = terms.with_constant(Subtract, wide, sum, offset);
                    let capped = terms.apply(AtMost, bits, range, back);
                    terms.apply(AtLeast, bits, capped, back)
                }
                _ => terms.apply(limit.operation, bits, range, other),
            };
            // Data that passed one check need not come near that check's limit.
            range.known &= was_known || !is_check;
            range.facts |= 1 << (number % 64);
        }
        range
    }

    /// Applies an operation to two ranges.
    pub fn apply(&mut self, operation: Operation, bits: u8, a: Range, b: Range) -> Range {
        self.terms.apply(operation, bits, a, b)
    }
}

//! Finds the bounds of each integer in a kernel, in terms of its launch.
//!
//! LLVM's own analyses give bounds that are numbers. Here a bound is a [term](terms) in the launch's arguments and
//! sizes, which the host can evaluate at each launch:
//!
//! ```text
//! %local = call i32 @llvm.amdgcn.workitem.id.x()     {0 to block.x - 1}
//! %i = zext i32 %local to i64                        the same
//! %index = add i64 %i, %first                        {0 to block.x - 1} + first
//! %in_bounds = icmp ult i64 %index, %len             {0 to block.x - 1} + first < len
//! ```
//!
//! | File | Gives the ranges |
//! |---|---|
//! | [`launch`] | of the values that a kernel starts from |
//! | [`instructions`] | that follow from how a value is computed |
//! | [`induction`] | of phis, and so of loop counters |
//! | [`facts`] | that follow from the branches that lead to a place |
//!
//! A range holds the value unless that is poison. Branching on poison is undefined already, and anything may replace
//! it. Only `freeze` makes a number of it, so nothing is known of a frozen value.

pub(crate) mod facts;
mod induction;
mod instructions;
pub(crate) mod launch;
pub(crate) mod terms;

use std::collections::HashMap;

use rockernel_code_object::Operation;

use self::facts::{Claim, FactSet, Facts, Limit, Origin, unextended};
use self::launch::Launch;
use self::terms::{Range, Terms};
use crate::analysis::cfg::Cfg;
use crate::analysis::expr::{Expr, Relation};
use crate::llvm::Value;

/// How many values one question may visit, which also bounds the depth of the recursion.
const FUEL: usize = 400;

/// Answers questions about one kernel. It holds until the kernel's values or edges change.
pub(crate) struct Ranges<'a, 'ctx> {
    pub terms: &'a mut Terms,
    pub cfg: &'a Cfg<'ctx>,
    pub facts: Facts<'ctx>,
    /// For each block, whether it leads only to panics.
    pub no_return: Vec<bool>,
    launch: Launch,
    /// What is known in each block that has been asked about.
    block_facts: Vec<Option<FactSet>>,
    /// What is known on each edge that has been asked about, by the blocks that it leads from and to.
    edge_facts: HashMap<(usize, usize), FactSet>,
    cache: HashMap<Question<'ctx>, Range>,
    /// The keys of `cache` in the order in which they came, so that the latest can be forgotten.
    history: Vec<Question<'ctx>>,
    /// The phis whose ranges are being found, each with whether a cycle has led back to it.
    open_phis: HashMap<Value<'ctx>, bool>,
    /// How many more values the present question may visit.
    fuel: usize,
}

/// A value, and the facts that may narrow its range.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question<'ctx> {
    value: Value<'ctx>,
    facts: FactSet,
}

impl<'a, 'ctx> Ranges<'a, 'ctx> {
    /// `terms` must have been started by [`Launch::start_terms`].
    pub(crate) fn new(terms: &'a mut Terms, cfg: &'a Cfg<'ctx>, launch: Launch) -> Self {
        Self {
            terms,
            cfg,
            facts: Facts::default(),
            no_return: cfg.no_return(),
            launch,
            block_facts: vec![None; cfg.blocks.len()],
            edge_facts: HashMap::new(),
            cache: HashMap::new(),
            history: Vec::new(),
            open_phis: HashMap::new(),
            fuel: 0,
        }
    }

    /// The range of an integer of at most 64 bits, at a place where `facts` are known.
    pub(crate) fn ask(&mut self, value: Value<'ctx>, facts: FactSet) -> Range {
        self.fuel = FUEL;
        self.range(value, facts)
    }

    /// The range of a truth value that is 1 where the claim holds.
    pub(crate) fn ask_whether(&mut self, claim: Claim<'ctx>, facts: FactSet) -> Range {
        self.fuel = FUEL;
        if let Some(relation) = Relation::of(claim.condition, claim.truth) {
            return self.of_relation(relation, facts);
        }
        let condition = self.range(claim.condition, facts);
        match claim.truth {
            true => condition,
            false => self.terms.not(condition),
        }
    }

    /// What is known in a block.
    pub(crate) fn facts_in(&mut self, block: usize) -> FactSet {
        if let Some(facts) = self.block_facts[block] {
            return facts;
        }
        let facts = match self.cfg.blocks[block].predecessors[..] {
            [] => FactSet::EMPTY,
            [only] => self.facts_on_edge(only, block),
            // Where paths meet, only what was known before they parted is still known.
            _ => self.facts_in(self.cfg.blocks[block].dominator),
        };
        self.block_facts[block] = Some(facts);
        facts
    }

    /// What is known in the block `from`, and what its branch adds on the edge to `to`.
    fn facts_on_edge(&mut self, from: usize, to: usize) -> FactSet {
        if let Some(&facts) = self.edge_facts.get(&(from, to)) {
            return facts;
        }
        let mut facts = self.facts_in(from);
        if let Some(condition) = self.cfg.condition(from) {
            let node = &self.cfg.blocks[from];
            let truth = node.successors[0] == to;
            let other = node.successors[usize::from(truth)];
            let origin = match self.no_return[other] {
                true => Origin::Check,
                false => Origin::Choice,
            };
            facts = self.facts.add(facts, Claim { condition, truth }, origin);
        }
        self.edge_facts.insert((from, to), facts);
        facts
    }

    /// Like [`Self::ask`], but on the fuel that is left.
    fn range(&mut self, value: Value<'ctx>, facts: FactSet) -> Range {
        if let Expr::Constant(number) = value.expr() {
            return self.terms.constant(number);
        }
        let question = Question { value, facts };
        if let Some(&range) = self.cache.get(&question) {
            return range;
        }
        let bits = value.bits().unwrap_or(64);
        if self.fuel == 0 {
            return self.terms.unknown(bits);
        }
        self.fuel -= 1;
        let range = self.of_definition(value, bits, facts);
        let range = self.narrowed_by_facts(value, bits, range, facts);
        self.cache.insert(question, range);
        self.history.push(question);
        range
    }

    /// The range of a phi, which may depend on itself. While it is being found, the phi stands for any value.
    fn of_phi_in_cycle(&mut self, phi: Value<'ctx>, bits: u8) -> Range {
        if let Some(is_in_cycle) = self.open_phis.get_mut(&phi) {
            *is_in_cycle = true;
            return self.terms.unknown(bits);
        }
        self.open_phis.insert(phi, false);
        let cached_before = self.history.len();
        let range = self.of_phi(phi, bits);
        // What was found meanwhile took the phi for anything, and will be found better if it is asked again.
        if self.open_phis.remove(&phi) == Some(true) {
            for question in self.history.drain(cached_before..) {
                self.cache.remove(&question);
            }
        }
        range
    }

    /// Narrows a value's range by each fact about it, or about it plus a constant, the earliest first.
    fn narrowed_by_facts(
        &mut self,
        value: Value<'ctx>,
        bits: u8,
        mut range: Range,
        facts: FactSet,
    ) -> Range {
        for (id, limit) in self.facts.limits_on(value, facts) {
            // An argument is one number in each launch. Only its bounds over all launches can gain.
            if range.is_launch_constant() && !unextended(limit.bound).is_constant() {
                continue;
            }
            let fact = *self.facts.get(id);
            let bound = self.range(limit.bound, fact.earlier);
            if range.is_tight && !bound.is_tight {
                continue;
            }
            let was_tight = range.is_tight;
            range = self.narrowed_by_limit(value, bits, range, limit, bound);
            // Data that passed one check need not come near that check's limit.
            if fact.origin == Origin::Check && !was_tight {
                range.is_tight = false;
            }
            range.used_facts.insert(id);
        }
        range
    }

    /// Narrows a value's range by one limit, whose bound has the range `bound`.
    fn narrowed_by_limit(
        &mut self,
        value: Value<'ctx>,
        bits: u8,
        range: Range,
        limit: Limit<'ctx>,
        bound: Range,
    ) -> Range {
        let terms = &mut *self.terms;
        let Some(sum) = limit.sum.filter(|sum| sum.base == value) else {
            return terms.apply(limit.operation, bits, range, bound);
        };
        // The limit is on `value + offset`. That sum is narrowed, and the offset is taken off again.
        let shifted = terms.with_constant(Operation::Add, sum.bits, range, sum.offset);
        let narrowed = terms.apply(limit.operation, sum.bits, shifted, bound);
        let unshifted = terms.with_constant(Operation::Subtract, sum.bits, narrowed, sum.offset);
        // The subtraction may wrap, and so be wider than `range`. The result is what lies in both.
        let capped = terms.apply(Operation::AtMost, bits, range, unshifted);
        terms.apply(Operation::AtLeast, bits, capped, unshifted)
    }
}

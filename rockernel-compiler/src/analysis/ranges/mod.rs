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
//! | [`facts`], [`limits`] | that follow from the branches that lead to a place |
//! | [`order`] | of differences that cannot wrap |
//!
//! [`shape`] follows how near a launch comes to those bounds, and [`requirement`] what may be required for that.
//!
//! A range holds the value unless that is poison. Branching on poison is undefined already, and anything may replace
//! it. Only `freeze` makes a number of it, so nothing is known of a frozen value.

pub(crate) mod facts;
mod induction;
mod instructions;
pub(crate) mod launch;
mod limits;
mod order;
mod requirement;
pub(crate) mod shape;
pub(crate) mod terms;

use std::collections::HashMap;

use rockernel_code_object::Interval;

use self::facts::{Claim, FactSet, Facts, Origin};
use self::induction::OpenPhi;
use self::launch::Launch;
use self::shape::Shape;
use self::terms::{Term, Terms};
use crate::analysis::cfg::Cfg;
use crate::analysis::control_dependence::ControlDependence;
use crate::analysis::expr::{Expr, Relation};
use crate::llvm::Value;

/// How many values one question may visit, which also bounds the depth of the recursion.
const FUEL: usize = 600;

/// The values that an integer may have.
#[derive(Clone)]
pub(crate) struct Range<'ctx> {
    pub term: Term,
    pub shape: Shape<'ctx>,
}

/// Answers questions about one kernel. It holds until the kernel's values or edges change.
pub(crate) struct Ranges<'a, 'ctx> {
    pub terms: &'a mut Terms,
    pub cfg: &'a Cfg<'ctx>,
    /// For each block, whether it leads only to panics.
    pub no_return: Vec<bool>,
    control: ControlDependence,
    facts: Facts<'ctx>,
    launch: Launch,
    /// What is known in each block that has been asked about.
    block_facts: Vec<Option<FactSet>>,
    /// What is known on each edge that has been asked about, by the blocks that it leads from and to.
    edge_facts: HashMap<(usize, usize), FactSet>,
    cache: HashMap<Question<'ctx>, Range<'ctx>>,
    /// The keys of `cache` in the order in which they came, so that the latest can be forgotten.
    history: Vec<Question<'ctx>>,
    /// The phis whose ranges are being found.
    open_phis: HashMap<Value<'ctx>, OpenPhi>,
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
            no_return: cfg.no_return(),
            control: ControlDependence::of(cfg),
            facts: Facts::default(),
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
    pub(crate) fn ask(&mut self, value: Value<'ctx>, facts: FactSet) -> Range<'ctx> {
        self.fuel = FUEL;
        self.range(value, facts)
    }

    /// What holds such an integer in every launch that meets the requirements.
    pub(crate) fn bounds(&mut self, value: Value<'ctx>, facts: FactSet) -> Interval {
        let range = self.ask(value, facts);
        self.terms.bounds(range.term)
    }

    /// The range of a truth value that is 1 where the claim holds.
    pub(crate) fn ask_whether(&mut self, claim: Claim<'ctx>, facts: FactSet) -> Range<'ctx> {
        self.fuel = FUEL;
        if let Some(relation) = Relation::of(claim.condition, claim.truth) {
            return self.of_relation(relation, facts);
        }
        let mut condition = self.range(claim.condition, facts);
        if !claim.truth {
            condition.term = self.terms.not(condition.term);
        }
        condition
    }

    /// Drops the ranges that have been found, since a new requirement may give them narrower bounds.
    pub(crate) fn forget(&mut self) {
        self.forget_since(0);
    }

    fn forget_since(&mut self, count: usize) {
        for question in self.history.drain(count..) {
            self.cache.remove(&question);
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
    pub(crate) fn facts_on_edge(&mut self, from: usize, to: usize) -> FactSet {
        if let Some(&facts) = self.edge_facts.get(&(from, to)) {
            return facts;
        }
        let mut facts = self.facts_after(from);
        if let Some(condition) = self.cfg.condition(from) {
            let truth = self.cfg.blocks[from].successors[0] == to;
            // A loop's only exit is certain too, but going round again never is.
            let is_certain = !self.control.chooses(self.cfg, from)
                || (to > from && self.leaves_for_good(from, to));
            let origin = if is_certain {
                Origin::Certain
            } else {
                Origin::Choice
            };
            facts = self.facts.add(facts, Claim { condition, truth }, origin);
        }
        self.edge_facts.insert((from, to), facts);
        facts
    }

    /// What is known in a block, and what it assumes. `core`'s binary search says so that its index is in bounds.
    fn facts_after(&mut self, block: usize) -> FactSet {
        let mut facts = self.facts_in(block);
        for call in self.cfg.blocks[block].terminator.block().instructions() {
            // The first block has only assumptions about the arguments, which the requirements imply.
            if block != 0 && call.calls_intrinsic(&["llvm.assume"]) {
                facts = self
                    .facts
                    .add(facts, Claim::that(call.operand(0)), Origin::Certain);
            }
        }
        facts
    }

    /// Whether an edge is the only way into a block that is sure to run.
    fn leaves_for_good(&self, from: usize, to: usize) -> bool {
        self.cfg.blocks[to].predecessors.len() == 1 && self.control.post_dominates(to, from)
    }

    /// Like [`Self::ask`], but on the fuel that is left.
    fn range(&mut self, value: Value<'ctx>, facts: FactSet) -> Range<'ctx> {
        if let Expr::Constant(number) = value.expr() {
            return self.constant(number);
        }
        let question = Question { value, facts };
        if let Some(range) = self.cache.get(&question) {
            return range.clone();
        }
        let bits = value.bits().unwrap_or(64);
        if self.fuel == 0 {
            return self.unknown(bits);
        }
        self.fuel -= 1;
        let range = self.of_definition(value, bits, facts);
        let range = self.narrowed_by_facts(value, bits, range, facts);
        self.cache.insert(question, range.clone());
        self.history.push(question);
        range
    }

    fn constant(&mut self, number: u64) -> Range<'ctx> {
        Range {
            term: self.terms.constant(number),
            shape: Shape::launch_constant(),
        }
    }

    /// Any value of a width.
    fn unknown(&mut self, bits: u8) -> Range<'ctx> {
        Range {
            term: self.terms.up_to(Interval::all(bits).high),
            shape: Shape::unknown(),
        }
    }
}

//! The loops of a function's control flow.

use std::collections::BTreeSet;

use crate::analysis::cfg::Cfg;

/// A natural loop: a header, and the blocks that it dominates and that lead back to it. An irreducible loop, which
/// has several entries, is not one.
#[derive(Clone)]
pub(crate) struct Loop {
    pub header: usize,
    /// The blocks that branch back to the header.
    pub latches: Vec<usize>,
    pub blocks: BTreeSet<usize>,
}

impl Loop {
    /// All of a function's loops. Each comes before those that contain it.
    pub(crate) fn all(cfg: &Cfg<'_>) -> Vec<Self> {
        let headers = (0..cfg.blocks.len()).rev();
        headers.filter_map(|block| Self::at(cfg, block)).collect()
    }

    fn at(cfg: &Cfg<'_>, header: usize) -> Option<Self> {
        let mut latches = cfg.blocks[header].predecessors.clone();
        latches.retain(|&from| cfg.dominates(header, from));
        latches.dedup();
        (!latches.is_empty()).then(|| Self {
            header,
            blocks: between(cfg, header, &latches),
            latches,
        })
    }

    pub(crate) fn contains(&self, block: usize) -> bool {
        self.blocks.contains(&block)
    }

    /// Whether a block runs in every iteration that is followed by another.
    pub(crate) fn always_runs(&self, cfg: &Cfg<'_>, block: usize) -> bool {
        let mut latches = self.latches.iter();
        latches.all(|&latch| cfg.dominates(block, latch))
    }
}

/// The blocks on the paths from `start` to `ends`, which it dominates, without coming back to `start`.
pub(crate) fn between(cfg: &Cfg<'_>, start: usize, ends: &[usize]) -> BTreeSet<usize> {
    let mut blocks = BTreeSet::from([start]);
    let mut pending = ends.to_vec();
    while let Some(block) = pending.pop() {
        if blocks.insert(block) {
            pending.extend(&cfg.blocks[block].predecessors);
        }
    }
    blocks
}

#[cfg(test)]
pub(super) mod tests {
    use std::collections::BTreeSet;

    use super::Loop;
    use crate::analysis::cfg::Cfg;
    use crate::testing::with_module;

    /// Runs a test on a function with the conditions `%a` and `%b`, whose body has one block to a line. The test also
    /// gets a function that gives the number of the block with a label.
    pub(in crate::analysis) fn with_blocks(
        body: &str,
        test: impl FnOnce(&Cfg<'_>, &dyn Fn(&str) -> usize),
    ) {
        let ir = format!("define void @f(i1 %a, i1 %b) {{ {body} }}");
        let lines = body.lines().filter_map(|line| line.split_once(':'));
        let labels = Vec::from_iter(lines.map(|(label, _)| label.trim()));
        let result = with_module(&ir, "gfx1100", |module| {
            let function = module.expect_function("f")?;
            let cfg = Cfg::of(function);
            let blocks = function.blocks();
            test(&cfg, &|label| {
                let index = labels.iter().position(|&each| each == label);
                let block = blocks[index.expect("a block has this label")];
                cfg.block_of(block.terminator()).expect("it can be reached")
            });
            Ok(())
        });
        result.expect("the IR is valid");
    }

    #[test]
    fn an_inner_loop_comes_before_the_one_around_it() {
        let body = "
            entry: br label %outer
            outer: br label %inner
            inner: br i1 %a, label %inner, label %latch
            latch: br i1 %b, label %outer, label %end
            end: ret void";
        with_blocks(body, |cfg, at| {
            let loops = Loop::all(cfg);
            assert_eq!(loops.len(), 2);
            assert_eq!(loops[0].blocks, BTreeSet::from([at("inner")]));
            assert_eq!(loops[1].header, at("outer"));
            assert_eq!(loops[1].latches, [at("latch")]);
            let blocks = ["outer", "inner", "latch"].map(at);
            assert_eq!(loops[1].blocks, BTreeSet::from(blocks));
        });
    }

    #[test]
    fn a_continue_makes_a_second_latch_and_the_rest_conditional() {
        let body = "
            entry: br label %header
            header: br i1 %a, label %header, label %rest
            rest: br i1 %b, label %header, label %end
            end: ret void";
        with_blocks(body, |cfg, at| {
            let cycle = &Loop::all(cfg)[0];
            assert_eq!(cycle.latches, [at("header"), at("rest")]);
            assert!(cycle.always_runs(cfg, at("header")));
            assert!(!cycle.always_runs(cfg, at("rest")));
        });
    }

    #[test]
    fn a_cycle_with_two_entries_is_no_loop() {
        let body = "
            entry: br i1 %a, label %one, label %other
            one: br label %other
            other: br i1 %b, label %one, label %end
            end: ret void";
        with_blocks(body, |cfg, _| assert!(Loop::all(cfg).is_empty()));
    }
}

//! The kernels that are one step simpler than a given one.
//!
//! Each still compiles and still has one right answer: a name is always declared at the top of its
//! function, an expression keeps its type, and no value comes to differ between more work-items.

use super::tree::{Block, Body, Expr, Kernel, Spread, Statement};

/// What one pass over a function changes.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Step {
    /// It drops statements, and takes blocks out of their branches and loops.
    Statements,
    /// It simplifies the expressions of a callee, which has no inputs to read.
    CalleeExpressions,
    KernelExpressions,
}

/// A kernel with more statements than this first loses some, before its expressions are looked at.
const MOST_STATEMENTS_FOR_EXPRESSIONS: usize = 12;

pub fn kernels(kernel: &Kernel) -> Vec<Kernel> {
    let mut all = Vec::new();
    let mut steps = vec![[Step::Statements; 2]];
    if kernel.body.statements.len() <= MOST_STATEMENTS_FOR_EXPRESSIONS {
        steps.push([Step::KernelExpressions, Step::CalleeExpressions]);
    }
    for [in_kernel, in_callee] in steps {
        for body in bodies(&kernel.body, in_kernel) {
            all.push(Kernel {
                body,
                ..kernel.clone()
            });
        }
        for callees in with_one_changed(&kernel.callees, |callee| bodies(callee, in_callee)) {
            all.push(Kernel {
                callees,
                ..kernel.clone()
            });
        }
    }
    all
}

/// Each list in which one item is replaced by one of its `variants`.
fn with_one_changed<T: Clone>(items: &[T], variants: impl Fn(&T) -> Vec<T>) -> Vec<Vec<T>> {
    let mut all = Vec::new();
    for (index, item) in items.iter().enumerate() {
        for variant in variants(item) {
            all.push([&items[..index], &[variant], &items[index + 1..]].concat());
        }
    }
    all
}

fn bodies(body: &Body, step: Step) -> Vec<Body> {
    let mut all = Vec::new();
    for statements in blocks(&body.statements, step) {
        all.push(Body {
            statements,
            ..body.clone()
        });
    }
    if step == Step::Statements {
        return all;
    }
    for result in body
        .result
        .iter()
        .flat_map(|result| expressions(result, step))
    {
        all.push(Body {
            result: Some(result),
            ..body.clone()
        });
    }
    let declarations = with_one_changed(&body.declarations, |(name, declaration)| {
        let variants = statements(declaration, step).into_iter();
        variants.map(|variant| (name.clone(), variant)).collect()
    });
    all.extend(declarations.into_iter().map(|declarations| Body {
        declarations,
        ..body.clone()
    }));
    all
}

fn blocks(block: &Block, step: Step) -> Vec<Block> {
    let mut all = Vec::new();
    if step == Step::Statements {
        if block.len() > 2 {
            all.extend(block.iter().map(|only| vec![only.clone()]));
        }
        let sizes = std::iter::successors(Some(block.len().div_ceil(2)), |size| Some(size / 2));
        for size in sizes.take_while(|&size| size > 0) {
            for start in (0..block.len()).step_by(size) {
                let end = block.len().min(start + size);
                all.push([&block[..start], &block[end..]].concat());
            }
        }
        for (index, statement) in block.iter().enumerate() {
            for inner in &statement.blocks {
                if statement.counter.is_none() || !inner.iter().any(Statement::needs_loop) {
                    all.push([&block[..index], inner, &block[index + 1..]].concat());
                }
            }
        }
    }
    all.extend(with_one_changed(block, |statement| {
        statements(statement, step)
    }));
    all
}

fn statements(statement: &Statement, step: Step) -> Vec<Statement> {
    let mut all = Vec::new();
    if step != Step::Statements {
        for operands in with_one_changed(&statement.operands, |operand| expressions(operand, step))
        {
            all.push(Statement {
                operands,
                ..statement.clone()
            });
        }
    }
    for blocks in with_one_changed(&statement.blocks, |block| blocks(block, step)) {
        all.push(Statement {
            blocks,
            ..statement.clone()
        });
    }
    all
}

/// An expression becomes an input, a zero or one of its operands, or has one operand simplified.
fn expressions(value: &Expr, step: Step) -> Vec<Expr> {
    let mut all = Vec::from_iter(
        value
            .operands
            .iter()
            .map(|operand| operand.clone().cast(value.ty)),
    );
    if step == Step::KernelExpressions && !value.operands.is_empty() {
        // Two slots, since two operands that become the same input may fold away.
        let row = value.spread.row();
        all.extend(["0", "1"].map(|slot| Expr::load(value.ty, row, slot, value.spread)));
    }
    all.push(Expr::leaf(value.ty, value.ty.zero(), Spread::Launch));
    for operands in with_one_changed(&value.operands, |operand| expressions(operand, step)) {
        all.push(Expr {
            operands,
            ..value.clone()
        });
    }
    all
}

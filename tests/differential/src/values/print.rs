//! Prints a kernel, its twin for the host, and the check that compares them.
//!
//! The twin is the same text with two additions. A call in which work-items meet is awaited, and before
//! it `reach` tells the model of lanes where in the program this is:
//!
//! ```text
//! for n0 in 0..v1 % 7 {                        for n0 in 0..v1 % 7 {
//!                                                  reach(&[1, n0, 2]);
//!     v0 = mix(v0, wave::active());                v0 = mix(v0, wave::active().await);
//! }                                            }
//! ```

use std::collections::BTreeSet;

use super::tree::{Block, Body, Expr, Kernel, Statement};

const INDENT: &str = "    ";

/// Enough for three frames of a callee.
const STACK_BYTES: usize = 8192;

const PARAMETERS: &str = "given: Input, inputs: &[Input], outputs: Disjoint<Output>, \
    floats: &[Atomic<f32>], doubles: &[Atomic<f64>], words: &[Atomic<u32>], longs: &[Atomic<u64>]";

/// The names that a kernel may use, each with a `let` that panics and one that returns.
#[rustfmt::skip]
const ROWS: &[(&str, [&str; 2])] = &[
    ("table", ["let table = &inputs[..TABLE_ROWS];", "let Some(table) = inputs.first_chunk::<TABLE_ROWS>() else { return };"]),
    ("ours", ["let ours = &table[workgroup::index() % TABLE_ROWS];"; 2]),
    ("mine", ["let mine = &inputs[workitem::global_index()];", "let Some(mine) = inputs.get(workitem::global_index()) else { return };"]),
];
const OUT: [&str; 2] = [
    "let (_, out) = outputs.into_iter().next().unwrap();",
    "let Some((_, out)) = outputs.into_iter().next() else { return };",
];

struct Printer {
    is_twin: bool,
    /// How many statements have been given a number.
    numbered: u32,
    /// The number and the counter of each open loop.
    loops: Vec<String>,
}

pub fn program(kernel: &Kernel) -> String {
    let (callees, body) = functions(kernel, false);
    let (_, twin) = functions(kernel, true);

    let mut options = Vec::new();
    options.extend(
        kernel
            .workgroup_size
            .map(|size| format!("workgroup_size = {size:?}")),
    );
    if callees.contains("depth - 1") {
        options.push(format!("stack_size = {STACK_BYTES}"));
    }
    let tile = match mentions(&body, "tile") {
        true => format!(", #[shared] tile: Shared<{}, MOST_WORK_ITEMS>", kernel.tile),
        false => String::new(),
    };
    format!(
        "use fuzz_support::values::*;

{callees}#[kernel({options})]
pub fn kernel({PARAMETERS}{tile}) {{
{body}}}

fuzz_support::twin! {{ kernel, seed = {seed}, workgroup_size = {size:?}, reads = {reads:?},
|given, inputs, out, floats, doubles, words, longs, tile| {{
{callees}{twin}}} }}",
        options = options.join(", "),
        seed = kernel.seed,
        size = kernel.workgroup_size,
        reads = reads(&body),
    )
}

/// The callees that are used, and the inside of the kernel.
fn functions(kernel: &Kernel, is_twin: bool) -> (String, String) {
    let mut printer = Printer {
        is_twin,
        numbered: 0,
        loops: Vec::new(),
    };
    let mut body = printer.body(&kernel.body);
    let form = usize::from(!kernel.panics);
    if !is_twin && mentions(&body, "out") {
        body = format!("{INDENT}{}\n{body}", OUT[form]);
    }
    for (name, forms) in ROWS.iter().rev() {
        if mentions(&body, name) {
            body = format!("{INDENT}{}\n{body}", forms[form]);
        }
    }
    let [first, second, result] = kernel.signature;
    let mut callees = String::new();
    for (index, callee) in kernel.callees.iter().enumerate() {
        if mentions(&body, &format!("callee{index}")) {
            callees += &format!(
                "#[inline(never)]\nfn callee{index}(depth: u32, p0: {first}, p1: {second}) -> {result} {{\n{}}}\n\n",
                printer.body(callee)
            );
        }
    }
    (callees, body)
}

impl Printer {
    fn body(&mut self, body: &Body) -> String {
        let mut text = self.block(&body.statements, 1);
        if let Some(result) = &body.result {
            text += &format!("{INDENT}{}\n", expression(result));
        }
        for (name, declaration) in body.declarations.iter().rev() {
            if mentions(&text, name) {
                text = self.statement(declaration, 1) + &text;
            }
        }
        text
    }

    fn block(&mut self, block: &Block, depth: usize) -> String {
        block
            .iter()
            .map(|statement| self.statement(statement, depth))
            .collect()
    }

    fn statement(&mut self, statement: &Statement, depth: usize) -> String {
        let indent = INDENT.repeat(depth);
        self.numbered += 1;
        let number = self.numbered;
        let mut text = filled(&statement.text, &statement.operands);
        if self.is_twin && text.contains('~') {
            text = format!("reach(&[{}{number}]); {text}", self.loops.concat());
        }
        text = text.replace('~', if self.is_twin { ".await" } else { "" });

        let open = self.loops.len();
        self.loops.extend(
            statement
                .counter
                .iter()
                .map(|counter| format!("{number}, {counter}, ")),
        );
        for block in &statement.blocks {
            let inside = self.block(block, depth + 1);
            text = text.replacen("BLOCK", &format!("{{\n{inside}{indent}}}"), 1);
        }
        self.loops.truncate(open);
        format!("{indent}{text}\n")
    }
}

fn expression(value: &Expr) -> String {
    filled(&value.text, &value.operands)
}

fn filled(template: &str, operands: &[Expr]) -> String {
    let mut text = String::new();
    let mut operands = operands.iter();
    for part in template.split('$') {
        text += part;
        text.extend(operands.next().map(expression));
    }
    text
}

fn is_in_name(symbol: char) -> bool {
    symbol.is_alphanumeric() || symbol == '_'
}

fn mentions(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(start, _)| {
        !text[..start].ends_with(is_in_name) && !text[start + name.len()..].starts_with(is_in_name)
    })
}

/// The fields of the inputs that a kernel reads, such as `mine.u16`, for the report of a failure.
fn reads(body: &str) -> String {
    let mut fields = BTreeSet::new();
    for row in ["given.", "ours.", "mine."] {
        for (start, _) in body.match_indices(row) {
            let field = body[start + row.len()..]
                .split(|symbol| !is_in_name(symbol))
                .next();
            fields.extend(field.map(|field| format!("{row}{field}")));
        }
    }
    Vec::from_iter(fields).join(" ")
}

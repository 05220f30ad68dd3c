//! Guards, variables and accesses.
//!
//! A block is a nest: each level tests the focus or derives a new one from it, and the innermost uses it as an
//! index. So every level bears on whether a check can go.

use super::tree::{Node, Type};
use super::writer::Writer;

/// The ways to check `$0`, and perhaps `$1`, against some room. Each gives an integer.
const ACCESSES: [(u32, &str); 18] = [
    (16, "x[$0]"),
    (8, "y[$0]"),
    (8, "w.touch($0)"),
    (4, "lds.touch($0)"),
    (3, "x[y[$0] as usize]"),
    (1, "w.touch(y[$0] as usize)"),
    (2, "tile.touch($0)"),
    (2, "TABLE[$0]"),
    (4, "p[($0, $1)]"),
    (1, "p.row($0)[$1]"),
    (1, "p.get(($0, $1)).map_or(7, |at| *at)"),
    (1, "x.get($0).map_or(7, |at| *at)"),
    (2, "x[$0..][$1]"),
    (1, "y[..$0].len()"),
    (1, "x[$0..=$0.wrapping_add($1)][0]"),
    (1, "y.split_at($0).1[$1]"),
    (1, "x.as_chunks::<3>().0[$0][$1 % 3]"),
    (1, "Slice2D::new(x, s.a, s.b)[($0, $1)]"),
];

impl Writer {
    /// A block with this many levels around its accesses. Its variables go out of scope after it.
    pub fn block(&mut self, depth: u32) -> Node {
        let outer = self.variables.len();
        let statements = self.nest(depth);
        self.variables.truncate(outer);
        Node::block(statements)
    }

    fn nest(&mut self, depth: u32) -> Vec<Node> {
        let Some(inner) = depth.checked_sub(1) else {
            return self.uses();
        };
        let mut statements = match self.random.u32(..100) {
            0..45 if self.loops.len() < 2 => return self.some_loop(inner),
            0..70 => return vec![self.branch(inner)],
            70..84 => vec![self.exit()],
            84..94 => vec![self.binding()],
            _ => vec![self.merge(inner)],
        };
        statements.extend(self.nest(inner));
        statements
    }

    /// An idiom, or else an access or two and perhaps a value that only goes into the hash.
    pub fn uses(&mut self) -> Vec<Node> {
        if self.percent(if self.loops.is_empty() { 45 } else { 20 }) {
            return vec![self.idiom()];
        }
        let mut statements = vec![self.check()];
        if self.roll(85) >= 75 {
            statements.push(self.check());
        }
        if self.percent(60) {
            let value = self.value();
            statements.push(Node::statement("h = mix(h, $0 as u64);", [value]));
        }
        statements
    }

    pub fn check(&mut self) -> Node {
        let index = self.derived();
        if self.percent(40) {
            return self.assertions(index);
        }
        if self.percent(6) {
            return self.neighbours(index);
        }
        let text = self.weighted(&ACCESSES);
        let mut indices = vec![index.cast(Type::USIZE)];
        if text.contains("$1") {
            indices.push(self.derived().cast(Type::USIZE));
        }
        Node::statement(format!("h = mix(h, {text} as u64);"), indices)
    }

    /// Checks of a value from both sides. An index would show only whether its upper bound is right.
    fn assertions(&mut self, value: Node) -> Node {
        let upper = self.choose(&["($0 as u64) < s.ceiling", "($0 as u32) <= s.top"]);
        let both = [(upper, "too high"), ("($0 as i64) >= s.floor", "too low")];
        let both = both.map(|(test, message)| {
            Node::statement(format!("assert!({test}, {message:?});"), [value.clone()])
        });
        Node::statement("$0", [Node::block(both.into())])
    }

    /// Accesses at constant distances from one index, which share their address's register.
    fn neighbours(&mut self, index: Node) -> Node {
        let mut text = Vec::new();
        for _ in 0..3 {
            let distance = self.choose(&[-3, -1, 0, 1, 2, 17, 70]);
            text.push(format!(
                "h = mix(h, x[$0.wrapping_add_signed({distance})] as u64);"
            ));
        }
        Node::statement(text.join("\n"), [index.cast(Type::USIZE)])
    }

    fn branch(&mut self, depth: u32) -> Node {
        let tested = self.variable();
        let mut children = vec![self.condition(&tested), self.block(depth)];
        let text = self.weighted(&[
            (1, "if $0 {\n$1}"),
            (1, "if !$0 {\n$1}"),
            (3, "if $0 {\n$1} else {\n$2}"),
        ]);
        children.extend(text.contains("$2").then(|| self.block(0)));
        Node::statement(text, children)
    }

    /// A guard that leaves, so that the rest of the block knows its outcome.
    fn exit(&mut self) -> Node {
        let tested = self.variable();
        let condition = self.condition(&tested);
        let leave = match (self.loops.last().cloned().flatten(), self.random.u32(..10)) {
            (_, 0) => "panic!(\"a guard failed\")".into(),
            (Some(label), 1..5) => format!("break '{label}"),
            (Some(label), 5..8) => format!("continue '{label}"),
            _ => "return h".into(),
        };
        let not = self.choose(&["", "!"]);
        Node::statement(format!("if {not}$0 {{\n{leave};\n}}"), [condition])
    }

    fn binding(&mut self) -> Node {
        let ty = self.some_type();
        let start = self.variable().cast(ty);
        let value = self.chain(start, &[1, 1, 2]);
        let name = self.new_name();
        self.variables.push(Node::leaf(ty, &name));
        Node::statement(format!("let {name} = $0;"), [value]).declaring(&name)
    }

    /// A variable that a branch changes. An access in the branch keeps it from becoming a select.
    fn merge(&mut self, depth: u32) -> Node {
        let first = self.derived();
        let condition = self.condition(&first);
        let second = self.derived().cast(first.ty());
        let inside = self.block(depth / 2);
        let name = self.new_name();
        self.variables.push(Node::leaf(first.ty(), &name));
        let text = format!("let mut {name} = $0;\nif $1 {{\n$2{name} = $3;\n}}");
        Node::statement(text, [first, condition, inside, second]).declaring(&name)
    }
}

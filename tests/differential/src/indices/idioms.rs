//! Short pieces of code in the exact shapes that single passes look for, which random nests would seldom have.

use super::tree::{Kind, Node, Type};
use super::writer::Writer;

/// Reads that have no effect, so that their checks can be merged. `$0` is an index and `$1` another.
const READS: [(u32, &str); 9] = [
    (10, "x[$0]"),
    (6, "y[$0]"),
    (2, "x[y[$0] as usize]"),
    (1, "y[$1 + y[$0] as usize]"),
    (2, "p[($0, $1)]"),
    (2, "p[($1, $0)]"),
    (1, "TABLE[$0]"),
    (1, "x[$1..][$0]"),
    (1, "(x[$0] / (y[$1] as u32 + s.d - 1))"),
];

/// Loops with unit steps from `$1` to `$2`, around the body `$0`.
const SWEEPS: [(u32, &str); 6] = [
    (8, "for N in $1..$2 {\ntick();\n$0}"),
    (2, "for N in $1..=$2 {\ntick();\n$0}"),
    (3, "for N in ($1..$2).rev() {\ntick();\n$0}"),
    (1, "for N in ($1..=$2).rev() {\ntick();\n$0}"),
    (2, "let mut N = $1;\nwhile N < $2 {\ntick();\n$0N += 1;\n}"),
    (1, "let mut N = $2;\nwhile N > $1 {\ntick();\nN -= 1;\n$0}"),
];

/// Indices that are linear in the counter `$0`. `$1` is a base and `$2` a stride.
const LINEAR: [(u32, &str); 7] = [
    (4, "$0"),
    (6, "($1 + $0)"),
    (3, "($1 - $0)"),
    (2, "($0 - $1)"),
    (3, "($1 + $0 * $2)"),
    (2, "($1 - $0 * $2)"),
    (2, "($1 * $2 + $0)"),
];

/// Walks through a part of a slice. `$0` is its start, `$1` its end and `$2` a small number.
const WALKS: [&str; 26] = [
    "for at in x[..$1].iter().skip($0).step_by($2) {\nSTEP(*at as u64);\n}",
    "for at in y[$0..].iter().step_by(3) {\nSTEP(*at as u64);\n}",
    "for at in x.iter().skip($0).take($1).step_by($2) {\nSTEP(*at as u64);\n}",
    "h = x[..$1].iter().skip($0).step_by($2).fold(h, |h, at| mix(h, *at as u64));",
    "h = x.iter().skip($0).step_by(4).fold(h, |h, at| mix(h, *at as u64));",
    "h = y[$0..$1].iter().step_by($2).fold(h, |h, at| mix(h, x[*at as usize] as u64));",
    "for (k, (a, b)) in x[..$1].iter().zip(y).enumerate().skip($0).step_by($2) {\nSTEP((*a ^ *b as u32) as u64 + k as u64);\n}",
    "h = y[$0..$1].iter().enumerate().fold(h, |h, (k, at)| mix(h, (x[k + $2] ^ *at as u32) as u64));",
    "h = mix(h, x[$0..$1].partition_point(|at| *at % 2 == 0) as u64);",
    "{\nlet mut at = &y[$0];\nlet mut left = $2 % 8;\nwhile *at % 4 != 0 && left > 0 {\nleft -= 1;\nSTEP(*at as u64);\nat = &y[*at as usize + left];\n}\n}",
    "{\nlet mut half = 0;\nfor k in $0..$1 {\nSTEP(x[half * $2 + k] as u64);\nhalf = 1 - half;\n}\n}",
    "h = mix(h, (($0 * $2).abs_diff($1) as f32).to_bits() as u64);",
    "for at in &x[$0..$1] {\nSTEP(*at as u64);\n}",
    "for at in y[$0..$1].iter().rev() {\nSTEP(x[*at as usize] as u64);\n}",
    "for at in &y[$0..$1] {\nSTEP(x[*at as usize + $2] as u64);\n}",
    "for (a, b) in x[$0..$1].iter().zip(y) {\nSTEP((*a ^ *b as u32) as u64);\n}",
    "for (a, b) in x[$0..].iter().zip(y[..$1].iter().rev()) {\nSTEP((*a ^ *b as u32) as u64);\n}",
    "for (k, at) in y[$0..$1].iter().enumerate() {\nSTEP((x[k + $2] ^ *at as u32) as u64);\n}",
    "for (k, at) in x[$0..$1].iter().rev().enumerate() {\nSTEP((y[$1 - k] as u32 ^ *at) as u64);\n}",
    "for (k, at) in ($2..usize::MAX).zip(&x[$0..$1]) {\nSTEP((y[k] as u32 ^ *at) as u64);\n}",
    "for at in x[$0..$1].windows(2) {\nSTEP((at[1] - at[0]) as u64);\n}",
    "for at in x[$0..$1].chunks_exact(3) {\nSTEP((at[2] ^ at[$2 % 4]) as u64);\n}",
    "for at in y[$0..$1].chunks_exact($2).rev() {\nSTEP(at[1] as u64);\n}",
    "for at in x.iter().take($1).skip($0) {\nSTEP(*at as u64);\n}",
    "h = y[$0..$1].iter().fold(h, |h, at| mix(h, x[*at as usize] as u64));",
    "h = mix(h, x[y[$0..$1].iter().position(|at| (*at as usize) < $2).unwrap_or($1)] as u64);",
];

/// What is done to the local array `a` of `LEN` elements. `$0` is an index that varies.
const ARRAY_STEPS: [&str; 9] = [
    "if let Some(at) = a.get_mut($0) {\n*at = h as ELEMENT;\n}",
    "for &k in y.iter().take(6) {\nh += k as u64;\nif (k as usize) < LEN {\na[k as usize] = i as ELEMENT;\n}\n}",
    "for k in 0..LEN {\na[k] += x[$0 + k] as ELEMENT;\n}",
    "for k in 1..LEN {\na[k] ^= a[k - 1] * 3;\n}",
    "for k in (0..LEN).rev() {\na[LEN - 1 - k] += y[k] as ELEMENT + a[k];\n}",
    "for (k, at) in a.iter_mut().enumerate() {\n*at += (k * $0) as ELEMENT;\n}",
    "for k in 0..$0 % 5 {\na[y[k + $0] as usize % LEN] += 1;\n}",
    "a[$0] += 7;",
    "a.swap($0 % LEN, y[$0] as usize % LEN);",
];

impl Writer {
    /// One of the idioms.
    pub fn idiom(&mut self) -> Node {
        match self.random.u32(..100) {
            0..34 if self.loops.len() < 2 => self.sweep(),
            0..54 => self.row_of_reads(),
            54..78 => self.walk(),
            78..88 => self.local_array(),
            88..97 => self.wide_division(),
            _ => Node::statement("if s.parts == 0 {\nprintln!(\"{h}\");\n}", []),
        }
    }

    /// A small number that the analysis cannot know, as the start of a row of a sparse matrix is.
    pub fn loaded(&mut self, ty: Type) -> Node {
        let index = self.variable().cast(Type::USIZE);
        let text = self.choose(&["y[$0]", "y[$0 + 1]", "y[$0 % 8]"]);
        let value = Node::new(Kind::Integer(Type::U8), text, [index]).cast(ty);
        match ty.is_signed() && self.percent(50) {
            true => Node::new(value.kind, "($0 - 6)", [value]),
            false => value,
        }
    }

    /// A value that a loop inside the present scope does not change.
    fn invariant(&mut self, ty: Type) -> Node {
        match self.random.u32(..10) {
            0..4 => self.variable().cast(ty),
            4..8 => self.fixed(ty),
            _ => self.loaded(ty),
        }
    }

    fn read(&mut self, index: Node, other: Node) -> Node {
        let text = format!("h = mix(h, {} as u64);", self.weighted(&READS));
        Node::statement(text, [index, other].map(|each| each.cast(Type::USIZE)))
    }

    /// Several reads near one index, of which more than one may fail.
    fn row_of_reads(&mut self) -> Node {
        let centre = self.derived();
        let ty = centre.ty();
        let other = self.variable();
        let mut reads = Vec::new();
        for _ in 0..self.random.u32(2..=5) {
            let distance = match self.percent(80) {
                true => Node::constant(ty, self.choose(&[-2, -1, -1, 0, 0, 1, 1, 2, 3, 9])),
                false => self.fixed(ty),
            };
            let operands = [centre.clone(), distance];
            let index = Node::new(centre.kind, "$0.wrapping_add($1)", operands);
            reads.push(self.read(index, other.clone()));
        }
        Node::statement("$0", [Node::block(reads)])
    }

    /// A loop that only checks leave early. Each index is linear in its counter, or the same throughout.
    fn sweep(&mut self) -> Node {
        let ty = self.choose(&[Type::USIZE, Type::USIZE, Type::U32, Type::I32, Type::ISIZE]);
        let name = self.new_name();
        let low = match self.percent(30) {
            true => Node::constant(ty, 0),
            false => self.invariant(ty),
        };
        let mut high = self.invariant(ty);
        if self.percent(50) {
            high = Node::new(high.kind, "$0.wrapping_add($1)", [low.clone(), high]);
        }
        let mut body = Vec::new();
        for _ in 0..self.choose(&[1, 1, 2, 2, 3]) {
            let index = match self.percent(80) {
                true => self.linear(Node::leaf(ty, &name)),
                false => self.variable(),
            };
            let other = self.variable();
            body.push(match self.percent(92) {
                true => self.read(index, other),
                false => Node::statement("w.touch($0);", [index.cast(Type::USIZE)]),
            });
        }
        let text = self.weighted(&SWEEPS).replace('N', &name);
        Node::statement(text, [Node::block(body), low, high]).declaring(&name)
    }

    fn linear(&mut self, counter: Node) -> Node {
        let ty = self.choose(&[counter.ty(), counter.ty(), Type::USIZE]);
        let operands = [counter.cast(ty), self.invariant(ty), self.fixed(ty)];
        Node::new(Kind::Integer(ty), self.weighted(&LINEAR), operands)
    }

    fn walk(&mut self) -> Node {
        let start = self.invariant(Type::USIZE);
        let length = self.invariant(Type::USIZE);
        let end = match self.percent(75) {
            true => Node::new(start.kind, "($0 + $1)", [start.clone(), length]),
            false => length,
        };
        let text = self.choose(&WALKS).replace("STEP(", "tick();\nh = mix(h, ");
        Node::statement(text, [start, end, self.fixed(Type::USIZE)])
    }

    fn local_array(&mut self) -> Node {
        let len = self.choose(&["2", "3", "4", "8", "9", "13", "16", "33"]);
        let element = self.choose(&["u8", "u16", "u32", "u32", "u64"]);
        let mut steps = Vec::new();
        for _ in 0..self.random.u32(1..=3) {
            let text = self.choose(&ARRAY_STEPS);
            let text = text.replace("LEN", len).replace("ELEMENT", element);
            steps.push(Node::statement(text, [self.variable().cast(Type::USIZE)]));
        }
        let result = self.choose(&[
            "for at in a {\nh = mix(h, at as u64);\n}",
            "h = mix(h, a[i % a.len()] as u64);",
        ]);
        // The steps are no block, since shrinking would then lift them out of the array's scope.
        let holes = String::from_iter((0..steps.len()).map(|number| format!("${number}\n")));
        let text = format!("let mut a = [h as {element}; {len}];\n{holes}{result}");
        Node::statement(text, steps)
    }

    /// A division of 64 bits, one of whose operands needs more than 32 in some lanes only.
    fn wide_division(&mut self) -> Node {
        let ty = self.choose(&[Type::USIZE, Type::ISIZE]);
        let varying = self.variable().cast(ty);
        let text = self.choose(&[
            "($0 << 29)",
            "($0 * $1)",
            "($1 - $0)",
            "($0 + 0xffff_fffc)",
            "($0 + 0x7fff_fffc)",
            "(($0 & 1) << 32 | $1)",
        ]);
        let wide = Node::new(varying.kind, text, [varying, self.argument(ty)]);
        let text = self.choose(&["$0 / $1", "$0 % $1", "$1 / ($0 | 1)", "$1 % ($0 | 1)"]);
        let text = format!("h = mix(h, ({text}) as u64);");
        Node::statement(text, [wide, self.argument(ty)])
    }
}

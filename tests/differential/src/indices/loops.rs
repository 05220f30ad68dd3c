//! Loops, in each form that a counter can take.

use super::tree::{Kind, Node, Type};
use super::writer::Writer;

/// In each form `N` is the counter and `L` the label. `$0` is the body, `$1` and `$2` are the low and the high
/// end, and `$3` is a step.
type Forms = [(u32, &'static str)];

/// Loops whose counter can have any type, and ends with them.
const RANGES: &Forms = &[
    (8, "L: for N in $1..$2 {\n$0}"),
    (3, "L: for N in $1..=$2 {\n$0}"),
    (4, "L: for N in ($1..$2).rev() {\n$0}"),
    (1, "L: for N in ($1..=$2).rev() {\n$0}"),
    (5, "L: for N in ($1..$2).step_by($3 as usize) {\n$0}"),
    (1, "L: for N in ($1..=$2).step_by($3 as usize) {\n$0}"),
    (1, "L: for N in ($1..$2).rev().step_by($3 as usize) {\n$0}"),
    (1, "L: for N in ($1..$2).step_by($3 as usize).rev() {\n$0}"),
];

/// Loops whose body is a closure.
const FOLDS: &Forms = &[
    (
        4,
        "h = ($1..$2).step_by($3 as usize).fold(h, |mut h, N| {\n$0h\n});",
    ),
    (
        1,
        "h = ($1..=$2).step_by($3 as usize).fold(h, |mut h, N| {\n$0h\n});",
    ),
    (1, "h = ($1..=$2).fold(h, |mut h, N| {\n$0h\n});"),
    (1, "h = ($1..$2).rev().fold(h, |mut h, N| {\n$0h\n});"),
];

/// The test, the middle and the two moves of a binary search between `LO` and `HI`.
const SEARCHES: &[[&str; 4]] = &[
    ["HI - LO > 1", "LO + (HI - LO) / 2", "LO = N", "HI = N"],
    ["HI - LO > 1", "(LO + HI) / 2", "LO = N", "HI = N"],
    ["LO + 1 < HI", "LO + ((HI - LO) >> 1)", "LO = N", "HI = N"],
    ["LO < HI", "LO + (HI - LO) / 2", "LO = N + 1", "HI = N"],
    ["LO < HI", "(LO + HI) >> 1", "LO = N + 1", "HI = N"],
    ["LO < HI", "LO + (HI - LO + 1) / 2", "LO = N", "HI = N - 1"],
    ["LO <= HI", "LO + (HI - LO) / 2", "LO = N + 1", "HI = N - 1"],
];

/// Loops that count in `usize`.
const ITERATORS: &Forms = &[
    (6, "L: for N in grid::stride($2) {\n$0}"),
    (4, "L: for N in workgroup::stride($2) {\n$0}"),
    (
        4,
        "L: for N in grid::stride(x.len()) {\nh = mix(h, x[N] as u64);\n$0}",
    ),
    (
        3,
        "L: for N in workgroup::stride(y.len().min($2)) {\nh = mix(h, y[N] as u64);\n$0}",
    ),
    (1, "L: for (N, _) in grid::stride_2d($2, $3) {\n$0}"),
    (1, "L: for (_, N) in grid::stride_2d($3, $2) {\n$0}"),
    (1, "L: for (N, _) in ($1..$2).enumerate() {\n$0}"),
    (1, "L: for (N, _) in ($1..$2).zip(0..$3) {\n$0}"),
    (
        2,
        "L: for (N, at) in x[$1..$2].iter().enumerate() {\nh = mix(h, *at as u64);\n$0}",
    ),
    (
        1,
        "L: for (N, at) in y[$1..$2].iter().enumerate().rev() {\nh = mix(h, *at as u64);\n$0}",
    ),
    (
        1,
        "L: for (N, at) in x[..$2].iter().enumerate().step_by($3) {\nh = mix(h, *at as u64);\n$0}",
    ),
    (
        1,
        "L: for (N, at) in y[..$2].chunks($3).enumerate() {\nh = mix(h, at[at.len() - 1] as u64);\n$0}",
    ),
    (
        1,
        "L: for (N, at) in x[..$2].chunks_exact($3).enumerate() {\nh = mix(h, at[0] as u64);\n$0}",
    ),
    (
        1,
        "L: for (N, at) in y[..$2].windows($3).enumerate() {\nh = mix(h, at[1] as u64);\n$0}",
    ),
];

/// Where a loop that is written out tests and steps its counter. `GO` is the test and `STEP` the step.
const ORDERS: &Forms = &[
    (3, "L: while GO {\n$0STEP\n}"),
    (2, "L: while GO {\nSTEP\n$0}"),
    (
        1,
        "L: while GO {\nif (N as usize ^ i) % 3 == 0 {\ntick();\nSTEP\ncontinue;\n}\n$0STEP\n}",
    ),
    (2, "L: loop {\n$0STEP\nif !(GO) {\nbreak;\n}\n}"),
    (1, "L: loop {\n$0if !(GO) {\nbreak;\n}\nSTEP\n}"),
    (1, "L: loop {\nSTEP\n$0if !(GO) {\nbreak;\n}\n}"),
];

/// How such a loop counts: its counter's first value, the test and the step.
const COUNTS: &[(u32, [&str; 3])] = &[
    (3, ["$1", "N < $2", "N.wrapping_add(1)"]),
    (4, ["$1", "N < $2", "N.wrapping_add($3)"]),
    (2, ["$1", "N <= $2", "N.wrapping_add($3)"]),
    (4, ["$1", "N != $2", "N.wrapping_add(1)"]),
    (1, ["$1", "N != $2", "N.wrapping_add($3)"]),
    (2, ["$2", "N > $1", "N.wrapping_sub(1)"]),
    (2, ["$2", "N >= $1", "N.wrapping_sub($3)"]),
    (3, ["$2", "N != $1", "N.wrapping_sub(1)"]),
    (1, ["$3", "N < $2", "N.wrapping_mul(2)"]),
    (1, ["$2", "N > $1", "N / 2"]),
    (1, ["$3", "N <= $2", "N << 1"]),
    (1, ["$2", "N > 0", "N >> 1"]),
    (1, ["$2", "N > $1", "N.wrapping_sub($3)"]),
];

impl Writer {
    /// A loop around a block of this depth, with what comes before and after it.
    pub fn some_loop(&mut self, depth: u32) -> Vec<Node> {
        let counter = self.new_name();
        let mut ty = self.some_type();
        let family = self.random.u32(..100);
        let is_closure = family < 10;
        let form = match family {
            0..10 => self.weighted(FOLDS).to_owned(),
            10..42 => self.weighted(RANGES).to_owned(),
            42..60 => {
                ty = Type::USIZE;
                self.weighted(ITERATORS).to_owned()
            }
            60..70 => self.search(),
            _ => self.written_out(),
        };
        let [low, high] = self.ends(ty);
        let step = match self.percent(40) {
            true => Node::constant(ty, self.choose(&[2, 2, 4, 6, 8])),
            false => self.fixed(ty),
        };

        let outer = self.variables.len();
        let mut statements = Vec::new();
        let follower = self.percent(35).then(|| self.follower(&mut statements));
        self.variables.push(Node::leaf(ty, &counter));
        self.variables.extend(follower.clone());
        self.loops.push((!is_closure).then(|| counter.clone()));
        let mut body = vec![self.block(depth)];
        if let Some(follower) = &follower {
            let position = self.random.usize(..=1);
            body.insert(position, self.advance(follower));
        }
        self.loops.pop();
        self.variables.truncate(outer);

        // `tick` is no statement of the tree, so shrinking cannot make a loop that the twin never leaves.
        let text = form
            .replace("$0", "tick();\n$0")
            .replace('N', &counter)
            .replace('L', &format!("'{counter}"));
        let children = [Node::block(body), low, high, step];
        statements.push(Node::statement(text, children).declaring(&counter));

        let survivor = follower.or((family >= 60).then(|| Node::leaf(ty, &counter)));
        if let Some(survivor) = survivor.filter(|_| self.percent(30)) {
            self.variables.push(survivor);
            statements.push(self.check());
        }
        statements
    }

    fn written_out(&mut self) -> String {
        let [first, test, step] = self.weighted(COUNTS);
        let order = self.weighted(ORDERS);
        let form = order.replace("GO", test);
        let form = form.replace("STEP", &format!("N = {step};"));
        format!("let mut N = {first};\n{form}")
    }

    /// A binary search. The counter is its middle, and afterwards its low end.
    fn search(&mut self) -> String {
        let [test, middle, up, down] = self.choose(SEARCHES);
        let is_above = self.choose(&["(N as usize) < i", "(y[N as usize] as usize) < i"]);
        let form = format!(
            "let mut LO = $1;\nlet mut HI = $2;\nL: while {test} {{\nlet N = {middle};\n$0\
             if {is_above} {{\n{up};\n}} else {{\n{down};\n}}\n}}\nlet N = LO;"
        );
        form.replace("LO", "N_low").replace("HI", "N_high")
    }

    /// The low and the high end of a loop's range.
    fn ends(&mut self, ty: Type) -> [Node; 2] {
        let low = match self.roll(90) {
            0..35 => Node::constant(ty, 0),
            35..45 => self.small(ty),
            45..72 => self.fixed(ty),
            72..80 => self.loaded(ty),
            _ => self.derived().cast(ty),
        };
        let high = match self.random.u32(..100) {
            0..38 => self.argument(ty),
            38..46 => self.loaded(ty),
            46..58 => Node::leaf(Type::USIZE, self.choose(&["x.len()", "y.len()"])).cast(ty),
            58..68 => self.fixed(ty),
            68..85 => {
                let operands = [low.clone(), self.fixed(ty)];
                Node::new(Kind::Integer(ty), "$0.wrapping_add($1)", operands)
            }
            _ => self.derived().cast(ty),
        };
        [low, high]
    }

    /// Declares a second variable for a loop to step.
    fn follower(&mut self, statements: &mut Vec<Node>) -> Node {
        let ty = self.some_type();
        let first = match self.percent(60) {
            true => self.derived().cast(ty),
            false => self.fixed(ty),
        };
        let name = self.new_name();
        let declaration = Node::statement(format!("let mut {name} = $0;"), [first]);
        statements.push(declaration.declaring(&name));
        Node::leaf(ty, name)
    }

    fn advance(&mut self, follower: &Node) -> Node {
        let ty = follower.ty();
        let text = self.choose(&[
            "$0.wrapping_add($1)",
            "$0.wrapping_add($1)",
            "$0.wrapping_sub($1)",
        ]);
        let stepped = Node::new(follower.kind, text, [follower.clone(), self.fixed(ty)]);
        let next = match self.random.u32(..10) {
            0 => self.chain(follower.clone(), &[1]),
            1 => self.chain(stepped, &[1]),
            _ => stepped,
        };
        Node::statement(format!("{follower} = $0;"), [next])
    }
}

//! Integers and conditions.
//!
//! The analysis has exact bounds for a chain of steps from one varying value, where each step's other operand is
//! the same in the whole launch. Only exact bounds show an error of one, so most expressions are such chains.

use super::tree::{Kind, Node, Type};
use super::writer::Writer;

/// The scalar arguments.
const ARGUMENTS: [(u32, (&str, Type)); 10] = [
    (5, ("s.a", Type::USIZE)),
    (5, ("s.b", Type::USIZE)),
    (1, ("s.c", Type::ISIZE)),
    (3, ("s.d", Type::U32)),
    (2, ("s.e", Type::I32)),
    (1, ("s.f", Type::U16)),
    (1, ("s.g", Type::I16)),
    (1, ("s.k", Type::U8)),
    (1, ("s.l", Type::I8)),
    (1, ("s.m", Type::U16)),
];

/// The operations on two integers of one type, where `T` is that type. They wrap whatever the profile.
const OPERATIONS: [(u32, &str); 30] = [
    (20, "$0.wrapping_add($1)"),
    (8, "$0.wrapping_sub($1)"),
    (6, "$1.wrapping_sub($0)"),
    (10, "$0.wrapping_mul($1)"),
    (6, "($0 / $1)"),
    (2, "($1 / $0.max(1))"),
    (8, "($0 % $1)"),
    (2, "($1 % $0.max(1))"),
    (4, "($0 & $1)"),
    (2, "($0 & !$1)"),
    (2, "($0 | $1)"),
    (2, "($0 ^ $1)"),
    (8, "$0.min($1)"),
    (4, "$0.max($1)"),
    (2, "$0.wrapping_shl($1 as u32)"),
    (3, "$0.wrapping_shr($1 as u32)"),
    (3, "$0.saturating_sub($1)"),
    (2, "$1.saturating_sub($0)"),
    (1, "$0.saturating_add($1)"),
    (1, "$0.saturating_mul($1)"),
    (1, "(!$0).wrapping_add($1)"),
    (1, "($0.abs_diff($1) as T)"),
    (1, "$0.rem_euclid($1)"),
    (1, "$0.div_euclid($1)"),
    (1, "(not_inlined($0 as u64, $1 as u64) as T)"),
    (1, "$0.midpoint($1)"),
    (1, "$0.checked_add($1).unwrap()"),
    (1, "$0.checked_sub($1).unwrap()"),
    (1, "$0.checked_mul($1).unwrap_or(0)"),
    (1, "$0.wrapping_add($1.count_ones() as T)"),
];

/// The neighbours of `$0` on a ring or a line of `$1` elements, as stencils write them.
const WRAPS: [&str; 8] = [
    "(if $0 + 1 == $1 { 0 } else { $0 + 1 })",
    "(if $0 == $1 - 1 { 0 } else { $0 + 1 })",
    "(if $0 == 0 { $1 - 1 } else { $0 - 1 })",
    "((if $0 == 0 { $1 } else { $0 }) - 1)",
    "(if $0 + 1 < $1 { $0 + 1 } else { $0 })",
    "(if $0 >= $1 { $0 - $1 } else { $0 })",
    "(($0 + $1 - 1) % $1)",
    "($0 - 1).max(0).min($1 - 1)",
];

/// What only signed integers are put through.
const SIGNED: [&str; 5] = [
    "($0 - $1).wrapping_abs()",
    "($0 - $1).signum()",
    "(-$0 + $1)",
    "(if $0 - $1 < 0 { $0 } else { $0 - $1 })",
    "(if $0 < 0 { $0 + $1 } else { $0 })",
];

impl Writer {
    /// A value that differs between work-items.
    pub fn position(&mut self) -> Node {
        let axis = self.axis();
        let on_axes = if self.names_axes { 4 } else { 1 };
        let text = self.weighted(&[
            (10, "i"),
            (on_axes, "j"),
            (2, "workitem::local_index()"),
            (2, "workitem::global_index()"),
            (1, "workgroup::index()"),
            (on_axes, "workitem::local_id().?"),
            (3 * on_axes, "workitem::global_id().?"),
            (on_axes, "workgroup::id().?"),
        ]);
        Node::leaf(Type::USIZE, text.replace('?', axis))
    }

    fn axis(&mut self) -> &'static str {
        match self.names_axes {
            true => self.choose(&["x", "y", "y", "z"]),
            false => "x",
        }
    }

    /// A scalar argument, a length or a size of the launch.
    pub fn argument(&mut self, ty: Type) -> Node {
        if self.roll(88) >= 82 {
            let size = self.choose(&[
                "x.len()",
                "y.len()",
                "workgroup::work_items()",
                "grid::work_items()",
                "grid::workgroups()",
                "workgroup::size().?",
                "grid::size().?",
            ]);
            return Node::leaf(Type::USIZE, size.replace('?', self.axis())).cast(ty);
        }
        // Half the time it tries for an argument that needs no cast.
        let tries = self.choose(&[1, 6]);
        let mut chosen = self.weighted(&ARGUMENTS);
        for _ in 1..tries {
            if chosen.1 != ty {
                chosen = self.weighted(&ARGUMENTS);
            }
        }
        Node::leaf(chosen.1, chosen.0).cast(ty)
    }

    pub fn small(&mut self, ty: Type) -> Node {
        Node::constant(ty, self.choose(&[1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 12, 16, 31]))
    }

    /// A constant near a power of two, or near its negation.
    fn large(&mut self, ty: Type) -> Node {
        let bit = self.choose(&[0, 2, ty.bits / 2 - 1, ty.bits / 2, ty.bits - 1, 20, 33]);
        let near = (1i64 << bit).wrapping_add(self.random.i64(-2..=1));
        let sign = self.choose(&[1, 1, -1]);
        Node::constant(ty, near.wrapping_mul(sign))
    }

    /// A value that is the same in the whole launch.
    pub fn fixed(&mut self, ty: Type) -> Node {
        if ty.is_signed() && self.percent(20) {
            let positive = self.fixed(ty);
            return Node::new(positive.kind, "$0.wrapping_neg()", [positive]);
        }
        match self.roll(80) {
            0..3 => {
                let tested = self.argument(ty);
                let operands = [tested, self.small(ty), self.fixed(ty), self.fixed(ty)];
                Node::new(
                    Kind::Integer(ty),
                    "(if $0 < $1 { $2 } else { $3 })",
                    operands,
                )
            }
            3..44 => self.argument(ty),
            44..80 => self.small(ty),
            80..90 => self.large(ty),
            _ => {
                let argument = self.argument(ty);
                let other = self.fixed(ty);
                self.combine(argument, other)
            }
        }
    }

    fn combine(&mut self, left: Node, right: Node) -> Node {
        let ty = left.ty();
        let text = self.weighted(&OPERATIONS).replace('T', &ty.to_string());
        Node::new(left.kind, text, [left, right])
    }

    /// Applies one operation to a value.
    fn step(&mut self, value: Node) -> Node {
        let ty = value.ty();
        match self.roll(80) {
            0..8 => {
                let size = self.argument(ty);
                Node::new(value.kind, self.choose(&WRAPS), [value, size])
            }
            8..14 if ty.is_signed() => {
                let other = self.fixed(ty);
                Node::new(value.kind, self.choose(&SIGNED), [value, other])
            }
            8..56 => {
                let other = self.fixed(ty);
                self.combine(value, other)
            }
            56..61 => {
                let other = self.other_variable().cast(ty);
                self.combine(value, other)
            }
            61..68 => {
                let most = self.choose(&[3, 3, ty.bits - 1]);
                let direction = self.choose(&["<<", ">>"]);
                let text = format!("($0 {direction} {})", self.random.u32(1..=most));
                Node::new(value.kind, text, [value])
            }
            68..76 => {
                let condition = self.condition(&value);
                let other = match self.percent(50) {
                    true => self.fixed(ty),
                    false => self.step(value.clone()),
                };
                let text =
                    self.choose(&["(if $0 { $1 } else { $2 })", "(if $0 { $2 } else { $1 })"]);
                Node::new(value.kind, text, [condition, value, other])
            }
            76..96 => {
                let other_type = self.any_type();
                self.step(value.cast(other_type)).cast(ty)
            }
            _ => {
                let index = value.cast(Type::USIZE);
                Node::new(Kind::Integer(Type::U8), "y[$0]", [index]).cast(ty)
            }
        }
    }

    /// Applies one of these numbers of operations to a value.
    pub fn chain(&mut self, value: Node, lengths: &[u32]) -> Node {
        (0..self.choose(lengths)).fold(value, |value, _| self.step(value))
    }

    /// A short chain from a variable, in the part's usual type.
    pub fn derived(&mut self) -> Node {
        let ty = self.some_type();
        let start = self.variable().cast(ty);
        self.chain(start, &[0, 0, 0, 0, 1, 1, 1, 2])
    }

    /// A chain that is no index, and so may be large. It is mostly in 64 bits, which a fast entry narrows.
    pub fn value(&mut self) -> Node {
        let ty = match self.percent(75) {
            true => Type::USIZE,
            false => self.any_type(),
        };
        let variable = self.variable().cast(ty);
        let start = match self.random.u32(..4) {
            0 => variable,
            1 => self.argument(ty),
            2 => {
                let argument = self.argument(ty);
                self.combine(argument, variable)
            }
            _ => {
                let large = self.large(ty);
                self.combine(variable, large)
            }
        };
        self.chain(start, &[1, 2, 2, 3])
    }

    /// A test of a value, or of something close to it.
    pub fn condition(&mut self, value: &Node) -> Node {
        if self.roll(80) >= 72 {
            let first = self.condition(value);
            let tested = self.variable();
            let second = self.condition(&tested);
            let joint = self.choose(&["&&", "&&", "||", "||", "&", "|", "^"]);
            return Node::new(Kind::Condition, format!("($0 {joint} $1)"), [first, second]);
        }
        let ty = match self.roll(80) {
            0..80 => value.ty(),
            _ => self.any_type(),
        };
        let value = match self.percent(8) {
            true => self.loaded(ty),
            false => value.clone().cast(ty),
        };
        let tested = match self.roll(70) {
            0..55 => value,
            55..70 => {
                let text = self.choose(&["$0.wrapping_add($1)", "$0.wrapping_sub($1)"]);
                Node::new(value.kind, text, [value, self.small(ty)])
            }
            70..90 => self.step(value),
            _ => self.argument(ty),
        };
        let limit = match self.random.u32(..100) {
            0..84 => self.fixed(ty),
            84..90 => Node::constant(ty, 0),
            _ => self.other_variable().cast(ty),
        };
        let text = self.weighted(&[
            (4, "($0 < $1)"),
            (4, "($0 <= $1)"),
            (3, "($0 > $1)"),
            (3, "($0 >= $1)"),
            (1, "($0 == $1)"),
            (1, "($0 != $1)"),
            (1, "($2..$1).contains(&$0)"),
            (1, "($2..=$1).contains(&$0)"),
        ]);
        let mut operands = vec![tested, limit];
        operands.extend(text.contains("$2").then(|| self.fixed(ty)));
        Node::new(Kind::Condition, text, operands)
    }
}

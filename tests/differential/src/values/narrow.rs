//! Integers that use only some of their bits, and words that are packed from pieces of others.
//!
//! A back end looks for such values, since it has cheaper instructions for them. It goes wrong when it
//! is mistaken about the unused bits, or forgets the one case that does not fit.

use super::Writer;
use super::expression::Shape;
use super::operations::{self, BASIC, DIVISION};
use super::tree::Expr;
use super::types::Type;

/// A way to make some bits of a value known.
#[derive(Clone, Copy)]
enum Narrowing {
    /// A value of the first type, which is widened with the sign of the second.
    Widened(Type, Type),
    ShiftedRight(u32),
    ShiftedLeft(u32),
    /// Only this many low bits are kept.
    Masked(u32),
    /// A value that is limited to the range of this type.
    Clamped(Type),
}

impl Writer {
    /// An operation whose operands are narrow, mostly all in the same way.
    pub(super) fn on_narrow_operands(&mut self, ty: Type, shape: Shape) -> Expr {
        let template = match self.random.u32(..4) {
            0 => self.choose(DIVISION),
            1 => self.template(&operations::families(ty)),
            _ => self.choose(BASIC),
        };
        let common = self.narrowing(ty);
        self.fill_with(template, ty, ty, shape, |writer, shape| {
            match writer.random.u32(..8) {
                0 => writer.expression(ty, shape),
                1 => {
                    let own = writer.narrowing(ty);
                    writer.narrowed(ty, own, shape)
                }
                _ => writer.narrowed(ty, common, shape),
            }
        })
    }

    fn narrowing(&mut self, ty: Type) -> Narrowing {
        let distance = ty.shift(&mut self.random);
        let halvings = self.choose(&[1, 1, 2, 3]);
        let bits = (ty.bits() >> halvings).max(8);
        let narrow = Type::integer(bits, self.random.bool());
        match self.random.u32(..12) {
            0..4 if bits < ty.bits() => Narrowing::Widened(narrow, narrow),
            4 | 5 if bits < ty.bits() => {
                Narrowing::Widened(narrow, Type::integer(bits, !narrow.is_signed()))
            }
            6 if bits < ty.bits() => Narrowing::Clamped(narrow),
            7 => Narrowing::ShiftedLeft(distance),
            8 => Narrowing::Masked(distance),
            _ => Narrowing::ShiftedRight(distance),
        }
    }

    fn narrowed(&mut self, ty: Type, narrowing: Narrowing, shape: Shape) -> Expr {
        let Narrowing::Widened(from, through) = narrowing else {
            let value = self.expression(ty, shape);
            return narrow(value, narrowing);
        };
        // What is widened is often itself a field of something.
        let value = match self.one_in(3) {
            true => {
                let inner = self.narrowing(from);
                self.narrowed(from, inner, shape)
            }
            false => self.expression(from, shape),
        };
        value.cast(through).cast(ty)
    }

    /// A word whose bytes or halves are pieces of up to three values.
    pub(super) fn packed(&mut self, ty: Type, shape: Shape) -> Expr {
        let piece_bits = if ty.bits() > 16 && self.one_in(4) {
            ty.bits() / 2
        } else {
            8.max(ty.bits() / 8)
        };
        let sources = self.sources(ty, piece_bits, shape.below());
        let as_array = piece_bits == 8 && !self.one_in(3);
        let mut pieces = Vec::new();
        for place in 0..ty.bits() / piece_bits {
            let source = self.random.usize(..sources.len());
            let piece = self.random.u32(..sources[source].ty.bits() / piece_bits);
            pieces.push(match self.random.u32(..12) {
                0 if as_array => self.choose(&["0", "255"]).to_owned(),
                _ if as_array => format!("s{source}.to_le_bytes()[{piece}]"),
                _ => {
                    let field = format!("(s{source} >> {}) as u{piece_bits}", piece * piece_bits);
                    format!("({field} as {ty}) << {}", place * piece_bits)
                }
            });
        }
        let word = match as_array {
            true => format!("{ty}::from_le_bytes([{}])", pieces.join(", ")),
            false => pieces.join(" | "),
        };
        let names = (0..sources.len()).map(|source| format!("s{source},"));
        let holes = "$,".repeat(sources.len());
        let text = format!(
            "(match ({holes}) {{ ({}) => {word} }})",
            names.collect::<String>()
        );
        Expr::new(ty, text, sources)
    }

    /// The values that a word is packed from. One is often a shifted copy of another.
    fn sources(&mut self, word: Type, piece_bits: u32, shape: Shape) -> Vec<Expr> {
        let mut sources: Vec<Expr> = Vec::new();
        for _ in 0..self.choose(&[1, 2, 2, 2, 3]) {
            let ty = match self.one_in(3) {
                true => self.some_type_that(|ty| ty.is_integer() && ty.bits() >= piece_bits),
                false => Type::integer(word.bits(), self.random.bool()),
            };
            let narrowing = self.narrowing(ty);
            let source = match (self.random.u32(..4), sources.last()) {
                (0, Some(other)) => narrow(other.clone().cast(ty), narrowing),
                (1, _) => self.expression(ty, shape),
                _ => self.narrowed(ty, narrowing, shape),
            };
            sources.push(source);
        }
        sources
    }
}

/// Narrows a value that already has the wide type.
fn narrow(value: Expr, narrowing: Narrowing) -> Expr {
    let ty = value.ty;
    match narrowing {
        Narrowing::Widened(_, through) => value.cast(through).cast(ty),
        Narrowing::ShiftedRight(distance) => value.inside(format!("($ >> {distance})")),
        Narrowing::ShiftedLeft(distance) => value.inside(format!("($ << {distance})")),
        Narrowing::Masked(bits) => value.inside(format!("($ & {})", ty.literal(!(-1 << bits)))),
        Narrowing::Clamped(to) if ty.is_signed() => {
            value.inside(format!("$.clamp({to}::MIN as {ty}, {to}::MAX as {ty})"))
        }
        Narrowing::Clamped(to) => value.inside(format!("$.min({to}::MAX as {ty})")),
    }
}

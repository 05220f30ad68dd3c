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
    /// The same for the bits of that value from this one up.
    Field(Type, u32, Type),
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

    /// An operation on bytes or halves of other values, which instructions can select for themselves.
    pub(super) fn on_unpacked_operands(&mut self) -> Expr {
        let ty = Type::integer(self.choose(&[16, 32, 32, 32, 64]), self.random.bool());
        let template = match self.random.bool() {
            true => self.choose(BASIC),
            false => self.template(&operations::families(ty)),
        };
        self.fill_with(template, ty, ty, Shape::lanes(1), |writer, shape| {
            if writer.one_in(4) {
                return writer.leaf(ty, shape.spread);
            }
            let from = Type::integer(writer.choose(&[16, 32]), !writer.one_in(3));
            let through = Type::integer(writer.choose(&[8, 16, 16]), writer.random.bool());
            let distance = 8 * writer.random.u32(1..from.bits() / 8);
            writer.narrowed(ty, Narrowing::Field(from, distance, through), shape)
        })
    }

    fn narrowing(&mut self, ty: Type) -> Narrowing {
        let distance = ty.shift(&mut self.random);
        let halvings = self.choose(&[1, 1, 1, 2, 2, 3]);
        let bits = (ty.bits() >> halvings).max(8);
        let narrow = Type::integer(bits, self.random.bool());
        let through = Type::integer(bits, narrow.is_signed() != self.one_in(3));
        match self.random.u32(..15) {
            0..5 if bits < ty.bits() => Narrowing::Widened(narrow, through),
            5..8 if bits < ty.bits() => {
                let through = Type::integer(bits, self.random.bool());
                Narrowing::Field(narrow, narrow.shift(&mut self.random), through)
            }
            8 if bits < ty.bits() => Narrowing::Clamped(narrow),
            9 => Narrowing::ShiftedLeft(distance),
            10 => Narrowing::Masked(distance),
            _ => Narrowing::ShiftedRight(distance),
        }
    }

    fn narrowed(&mut self, ty: Type, narrowing: Narrowing, shape: Shape) -> Expr {
        let value = match narrowing {
            Narrowing::Widened(from, _) if self.one_in(4) => {
                let inner = self.narrowing(from);
                self.narrowed(from, inner, shape)
            }
            Narrowing::Widened(from, _) => self.expression(from, shape),
            // A field of an input would only become a narrower load.
            Narrowing::Field(from, ..) if shape.depth == 0 => {
                let template = self.choose(BASIC);
                self.fill(template, from, from, shape)
            }
            Narrowing::Field(from, ..) => self.expression(from, shape),
            _ => self.expression(ty, shape),
        };
        narrow(value, ty, narrowing)
    }

    /// A word whose bytes or halves are pieces of up to three values.
    pub(super) fn packed(&mut self, ty: Type, shape: Shape) -> Expr {
        // The instructions that move bytes work on 32 bits.
        if ty.bits() > 32 && self.random.bool() {
            return self.packed(Type::U32, shape).cast(ty);
        }
        let piece_bits = if ty.bits() > 16 && self.one_in(4) {
            ty.bits() / 2
        } else {
            8.max(ty.bits() / 8)
        };
        let sources = self.sources(ty, piece_bits, shape.below());
        let as_array = piece_bits == 8 && !self.one_in(3);
        let mut pieces = Vec::new();
        let counts = Vec::from_iter(sources.iter().map(|source| source.ty.bits() / piece_bits));
        let mut previous = None;
        for place in 0..ty.bits() / piece_bits {
            let (source, piece) = self.next_piece(&counts, previous);
            previous = Some((source, piece));
            pieces.push(match self.random.u32(..20) {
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

    /// Chooses a source and a piece of it, given how many pieces each has.
    fn next_piece(&mut self, counts: &[u32], previous: Option<(usize, u32)>) -> (usize, u32) {
        // Programs mostly move runs of pieces.
        if let Some((source, piece)) = previous
            && piece + 1 < counts[source]
            && self.random.bool()
        {
            return (source, piece + 1);
        }
        let source = self.random.usize(..counts.len());
        // The upper pieces are those that narrowing has filled, so they come up more often.
        let lowest = if self.one_in(3) {
            counts[source] / 2
        } else {
            0
        };
        (source, self.random.u32(lowest..counts[source]))
    }

    fn sign_bytes(&mut self, ty: Type) -> Narrowing {
        let half = Type::integer(ty.bits() / 2, true);
        match self.one_in(4) {
            true => Narrowing::Widened(half, half),
            false => Narrowing::ShiftedRight(8 * self.random.u32(1..=ty.bits() / 16)),
        }
    }

    /// The values that a word is packed from. One is often a shifted copy of another.
    fn sources(&mut self, word: Type, piece_bits: u32, shape: Shape) -> Vec<Expr> {
        let mut sources: Vec<Expr> = Vec::new();
        for _ in 0..self.choose(&[1, 1, 2, 2, 2, 2, 3]) {
            let ty = match self.one_in(4) {
                true => self.some_type_that(|ty| ty.is_integer() && ty.bits() >= piece_bits),
                false => Type::integer(word.bits(), !self.one_in(3)),
            };
            // Zeros fold away before the back end sees them, but whole bytes of a sign do not.
            let narrowing = match ty.is_signed() && ty.bits() > 8 && !self.one_in(3) {
                true => self.sign_bytes(ty),
                false => self.narrowing(ty),
            };
            let source = match (self.random.u32(..4), sources.last()) {
                (0, Some(other)) => narrow(other.clone(), ty, narrowing),
                (1, _) => self.expression(ty, shape),
                _ => self.narrowed(ty, narrowing, shape),
            };
            sources.push(source);
        }
        sources
    }
}

/// Makes a narrow value of type `ty` from any integer.
fn narrow(value: Expr, ty: Type, narrowing: Narrowing) -> Expr {
    let value = match narrowing {
        Narrowing::Widened(from, _) | Narrowing::Field(from, ..) => value.cast(from),
        _ => value.cast(ty),
    };
    match narrowing {
        Narrowing::Widened(_, through) => value.cast(through).cast(ty),
        Narrowing::Field(_, distance, through) => value
            .inside(format!("($ >> {distance})"))
            .cast(through)
            .cast(ty),
        Narrowing::ShiftedRight(distance) => value.inside(format!("($ >> {distance})")),
        Narrowing::ShiftedLeft(distance) => value.inside(format!("($ << {distance})")),
        Narrowing::Masked(bits) => value.inside(format!("($ & {})", ty.literal(!(-1 << bits)))),
        Narrowing::Clamped(to) if ty.is_signed() => {
            value.inside(format!("$.clamp({to}::MIN as {ty}, {to}::MAX as {ty})"))
        }
        Narrowing::Clamped(to) => value.inside(format!("$.min({to}::MAX as {ty})")),
    }
}

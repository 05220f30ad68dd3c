//! Statements in which work-items affect each other: wave operations, exchanges through LDS, and atomics.

use super::Writer;
use super::expression::Shape;
use super::operations::{BASIC, BASIC_FLOAT};
use super::statement::Place;
use super::tree::{Spread, Statement};
use super::types::Type;

/// How many cells of each type there are. As in `fuzz_support::values`.
const CELLS: usize = 64;
/// A statement has two cells that lanes choose between, and one for the old values.
const CELLS_OF_A_STATEMENT: usize = 3;

/// Each gives a `u64`.
const VOTES: &[&str] = &[
    "wave::ballot($)~",
    "wave::ballot($)~",
    "u64::from(wave::any($)~)",
    "u64::from(wave::all($)~)",
    "wave::rank(wave::ballot($)~) as u64",
    "wave::active()~",
    "wave::active()~",
    "u64::from(wave::is_first()~)",
];
const FOLDS: &[&str] = &[
    "sum",
    "sum",
    "min",
    "max",
    "inclusive_sum",
    "exclusive_sum",
    "broadcast_first",
    "peers",
];

impl Writer {
    pub(super) fn wave_operation(&mut self, place: Place) -> Statement {
        match self.random.u32(..3) {
            0 => {
                let vote = self.choose(VOTES);
                let condition = vote.contains('$').then(|| self.condition(Shape::lanes(1)));
                Statement::new(format!("v0 = mix(v0, {vote});"), Vec::from_iter(condition))
            }
            1 => {
                let ty = self.some_type_that(|ty| ty.is_integer() && ty.is_plain_bits());
                let value = self.expression(ty, Shape::lanes(1));
                let fold = self.choose(FOLDS);
                Statement::new(
                    format!("v0 = mix(v0, wave::{fold}($)~ as u64);"),
                    vec![value],
                )
            }
            _ => self.shuffle(place),
        }
    }

    /// Combines a value with that of another lane, which on AMD may become one instruction.
    fn shuffle(&mut self, place: Place) -> Statement {
        let ty = self.some_type_that(Type::is_plain_bits);
        let mut operands = vec![self.expression(ty, Shape::lanes(1))];
        let function = self.choose(&[
            "shuffle_xor",
            "shuffle_xor",
            "shuffle_up",
            "shuffle_down",
            "shuffle",
        ]);
        let argument = match self.one_in(4) {
            true => {
                operands.push(self.index(Shape::lanes(0)));
                "$ % 70".to_owned()
            }
            false => self.choose(&[1, 1, 2, 3, 4, 8, 16, 32]).to_string(),
        };
        let shifts = [
            "$.wrapping_shl($ as u32)",
            "$.wrapping_shr($ as u32)",
            "$.wrapping_sub($)",
        ];
        let template = match ty.is_float() {
            true => self.choose(BASIC_FLOAT),
            false if self.one_in(3) => self.choose(&shifts),
            false => self.choose(BASIC),
        };
        let [left, right] = self.choose(&[["own", "got"], ["got", "own"]]);
        let mut word = template.replacen('$', left, 1).replacen('$', right, 1);
        if ty.is_float() {
            word += ".settled().to_bits()";
        }
        // What comes from a lane that does not take part is unspecified.
        let guard = match place.converged && self.whole_waves {
            true => String::new(),
            false => format!(
                "if wave::active()~ >> source_of_{function}(wave::lane(), by, wave::size()) & 1 == 1 "
            ),
        };
        let text = format!(
            "{{ let own = $; let by: usize = {argument}; let got = wave::{function}(own, by)~; \
             let both = {word}; {guard}{{ v0 = mix(v0, both as u64); }} }}"
        );
        Statement::new(text, operands)
    }

    /// Every work-item writes its element of LDS, and reads that of another.
    pub(super) fn exchange(&mut self) -> Statement {
        if self.one_in(5) {
            let vote = self.condition(Shape::lanes(1));
            return Statement::new(
                "v0 = mix(v0, workgroup::barrier_count($)~ as u64);",
                vec![vote],
            );
        }
        let (ty, length) = self.tile;
        let mut operands =
            Vec::from_iter((0..length).map(|_| self.expression(ty, Shape::lanes(0))));
        operands.push(self.index(Shape::lanes(1)));
        let given = vec!["$"; length].join(", ");
        let mut text = format!(
            "{{ tile.set(workitem::local_index(), [{given}]); workgroup::barrier()~; \
             let got: [{ty}; {length}] = tile.get($ % workgroup::work_items()); workgroup::barrier()~; "
        );
        for element in 0..length {
            let index = self.random.usize(..self.scope.variables.len());
            let own = self.scope.variables[index];
            let got = own.cast(ty).replace('$', &format!("got[{element}]"));
            let operator = if own.is_float() { '-' } else { '^' };
            text += &format!("v{index} = v{index} {operator} {got}; ");
        }
        Statement::new(text + "}", operands)
    }

    pub(super) fn has_free_cells(&self) -> bool {
        (self.atomics + 1) * CELLS_OF_A_STATEMENT <= CELLS
    }

    /// An atomic operation on cells of its own, whose result is the same in every order.
    pub(super) fn atomic(&mut self) -> Statement {
        let first = self.atomics * CELLS_OF_A_STATEMENT;
        self.atomics += 1;
        let (cells, ty) = self.choose(&[
            ("floats", Type::F32),
            ("floats", Type::F32),
            ("doubles", Type::F64),
            ("words", Type::U32),
            ("longs", Type::U64),
        ]);
        let mut operands = Vec::new();
        let mut cell = format!("{cells}[{first}]");
        if self.one_in(3) {
            operands.push(self.index(Shape::lanes(0)));
            cell = format!("{cells}[{first} + $ % 2]");
        }
        if self.random.bool() {
            // Where all add the same, the old values are also the same in every order, apart from who gets which.
            let shape = Shape {
                depth: 1,
                spread: Spread::Launch,
            };
            operands.push(self.expression(ty, shape));
            let method = self.choose(&["fetch_add", "fetch_add", "fetch_sub"]);
            let (step, bits) = if ty.is_float() {
                ("$.normal()", ".to_bits()")
            } else {
                ("$", "")
            };
            let update = format!("{cell}.{method}({step})");
            let text = match self.one_in(3) {
                true => format!("longs[{}].fetch_add({update}{bits} as u64);", first + 2),
                false => format!("{update};"),
            };
            return Statement::new(text, operands);
        }
        let spread = self.choose(&[Spread::Workgroup, Spread::Lane]);
        let shape = Shape { depth: 1, spread };
        let mut methods = vec!["fetch_add", "fetch_sub", "fetch_min", "fetch_max"];
        if ty.is_float() {
            // Sums of so few bits are exact.
            operands.push(self.expression(Type::U32, shape));
            let method = self.choose(&methods);
            return Statement::new(
                format!("{cell}.{method}(($ % 16) as {ty} - 7.5);"),
                operands,
            );
        }
        methods.extend(["fetch_or", "fetch_and", "fetch_xor"]);
        operands.push(self.expression(ty, shape));
        Statement::new(format!("{cell}.{}($);", self.choose(&methods)), operands)
    }
}

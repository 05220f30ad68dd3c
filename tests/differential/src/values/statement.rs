//! Random statements: results, assignments, arrays, branches and loops.

use super::expression::Shape;
use super::operations;
use super::tree::{Block, Body, Expr, OUTPUT_SLOTS, Spread, Statement};
use super::types::Type;
use super::{Theme, Writer};

/// From those that LLVM keeps in registers to those that need scratch memory.
const ARRAY_LENGTHS: &[usize] = &[3, 4, 8, 13, 16, 40, 50, 70];

/// A callee's arrays are this small, so that three of its frames fit on the stack.
const MOST_CALLEE_ARRAY_BYTES: usize = 400;

/// How deep blocks nest.
const MOST_BLOCKS: u32 = 2;

/// Where a statement stands.
#[derive(Clone, Copy)]
pub struct Place {
    /// How many more blocks may open.
    depth: u32,
    /// Whether every work-item of the workgroup gets here, as barriers need.
    pub converged: bool,
    /// The ways to leave the loop that are allowed here.
    exits: &'static [&'static str],
    /// Whether the manual says which lanes are together here.
    pub lanes_known: bool,
}

impl Place {
    pub const TOP: Self = Self {
        depth: MOST_BLOCKS,
        converged: true,
        exits: &[],
        lanes_known: true,
    };
}

impl Writer {
    /// Gives a function its variables and arrays. Those of a callee start from its parameters.
    pub(super) fn declare(&mut self, body: &mut Body) {
        let mut types = vec![Type::U32, self.tile.0];
        types.extend(self.favourites);
        for (index, &ty) in types.iter().enumerate() {
            let value = match self.scope.is_callee {
                true => self.parameter(index % 2).cast(ty),
                false => self.load(ty, Spread::Lane),
            };
            let statement = Statement::new(format!("let mut v{index} = $;"), vec![value]);
            body.declarations.push((format!("v{index}"), statement));
        }
        self.scope.variables = types;

        // The loops declare these again. Here they serve a loop's body that shrinking has taken out of it.
        for depth in 0..=MOST_BLOCKS {
            let statement = Statement::new(format!("let n{depth} = 0u32;"), Vec::new());
            body.declarations.push((format!("n{depth}"), statement));
        }
        let statement = Statement::new("let mut done = false;", Vec::new());
        body.declarations.push(("done".into(), statement));

        if self.scope.is_callee || self.theme == Theme::Flow && self.random.bool() {
            self.declare_arrays(body);
        }
    }

    fn declare_arrays(&mut self, body: &mut Body) {
        let ty = self.some_type();
        let mut length = self.choose(ARRAY_LENGTHS);
        if self.scope.is_callee {
            length = length.max(self.choose(ARRAY_LENGTHS));
            length = length.min(MOST_CALLEE_ARRAY_BYTES * 8 / ty.bits() as usize);
        }
        for name in ["a0", "a1"] {
            let first = self.leaf(ty, Spread::Lane);
            let step = ty.cast(Type::USIZE).replace('$', "k");
            let array = match self.random.u32(..3) {
                0 if ty.is_float() => format!("core::array::from_fn(|k| $ + {step})"),
                0 => format!("core::array::from_fn(|k| $ ^ {step})"),
                _ => format!("[$; {length}]"),
            };
            let text = format!("let mut {name}: [{ty}; {length}] = {array};");
            body.declarations
                .push((name.into(), Statement::new(text, vec![first])));
        }
        self.scope.arrays = Some((ty, length));
    }

    /// What a function has computed: its variables, and some elements of each array.
    pub(super) fn state(&mut self) -> Vec<Expr> {
        let mut values =
            Vec::from_iter((0..self.scope.variables.len()).map(|index| self.variable(index)));
        if let Some((ty, length)) = self.scope.arrays {
            for array in ["a0", "a1"] {
                let index = self.leaf(Type::U32, Spread::Lane);
                let text = format!("{array}[$ as usize % {length}]");
                values.push(Expr {
                    spread: Spread::Lane,
                    ..Expr::new(ty, text, vec![index])
                });
            }
        }
        values
    }

    /// The first of `count` neighbouring slots for results of this type.
    fn slots(&mut self, ty: Type, count: usize) -> usize {
        let used = self
            .outputs
            .iter()
            .filter(|&&other| other == ty.stored())
            .count();
        self.outputs.extend(std::iter::repeat_n(ty.stored(), count));
        used * self.output_step % (OUTPUT_SLOTS + 1 - count)
    }

    /// Stores a value where the host compares it.
    pub(super) fn output(&mut self, value: Expr) -> Statement {
        let slot = self.slots(value.ty, 1);
        store(&slot.to_string(), value)
    }

    /// An expression that depends on no statement, alone or over neighbouring inputs, which LLVM may vectorise.
    pub(super) fn lone_result(&mut self) -> Statement {
        self.scope.recent.clear();
        let ty = self.some_type();
        if self.one_in(7) {
            // A wrong belief that lanes agree shows in an address, of which one lane's is then used for all.
            let index = self.masked_index(Shape::lanes(0));
            let value = self.lookup(ty, index);
            return self.output(value);
        }
        if self.one_in(10) && ty.bits() <= 32 {
            let count = self.choose(&[2, 4]);
            let first = self.slots(ty, count);
            self.scope.loops = 1;
            self.scope.in_vector = true;
            let value = self.expression(ty, Shape::lanes(2));
            self.scope.loops = 0;
            self.scope.in_vector = false;
            let store = store(&format!("{first} + n0 as usize"), value);
            return Statement::new(
                format!("for n0 in 0..{count}u32 {{ {} }}", store.text),
                store.operands,
            );
        }
        let shape = Shape {
            depth: self.choose(&[1, 2, 2, 2, 3]),
            spread: if self.one_in(6) {
                Spread::Workgroup
            } else {
                Spread::Lane
            },
        };
        let value = self.expression(ty, shape);
        self.output(value)
    }

    /// The same for a packed word, or for an operation on unpacked fields.
    pub(super) fn lone_word(&mut self) -> Statement {
        self.scope.recent.clear();
        if self.one_in(3) {
            let value = self.on_unpacked_operands();
            return self.output(value);
        }
        let ty = Type::integer(self.choose(&[16, 32, 32, 32, 32, 64]), false);
        let depth = self.choose(&[1, 1, 1, 2]);
        let value = self.packed(ty, Shape::lanes(depth));
        self.output(value)
    }

    pub(super) fn statement(&mut self, place: Place) -> Statement {
        self.scope.recent.clear();
        let is_uniform = self.one_in(3);
        let shape = Shape {
            depth: 1,
            spread: if is_uniform {
                Spread::Workgroup
            } else {
                Spread::Lane
            },
        };
        let in_kernel = !self.scope.is_callee;
        let has_waves = self.theme == Theme::Waves && place.lanes_known;
        let inner = Place {
            depth: place.depth.saturating_sub(1),
            converged: place.converged && is_uniform,
            // After an exit from a nested `if`, NVIDIA's lanes may take part in several groups.
            exits: if has_waves { &[] } else { place.exits },
            ..place
        };
        if has_waves && self.random.u32(..5) < 2 {
            return self.wave_operation(place);
        }
        match (self.random.u32(..24), self.scope.arrays) {
            (0..4, _) if place.depth > 0 => self.branch(shape, inner),
            (4..9, _) if place.depth > 0 => self.repetition(shape, inner),
            (4..12, _) if !place.exits.is_empty() => self.exit(place.exits, shape, inner),
            (12 | 13, _) if in_kernel && place.converged => self.exchange(),
            (14 | 15, _) if in_kernel && self.has_free_cells() => self.atomic(),
            (16, _) if in_kernel => {
                let ty = self.some_type();
                let value = self.expression(ty, Shape::lanes(2));
                self.output(value)
            }
            (12..20, Some((ty, length))) => self.element_assignment(ty, length),
            _ => self.assignment(),
        }
    }

    fn block(&mut self, place: Place, most: u32) -> Block {
        (0..self.random.u32(1..=most))
            .map(|_| self.statement(place))
            .collect()
    }

    fn branch(&mut self, shape: Shape, mut place: Place) -> Statement {
        if self.one_in(5) {
            let key = self.index(shape);
            place.depth = 0;
            place.lanes_known = false;
            let arms = (0..3).map(|_| self.block(place, 1)).collect();
            let text = "match $ % 7 { 0 => BLOCK, 1 | 4 => BLOCK, 2 | 3 => BLOCK, _ => {} }";
            return Statement::new(text, vec![key]).around(arms);
        }
        let condition = self.condition(shape);
        let text = self.choose(&["if $ BLOCK", "if $ BLOCK else BLOCK"]);
        let arms = text
            .matches("BLOCK")
            .map(|_| self.block(place, 2))
            .collect();
        Statement::new(text, vec![condition]).around(arms)
    }

    fn repetition(&mut self, shape: Shape, mut place: Place) -> Statement {
        let counter = format!("n{}", self.scope.loops);
        let limit = self.expression(Type::U32, shape);
        let has_flag = self.one_in(3);
        place.converged &= !has_flag && self.random.bool();
        place.exits = match place.converged {
            true => &[],
            false if has_flag => &["done = true;", "done = true;", "break;"],
            false => &["break;", "break;", "continue;"],
        };
        self.scope.loops += 1;
        let mut body = self.block(place, 2);
        if !place.exits.is_empty() && self.random.bool() {
            let inner = Place {
                depth: 0,
                exits: &[],
                ..place
            };
            body.push(self.exit(place.exits, Shape::lanes(1), inner));
        }
        self.scope.loops -= 1;
        let text = match has_flag {
            true => format!(
                "{{ let limit = $ % 7; let mut {counter} = 0u32; let mut done = false; \
                 while !done && {counter} <= limit {{ {counter} += 1; BLOCK }} }}"
            ),
            false => format!("for {counter} in 0..$ % 7 BLOCK"),
        };
        Statement {
            counter: Some(counter),
            ..Statement::new(text, vec![limit]).around(vec![body])
        }
    }

    /// A branch that ends the loop or this iteration of it, often after some last work.
    fn exit(&mut self, exits: &[&'static str], shape: Shape, place: Place) -> Statement {
        let condition = self.condition(shape);
        let place = Place {
            depth: 0,
            exits: &[],
            ..place
        };
        let mut arm = if self.one_in(3) {
            Vec::new()
        } else {
            self.block(place, 2)
        };
        arm.push(Statement::new(self.choose(exits), Vec::new()));
        Statement::new("if $ BLOCK", vec![condition]).around(vec![arm])
    }

    /// The old value is an operand, so that earlier statements stay alive.
    fn assignment(&mut self) -> Statement {
        let index = self.random.usize(..self.scope.variables.len());
        let ty = self.scope.variables[index];
        let mut old = Some(self.variable(index));
        let template = self.template(&operations::families(ty));
        let depth = self.choose(&[2, 2, 3]);
        let value = self.fill_with(template, ty, ty, Shape::lanes(depth), |writer, shape| {
            old.take().unwrap_or_else(|| writer.expression(ty, shape))
        });
        Statement::new(format!("v{index} = $;"), vec![value])
    }

    /// Writes one element, or all of one array from the other.
    pub(super) fn element_assignment(&mut self, ty: Type, length: usize) -> Statement {
        let value = self.expression(ty, Shape::lanes(1));
        let index = self.index(Shape::lanes(0));
        let mut operands = vec![value, index];
        let head = format!("let value = $; let at = $ % {length};");
        if self.one_in(4) {
            let spread = self.choose(&[Spread::Workgroup, Spread::Lane]);
            operands.push(self.condition(Shape { depth: 0, spread }));
            let operator = if ty.is_float() { '-' } else { '^' };
            let text = format!(
                "{{ {head} let (from, to) = if $ {{ (&a0, &mut a1) }} else {{ (&a1, &mut a0) }}; \
                 for k in 0..{length} {{ to[k] = from[(k + at) % {length}] {operator} value; }} }}"
            );
            return Statement::new(text, operands);
        }
        let (array, choice) = self.array("&mut ");
        operands.extend(choice);
        Statement::new(format!("{{ {head} {array}[at] = value; }}"), operands)
    }
}

fn store(slot: &str, value: Expr) -> Statement {
    let field = value.ty.stored();
    let text = match value.ty.bits() {
        128 => "fold($ as u128)".into(),
        _ => field.cast(value.ty),
    };
    Statement::new(format!("out.{field}[{slot}] = {text};"), vec![value])
}

//! Random expressions.

use super::operations::{self, CHOICE, Family, SHORT_CIRCUITS};
use super::tree::{Expr, INPUT_SLOTS, Spread};
use super::types::{Type, byte_mask};
use super::{Theme, Writer};

/// Where a work-item stands in its workgroup.
const LOCAL_INDICES: &[&str] = &[
    "workitem::local_index()",
    "workitem::local_index()",
    "workitem::local_id().x",
    "workitem::local_id().x",
    "workitem::local_id().y",
    "workitem::global_index()",
    "wave::lane()",
    "wave::index()",
];
const WORKGROUP_INDICES: &[&str] = &["workgroup::id().x", "workgroup::index()"];

/// What programs do with an index, after which LLVM may think that the lanes of a wave agree.
#[rustfmt::skip]
const INDEX_MASKS: Family = &[
    "($ & $)", "($ & $)", "($ & $)", "($ & !$)", "($ | $)", "($ ^ $)", "$.wrapping_shr($ as u32)", "($ / ($ | 1))",
];

/// How an expression may grow.
#[derive(Clone, Copy)]
pub struct Shape {
    pub depth: u32,
    /// The widest spread that it may have.
    pub spread: Spread,
}

impl Shape {
    pub fn lanes(depth: u32) -> Self {
        Self {
            depth,
            spread: Spread::Lane,
        }
    }

    pub fn below(self) -> Self {
        Self {
            depth: self.depth.saturating_sub(1),
            ..self
        }
    }
}

impl Writer {
    pub(super) fn expression(&mut self, ty: Type, mut shape: Shape) -> Expr {
        if ty == Type::BOOL {
            return self.condition(shape);
        }
        if self.one_in(8)
            && let Some(again) = self.repeated(ty, shape)
        {
            return again;
        }
        if shape.depth == 0 {
            return self.leaf(ty, shape.spread);
        }
        if self.one_in(14) {
            shape.spread = shape.spread.min(Spread::Workgroup);
        }
        let expression = self.operation(ty, shape);
        self.scope.recent.push(expression.clone());
        expression
    }

    fn operation(&mut self, ty: Type, shape: Shape) -> Expr {
        let is_free = shape.spread == Spread::Lane;
        match self.random.u32(..40) {
            0..5 => self.conversion(ty, shape),
            5..9 if ty.is_float() => self.conversion(ty, shape),
            5..12 if ty.is_integer() => self.on_narrow_operands(ty, shape),
            12..16 if ty.is_integer() && ty.bits() > 8 => self.packed(ty, shape),
            16 => self.reinterpretation(ty, shape),
            17 | 18 => self.fill(CHOICE, ty, ty, shape),
            19 if is_free && ty.is_integer() => self.masked_index(shape).cast(ty),
            20 if !self.scope.is_callee && shape.spread > Spread::Launch => {
                let index = self.index(shape.below());
                self.lookup(ty, index)
            }
            21..24 if is_free && self.callees > 0 && !self.scope.is_callee => {
                self.call(shape.depth - 1).cast(ty)
            }
            _ => {
                let template = self.template(&operations::families(ty));
                self.fill(template, ty, ty, shape)
            }
        }
    }

    pub(super) fn template(&mut self, families: &[Family]) -> &'static str {
        let family = self.choose(families);
        self.choose(family)
    }

    pub(super) fn condition(&mut self, shape: Shape) -> Expr {
        if shape.spread == Spread::Lane && self.one_in(6) {
            let index = self.masked_index(shape);
            let bound = self.random.u32(..200);
            let test = self
                .choose(&["!= 0", "== 0", &format!("< {bound}")])
                .to_owned();
            return Expr::new(Type::BOOL, format!("($ {test})"), vec![index]);
        }
        let ty = match shape.spread < Spread::Lane && self.scope.is_callee {
            true => Type::U32,
            false => self.some_type(),
        };
        let mut families = operations::tests(ty);
        // Behind `||`, NVIDIA's lanes may take part in several groups.
        if self.theme != Theme::Waves {
            families.push(SHORT_CIRCUITS);
        }
        let template = self.template(&families);
        self.fill(template, Type::BOOL, ty, shape)
    }

    /// Makes a value of type `result` from a template whose `$` is of type `ty`.
    pub(super) fn fill(&mut self, template: &str, result: Type, ty: Type, shape: Shape) -> Expr {
        self.fill_with(template, result, ty, shape, |writer, shape| {
            writer.expression(ty, shape)
        })
    }

    /// The same, where `operand` makes each `$`.
    pub(super) fn fill_with(
        &mut self,
        template: &str,
        result: Type,
        ty: Type,
        shape: Shape,
        mut operand: impl FnMut(&mut Self, Shape) -> Expr,
    ) -> Expr {
        let text = self.with_constants(template, ty);
        let mut operands = Vec::new();
        for symbol in text.chars().filter(|symbol| "$#?".contains(*symbol)) {
            let depth = if self.one_in(3) {
                0
            } else {
                shape.below().depth
            };
            let shape = Shape { depth, ..shape };
            operands.push(match symbol {
                '$' => operand(self, shape),
                '#' => self.expression(Type::U32, shape),
                _ => self.condition(shape),
            });
        }
        Expr::new(result, text.replace(['#', '?'], "$"), operands)
    }

    fn with_constants(&mut self, template: &str, ty: Type) -> String {
        let mut text = template
            .replace('@', &ty.to_string())
            .replace("ZERO", &ty.zero());
        while text.contains("SHIFT") {
            text = text.replacen("SHIFT", &ty.shift(&mut self.random).to_string(), 1);
        }
        if text.contains("BYTES") {
            text = text.replace("BYTES", &ty.literal(byte_mask(&mut self.random)));
        }
        if text.contains("DIVISOR") {
            let large = self.random.u128(1..1 << (ty.bits() - 1)) >> ty.shift(&mut self.random);
            let divisor = self.choose(&[2, 3, 7, 10, 64, 100, large.max(1), large.max(1)]);
            text = text.replace("DIVISOR", &divisor.to_string());
        }
        // A `match` at the start of a statement or an operand needs its brackets.
        if text.starts_with("match") {
            format!("({text})")
        } else {
            text
        }
    }

    fn repeated(&mut self, ty: Type, shape: Shape) -> Option<Expr> {
        let recent = self.scope.recent.iter();
        let fitting: Vec<_> = recent
            .filter(|old| old.ty == ty && old.spread <= shape.spread)
            .collect();
        self.random.choice(fitting).cloned()
    }

    fn conversion(&mut self, ty: Type, shape: Shape) -> Expr {
        let from = match ty.is_float() && !self.one_in(4) {
            true if ty != Type::F32 && self.random.bool() => Type::F32,
            true => Type::any_float(&mut self.random),
            false => self.some_type(),
        };
        // A cast is too cheap to count as a level every time.
        let shape = if self.random.bool() {
            shape
        } else {
            shape.below()
        };
        self.expression(from, shape).cast(ty)
    }

    /// The bits of a float as an integer, or the other way round.
    fn reinterpretation(&mut self, ty: Type, shape: Shape) -> Expr {
        if ty.is_float() {
            let bits = self.expression(Type::integer(ty.bits(), false), shape.below());
            return Expr::new(ty, format!("{ty}::from_bits($).settled()"), vec![bits]);
        }
        let float = Type::any_float(&mut self.random);
        let value = self.expression(float, shape.below());
        let bits = Type::integer(float.bits(), false);
        Expr::new(bits, "$.settled().to_bits()", vec![value]).cast(ty)
    }

    /// The work-item's index, combined with a constant, or with a value of which some bits are known.
    pub(super) fn masked_index(&mut self, shape: Shape) -> Expr {
        let ty = self.choose(&[Type::U32, Type::USIZE]);
        let index = Expr::leaf(Type::USIZE, self.choose(LOCAL_INDICES), Spread::Lane).cast(ty);
        // Five or six bits tell the lanes of a wave apart.
        let bits = self.choose(&[1, 3, 4, 5, 5, 5, 6, 6, 6, 7]);
        let unknown = self.leaf(Type::U32, shape.spread).cast(ty);
        let mask = match self.random.u32(..6) {
            0 => Expr::leaf(ty, ty.literal(-1 << bits), Spread::Launch),
            1 => Expr::leaf(ty, ty.literal(bits.into()), Spread::Launch),
            2 => unknown.inside(format!("($ | {})", (1 << bits) - 1)),
            3 => unknown.inside(format!("($ & !{})", (1 << bits) - 1)),
            _ => unknown.inside(format!("($ << {bits})")),
        };
        Expr::new(ty, self.choose(INDEX_MASKS), vec![index, mask])
    }

    /// An index for an array or the table, which the user reduces to its length.
    pub(super) fn index(&mut self, shape: Shape) -> Expr {
        let index = match shape.spread == Spread::Lane && self.random.bool() {
            true => self.masked_index(shape),
            false => self.expression(Type::U32, shape),
        };
        index.cast(Type::USIZE)
    }

    /// An input at a computed address.
    pub(super) fn lookup(&mut self, ty: Type, index: Expr) -> Expr {
        let slot = self.random.usize(..INPUT_SLOTS).to_string();
        let load = Expr::load(ty, "table[$ % TABLE_ROWS]", &slot, index.spread);
        let mut value = Expr::new(ty, load.text, vec![index.cast(Type::USIZE)]);
        value.spread = value.spread.max(Spread::Workgroup);
        value
    }

    /// An element of one of the two arrays, which a condition may choose.
    pub(super) fn element(&mut self, element: Type, length: usize) -> Expr {
        let (array, mut operands) = self.array("&");
        operands.push(self.index(Shape::lanes(0)));
        Expr {
            spread: Spread::Lane,
            ..Expr::new(element, format!("{array}[$ % {length}]"), operands)
        }
    }

    /// The template of one of the two arrays, with its operands. A choice between them uses this `borrow`.
    pub(super) fn array(&mut self, borrow: &str) -> (String, Vec<Expr>) {
        if self.random.bool() {
            return (format!("a{}", self.random.u32(..2)), Vec::new());
        }
        let spread = self.choose(&[Spread::Workgroup, Spread::Workgroup, Spread::Lane]);
        let condition = self.condition(Shape { depth: 0, spread });
        (
            format!("(if $ {{ {borrow}a0 }} else {{ {borrow}a1 }})"),
            vec![condition],
        )
    }

    pub(super) fn leaf(&mut self, ty: Type, spread: Spread) -> Expr {
        let spread = match self.random.u32(..24) {
            0..4 => return Expr::leaf(ty, ty.constant(&mut self.random), Spread::Launch),
            4 => Spread::Launch,
            5 | 6 => spread.min(Spread::Workgroup),
            _ => spread,
        };
        match spread {
            Spread::Lane => self.own_value(ty),
            Spread::Launch if !self.scope.is_callee => self.load(ty, spread),
            Spread::Launch => Expr::leaf(ty, ty.constant(&mut self.random), spread),
            _ if self.scope.loops > 0 && self.random.bool() => self.counter().cast(ty),
            // All of a callee's parameters are in vector registers, so only its workgroup is uniform.
            _ if self.scope.is_callee || self.one_in(10) => {
                Expr::leaf(Type::USIZE, self.choose(WORKGROUP_INDICES), spread).cast(ty)
            }
            _ => self.load(ty, spread),
        }
    }

    fn counter(&mut self) -> Expr {
        let name = format!("n{}", self.random.usize(..self.scope.loops));
        Expr::leaf(Type::U32, name, Spread::Workgroup)
    }

    /// A variable, an element of an array, or an input of this lane.
    fn own_value(&mut self, ty: Type) -> Expr {
        let all = 0..self.scope.variables.len();
        let same: Vec<_> = all
            .clone()
            .filter(|&index| self.scope.variables[index] == ty)
            .collect();
        match (self.random.u32(..10), self.scope.arrays) {
            (0, Some((element, length))) => self.element(element, length).cast(ty),
            (1, _) if self.scope.loops > 0 => self.counter().cast(ty),
            (2..7, _) if !same.is_empty() => {
                let index = self.choose(&same);
                self.variable(index)
            }
            (choice, _) if self.scope.is_callee || choice == 7 && !all.is_empty() => {
                let index = self.random.usize(all);
                self.variable(index).cast(ty)
            }
            _ => self.load(ty, Spread::Lane),
        }
    }

    pub(super) fn variable(&self, index: usize) -> Expr {
        Expr::leaf(
            self.scope.variables[index],
            format!("v{index}"),
            Spread::Lane,
        )
    }

    pub(super) fn load(&mut self, ty: Type, spread: Spread) -> Expr {
        if self.scope.in_vector && spread == Spread::Lane && !self.one_in(4) {
            let start = self.choose(&[0, 1, 4, 4]);
            let slot = format!("n{} as usize + {start}", self.scope.loops - 1);
            return Expr::load(ty, "mine", &slot, spread);
        }
        let slot = self.random.usize(..INPUT_SLOTS);
        Expr::load(ty, spread.row(), &slot.to_string(), spread)
    }
}

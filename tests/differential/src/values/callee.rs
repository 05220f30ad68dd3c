//! Functions that stay calls: through a pointer, through a `dyn`, or because they recurse.
//!
//! Such a function has a frame on the stack, and gets all of its parameters in vector registers.

use super::expression::Shape;
use super::statement::Place;
use super::tree::{Body, Expr, Spread, Statement};
use super::types::Type;
use super::{Scope, Writer};

impl Writer {
    /// Writes the next `fn calleeN(depth: u32, p0, p1)`.
    pub(super) fn callee(&mut self) -> Body {
        self.scope.is_callee = true;
        let mut body = Body::default();
        self.declare(&mut body);
        for _ in 0..self.random.u32(1..4) {
            body.statements.push(self.statement(Place::TOP));
        }
        if let Some((ty, length)) = self.scope.arrays {
            let statement = self.element_assignment(ty, length);
            let position = self.random.usize(..=body.statements.len());
            body.statements.insert(position, statement);
        }
        if self.random.bool() {
            let statement = self.recursion();
            let position = self.random.usize(..=body.statements.len());
            body.statements.insert(position, statement);
        }
        let result = self.signature[2];
        let parts = self.state().into_iter().map(|value| value.cast(result));
        let template = if result.is_float() {
            "($ - $)"
        } else {
            "($ ^ $)"
        };
        body.result = parts.reduce(|all, part| Expr::new(result, template, vec![all, part]));
        self.scope = Scope::default();
        self.callees += 1;
        body
    }

    pub(super) fn parameter(&self, index: usize) -> Expr {
        Expr::leaf(self.signature[index], format!("p{index}"), Spread::Lane)
    }

    fn arguments(&mut self, depth: u32) -> [Expr; 2] {
        [0, 1].map(|index| self.expression(self.signature[index], Shape::lanes(depth)))
    }

    fn recursion(&mut self) -> Statement {
        self.scope.recent.clear();
        let text = format!("callee{}(depth - 1, $, $)", self.callees);
        let result = Type::U32.cast(self.signature[2]).replace('$', &text);
        Statement::new(
            format!("if depth > 0 {{ v0 ^= {result}; }}"),
            self.arguments(1).into(),
        )
    }

    /// A call from the kernel, to a callee that may differ between lanes.
    pub(super) fn call(&mut self, depth: u32) -> Expr {
        let [first, second, result] = self.signature;
        let signature = format!("(u32, {first}, {second}) -> {result}");
        let function = match self.random.u32(..4) {
            0 => format!("callee{}", self.random.usize(..self.callees)),
            1 => format!("(if $ {{ &callee0 as &dyn Fn{signature} }} else {{ &callee1 }})"),
            2 => format!(
                "core::hint::black_box(callee{} as fn{signature})",
                self.random.usize(..self.callees)
            ),
            _ => format!("[callee0 as fn{signature}, callee1][usize::from($)]"),
        };
        let spread = self.choose(&[Spread::Workgroup, Spread::Lane]);
        let shape = Shape { depth: 0, spread };
        let mut operands = Vec::from_iter(function.contains('$').then(|| self.condition(shape)));
        operands.push(self.expression(Type::U32, shape));
        operands.extend(self.arguments(depth));
        Expr {
            spread: Spread::Lane,
            ..Expr::new(result, format!("{function}($ % 3, $, $)"), operands)
        }
    }
}

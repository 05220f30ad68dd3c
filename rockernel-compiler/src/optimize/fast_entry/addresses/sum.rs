//! Writes an offset as a sum of products, modulo 2³², so that offsets which differ by a constant can be told.

use rockernel_code_object::Operation;

use crate::analysis::expr::Expr;
use crate::llvm::{Builder, Value};

/// How many instructions deep an index is taken apart.
const DEPTH: u32 = 8;

/// A constant times one or two of the kernel's integers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Product<'ctx> {
    coefficient: u32,
    first: Value<'ctx>,
    second: Option<Value<'ctx>>,
}

impl<'ctx> Product<'ctx> {
    /// Writes it as an `i32`.
    pub(super) fn write(self, builder: &Builder<'ctx>) -> Value<'ctx> {
        let mut product = builder.resize(self.first, 32, false);
        if let Some(second) = self.second {
            product = builder.mul(product, builder.resize(second, 32, false));
        }
        builder.mul(product, builder.constant(4, self.coefficient.into()))
    }

    fn times(self, factor: u32) -> Self {
        Self {
            coefficient: self.coefficient.wrapping_mul(factor),
            ..self
        }
    }
}

/// Some products and a constant.
#[derive(Default)]
pub(super) struct Sum<'ctx> {
    pub products: Vec<Product<'ctx>>,
    pub constant: u32,
}

impl<'ctx> Sum<'ctx> {
    /// Adds `value * times`.
    pub(super) fn add(&mut self, value: Value<'ctx>, times: u32) {
        self.add_parts(value, times, DEPTH);
    }

    /// Adds `number * times`.
    pub(super) fn add_constant(&mut self, number: u32, times: u32) {
        self.constant = self.constant.wrapping_add(number.wrapping_mul(times));
    }

    fn of(value: Value<'ctx>, depth: u32) -> Self {
        let mut sum = Self::default();
        sum.add_parts(value, 1, depth);
        sum
    }

    /// Takes 64-bit arithmetic apart. 32-bit arithmetic is cheap as it is, and only gives up the constants in a sum.
    fn add_parts(&mut self, value: Value<'ctx>, times: u32, depth: u32) {
        let mut parts = Self::default();
        parts.add_all_parts(value, times, depth);
        if value.bits() == Some(64) || value.is_integer() || parts.constant != 0 {
            self.products.extend(parts.products);
            self.add_constant(parts.constant, 1);
        } else {
            self.add_whole(value, times);
        }
    }

    fn add_all_parts(&mut self, value: Value<'ctx>, times: u32, depth: u32) {
        let is_wide = value.bits() == Some(64);
        match value.expr() {
            Expr::Constant(number) => self.add_constant(number as u32, times),
            _ if depth == 0 => self.add_whole(value, times),
            Expr::Extend(inner) | Expr::SignExtend(inner) if inner.bits() >= Some(32) => {
                self.add_parts(inner, times, depth - 1);
            }
            Expr::Binary(Operation::Add, a, b) => {
                self.add_parts(a, times, depth - 1);
                self.add_parts(b, times, depth - 1);
            }
            Expr::Binary(Operation::Subtract, a, b) if is_wide => {
                self.add_parts(a, times, depth - 1);
                self.add_parts(b, times.wrapping_neg(), depth - 1);
            }
            Expr::Binary(Operation::ShiftLeft, a, b) if is_wide => match b.integer() {
                Some(shift) if shift < 32 => self.add_parts(a, times << shift, depth - 1),
                _ => self.add_whole(value, times),
            },
            Expr::Binary(Operation::Multiply, a, b) if is_wide => {
                let a = Self::of(a, depth - 1);
                let b = Self::of(b, depth - 1);
                match a.is_linear() && b.is_linear() {
                    true => self.add_multiplied_out(&a, &b, times),
                    false => self.add_whole(value, times),
                }
            }
            _ => self.add_whole(value, times),
        }
    }

    fn add_whole(&mut self, value: Value<'ctx>, times: u32) {
        self.products.push(Product {
            coefficient: times,
            first: value,
            second: None,
        });
    }

    /// Whether it has the form `c * x + d`, or is a constant.
    fn is_linear(&self) -> bool {
        matches!(self.products[..], [] | [Product { second: None, .. }])
    }

    /// Adds `a * b * times` for two linear sums. So `(y + 1) * width` shares its product with `y * width`.
    fn add_multiplied_out(&mut self, a: &Self, b: &Self, times: u32) {
        let x = a.products.first().copied();
        let y = b.products.first().copied();
        let both = x.zip(y).map(|(x, y)| Product {
            second: Some(y.first),
            ..x.times(y.coefficient)
        });
        let only_x = x.map(|x| x.times(b.constant));
        let only_y = y.map(|y| y.times(a.constant));
        for product in [both, only_x, only_y].into_iter().flatten() {
            let product = product.times(times);
            if product.coefficient != 0 {
                self.products.push(product);
            }
        }
        self.add_constant(a.constant.wrapping_mul(b.constant), times);
    }
}

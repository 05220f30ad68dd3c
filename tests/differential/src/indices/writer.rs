//! The state of writing one part of a kernel.

use fastrand::Rng;

use super::tree::{Node, Type};

/// Writes expressions, statements and loops. Each of those has a module with its methods.
pub struct Writer {
    pub random: Rng,
    /// Whether the kernel may ask for positions and sizes on `y` and `z`.
    pub names_axes: bool,
    /// The variables in scope. The last is the *focus*: most guards test it, and most indices are made of it.
    pub variables: Vec<Node>,
    /// The labels of the loops that are open. One whose body is a closure has none.
    pub loops: Vec<Option<String>>,
    /// The type that the part mostly computes in.
    pub main_type: Type,
    /// Whether the part keeps to the usual choices. Each unusual one is likely to make its bounds inexact.
    is_plain: bool,
    /// How many variables have been named.
    names: u32,
}

impl Writer {
    pub fn new(random: Rng, names_axes: bool) -> Self {
        let mut writer = Self {
            random,
            names_axes,
            variables: Vec::new(),
            loops: Vec::new(),
            main_type: Type::USIZE,
            is_plain: false,
            names: 0,
        };
        writer.is_plain = writer.percent(65);
        writer.main_type = writer.any_type();
        writer.variables = vec![writer.position(), writer.position()];
        writer
    }

    pub fn choose<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())].clone()
    }

    /// Chooses an option with a chance in proportion to the number before it.
    pub fn weighted<T: Copy>(&mut self, options: &[(u32, T)]) -> T {
        let total: u32 = options.iter().map(|&(weight, _)| weight).sum();
        let mut left = self.random.u32(..total);
        for &(weight, option) in options {
            match left.checked_sub(weight) {
                Some(rest) => left = rest,
                None => return option,
            }
        }
        unreachable!("the number is below the total")
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.random.u32(..100) < chance
    }

    /// A number below 100 to make a choice by. Those below `usual` stand for the usual choices.
    pub fn roll(&mut self, usual: u32) -> u32 {
        self.random.u32(..if self.is_plain { usual } else { 100 })
    }

    pub fn any_type(&mut self) -> Type {
        self.weighted(&[
            (14, Type::USIZE),
            (6, Type::U32),
            (6, Type::I32),
            (3, Type::ISIZE),
            (1, Type::U16),
            (1, Type::I16),
            (1, Type::U8),
            (1, Type::I8),
        ])
    }

    pub fn some_type(&mut self) -> Type {
        match self.roll(75) {
            0..75 => self.main_type,
            _ => self.any_type(),
        }
    }

    pub fn new_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    pub fn focus(&self) -> Node {
        self.variables[self.variables.len() - 1].clone()
    }

    /// Any variable but the focus.
    pub fn other_variable(&mut self) -> Node {
        self.variables[self.random.usize(..self.variables.len() - 1)].clone()
    }

    /// Usually the focus, and else any variable.
    pub fn variable(&mut self) -> Node {
        match self.roll(75) {
            0..70 => self.focus(),
            _ => self.other_variable(),
        }
    }
}

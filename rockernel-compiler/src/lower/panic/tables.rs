//! The tables of panic sites.
//!
//! A kernel has its own, so that it does not change with another kernel. But its one exit would have to choose
//! between two tables if a function were inlined later, so functions and the kernels that call them share one.

use std::collections::HashMap;

use super::sites::{constant, is_routine};
use crate::llvm::{Module, Value};

const NAME: &str = "panic_sites";

pub(crate) fn is_table(global: Value<'_>) -> bool {
    global.name().starts_with(NAME)
}

#[derive(Default)]
pub(crate) struct Tables<'ctx> {
    tables: Vec<Table>,
    /// The table of each kernel, and under `None` the shared one.
    owners: HashMap<Option<Value<'ctx>>, usize>,
}

/// Sites, each once.
#[derive(Default)]
struct Table {
    words: Vec<u32>,
    offsets: HashMap<Vec<u32>, usize>,
}

impl<'ctx> Tables<'ctx> {
    /// Lists a site of a kernel, or of another function. Returns the index of its table, and its offset there.
    pub(crate) fn add(&mut self, kernel: Option<Value<'ctx>>, site: Vec<u32>) -> (usize, usize) {
        let index = self.index(kernel);
        let Table { words, offsets } = &mut self.tables[index];
        let offset = offsets.entry(site).or_insert_with_key(|site| {
            words.extend(site);
            words.len() - site.len()
        });
        (index, *offset)
    }

    fn index(&mut self, kernel: Option<Value<'ctx>>) -> usize {
        if let Some(&index) = self.owners.get(&kernel) {
            return index;
        }
        let index = if kernel.is_some_and(calls_a_function) {
            self.index(None)
        } else {
            self.tables.push(Table::default());
            self.tables.len() - 1
        };
        self.owners.insert(kernel, index);
        index
    }

    /// Puts the tables in the module, in the order of their indices.
    pub(crate) fn constants(self, module: &Module<'ctx>) -> Vec<Value<'ctx>> {
        let word = module.context.integer_type(32);
        let tables = self.tables.into_iter().map(|table| {
            let words = table.words.iter().map(|&value| word.constant(value.into()));
            constant(module, NAME, word.array_constant(&Vec::from_iter(words)))
        });
        tables.collect()
    }
}

fn calls_a_function(kernel: Value<'_>) -> bool {
    let mut callees = kernel.instructions().into_iter().filter_map(Value::callee);
    callees.any(|callee| {
        !callee.is_declaration() && !callee.is_inline_assembly() && !is_routine(&callee.name())
    })
}

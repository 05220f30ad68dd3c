//! The tables of panic sites.
//!
//! A kernel has its own, so that it does not change with another kernel. But its one exit would have to choose
//! between two tables if a function were inlined later, so functions and the kernels that call them share one.

use std::collections::HashMap;

use super::sites::is_routine;
use crate::llvm::{Module, Value};
use crate::lower::format::message::add_constant;

/// The name of each table, to which LLVM adds a number.
const NAME: &str = "panic_sites";

pub(crate) fn is_table(global: Value<'_>) -> bool {
    global.name().starts_with(NAME)
}

/// The tables of a module while they are filled. Each is known by its index.
#[derive(Default)]
pub(super) struct Tables<'ctx> {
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
    /// The table for the panics of a kernel, or with `None` for those of any other function.
    pub(super) fn table_of(&mut self, kernel: Option<Value<'ctx>>) -> usize {
        if let Some(&table) = self.owners.get(&kernel) {
            return table;
        }
        let table = if kernel.is_some_and(calls_a_function) {
            self.table_of(None)
        } else {
            self.tables.push(Table::default());
            self.tables.len() - 1
        };
        self.owners.insert(kernel, table);
        table
    }

    /// Lists a site in a table, unless it is there already, and returns its offset in words.
    pub(super) fn add(&mut self, table: usize, site: Vec<u32>) -> usize {
        let Table { words, offsets } = &mut self.tables[table];
        *offsets.entry(site).or_insert_with_key(|site| {
            let offset = words.len();
            words.extend(site);
            offset
        })
    }

    /// Puts the tables in the module, and returns them in the order of their indices.
    pub(super) fn add_to(self, module: &Module<'ctx>) -> Vec<Value<'ctx>> {
        let word_type = module.context.integer_type(32);
        let mut constants = Vec::new();
        for table in self.tables {
            let words = table.words.iter();
            let words = Vec::from_iter(words.map(|&word| word_type.constant(word.into())));
            constants.push(add_constant(module, NAME, word_type.array_constant(&words)));
        }
        constants
    }
}

fn calls_a_function(kernel: Value<'_>) -> bool {
    let mut callees = kernel.instructions().into_iter().filter_map(Value::callee);
    callees.any(|callee| {
        !callee.is_declaration() && !callee.is_inline_assembly() && !is_routine(callee)
    })
}

//! What one kernel may do with the mutable statics that it reaches.
//!
//! Each address is followed from value to value, through arithmetic, casts, selects, phis, arguments and results. It is
//! not followed through memory: one that is stored, or given to unknown code, *escapes*, and counts as written.
//!
//! What the kernel loads from a static is followed too, since it may be a pointer that another launch or the host has
//! left there. Such a pointer is *foreign*.

use std::collections::{HashMap, HashSet};

use crate::llvm::{Element, Linkage, Module, Opcode, Type, Value, address_space};
use crate::marker::Marker;

const POINTER_BYTES: u64 = 8;

/// The intrinsics that take a pointer, and neither access its memory nor keep it.
const HARMLESS: &[&str] = &[
    "llvm.assume",
    "llvm.ptrmask",
    "llvm.amdgcn.is.",
    "llvm.nvvm.isspacep.",
];

/// The intrinsics that copy from their second argument to their first.
const COPIES: &[&str] = &["llvm.memcpy", "llvm.memmove"];

/// Whether it is a variable that a kernel or the host can change, and that outlasts a launch.
pub(crate) fn is_mutable_static<'ctx>(module: &Module<'ctx>, global: Value<'ctx>) -> bool {
    global.is_variable()
        && !global.is_read_only()
        && global.linkage() != Some(Linkage::Appending)
        && module.lds_variable(global).is_none()
}

/// The mutable statics of a module, and the constants whose initialisers lead to one.
pub(crate) struct Statics<'ctx> {
    /// In the module's order.
    pub mutable: Vec<Value<'ctx>>,
    /// For each of these variables, those of them whose addresses are in its initialiser.
    pointees: HashMap<Value<'ctx>, Vec<Value<'ctx>>>,
}

impl<'ctx> Statics<'ctx> {
    pub(crate) fn of(module: &Module<'ctx>) -> Self {
        let mut mutable = module.variables();
        mutable.retain(|&variable| is_mutable_static(module, variable));
        let mut pointees = HashMap::from_iter(mutable.iter().map(|&each| (each, Vec::new())));
        let mut pending = mutable.clone();
        while let Some(variable) = pending.pop() {
            for holder in holders(variable) {
                if !pointees.contains_key(&holder) {
                    pending.push(holder);
                }
                pointees.entry(holder).or_default().push(variable);
            }
        }
        Self { mutable, pointees }
    }

    /// The variables that `variable` starts out pointing at, and that are or lead to a mutable static.
    pub(crate) fn pointees(&self, variable: Value<'ctx>) -> &[Value<'ctx>] {
        self.pointees.get(&variable).map_or(&[], Vec::as_slice)
    }
}

/// The variables in whose initialisers the address of `variable` is.
fn holders(variable: Value<'_>) -> Vec<Value<'_>> {
    let mut found = HashSet::new();
    let mut pending = vec![variable];
    while let Some(constant) = pending.pop() {
        for user in constant.users() {
            if user.is_constant() && found.insert(user) && !user.is_variable() {
                pending.push(user);
            }
        }
    }
    Vec::from_iter(found.into_iter().filter(|user| user.is_variable()))
}

/// Where a value may come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Origin<'ctx> {
    /// The address of this variable.
    Address(Value<'ctx>),
    /// A pointer from a mutable static, or from memory that such a pointer leads to.
    Foreign,
    /// A number from the same places. It is a pointer only once `inttoptr` has made one of it.
    Number,
}

/// What a kernel may do through the pointers of each origin.
#[derive(Default)]
pub(crate) struct Accesses<'ctx> {
    pub read: HashSet<Origin<'ctx>>,
    pub written: HashSet<Origin<'ctx>>,
    pub escaped: HashSet<Origin<'ctx>>,
    /// Whether it may call a foreign pointer.
    pub calls_foreign: bool,
}

impl<'ctx> Accesses<'ctx> {
    /// `reach` has the functions and variables that the kernel reaches. With `is_unsafe`, foreign pointers may also
    /// come in its arguments and its buffers.
    pub(crate) fn of(
        module: &Module<'ctx>,
        statics: &Statics<'ctx>,
        reach: &HashSet<Value<'ctx>>,
        is_unsafe: bool,
    ) -> Self {
        let mut walk = Walk {
            module,
            statics,
            reach,
            seen: HashSet::new(),
            pending: Vec::new(),
            accesses: Self::default(),
        };
        for &global in reach {
            if statics.pointees.contains_key(&global) {
                walk.follow(global, Origin::Address(global));
            }
        }
        if is_unsafe {
            let instructions = reach.iter().flat_map(|global| global.instructions());
            for pointer in instructions.filter(|&each| is_raw_pointer(each)) {
                walk.follow(pointer, Origin::Foreign);
            }
        }
        while let Some((value, origin)) = walk.pending.pop() {
            for user in value.users() {
                walk.visit(user, value, origin);
            }
        }

        // Where the walk has lost sight of a value, any instruction that could take it is assumed to.
        let has_lost_a_number = walk.accesses.escaped.contains(&Origin::Number);
        if has_lost_a_number && walk.has_instruction(is_exposed_pointer) {
            walk.escape(Origin::Foreign);
        }
        if walk.accesses.escaped.contains(&Origin::Foreign) {
            walk.accesses.calls_foreign |=
                walk.has_instruction(|call| call.indirect_call_type().is_some());
        }
        walk.accesses
    }
}

struct Walk<'a, 'ctx> {
    module: &'a Module<'ctx>,
    statics: &'a Statics<'ctx>,
    reach: &'a HashSet<Value<'ctx>>,
    seen: HashSet<(Value<'ctx>, Origin<'ctx>)>,
    /// The values whose users are still to be visited.
    pending: Vec<(Value<'ctx>, Origin<'ctx>)>,
    accesses: Accesses<'ctx>,
}

impl<'ctx> Walk<'_, 'ctx> {
    fn has_instruction(&self, test: impl Fn(Value<'ctx>) -> bool) -> bool {
        let mut instructions = self.reach.iter().flat_map(|global| global.instructions());
        instructions.any(test)
    }

    fn follow(&mut self, value: Value<'ctx>, origin: Origin<'ctx>) {
        if self.seen.insert((value, origin)) {
            self.pending.push((value, origin));
        }
    }

    /// Notes what `user` does with `value`, which is one or more of its operands.
    fn visit(&mut self, user: Value<'ctx>, value: Value<'ctx>, origin: Origin<'ctx>) {
        let Some(function) = user.function() else {
            // An initialiser does nothing until it is loaded.
            if !user.is_variable() {
                self.follow(user, origin);
            }
            return;
        };
        if !self.reach.contains(&function) {
            return;
        }
        for (index, operand) in user.operands().into_iter().enumerate() {
            if operand == value {
                self.visit_operand(user, index, origin);
            }
        }
    }

    fn visit_operand(&mut self, user: Value<'ctx>, index: usize, origin: Origin<'ctx>) {
        match (user.opcode().unwrap_or(Opcode::Other), index) {
            (Opcode::Load, _) => self.load(user, origin),
            (Opcode::Store, 1) => self.write(origin),
            (Opcode::AtomicRMW | Opcode::AtomicCmpXchg, 0) => {
                self.write(origin);
                self.load(user, origin);
            }
            (Opcode::Store | Opcode::AtomicRMW | Opcode::AtomicCmpXchg | Opcode::Other, _) => {
                self.escape(origin);
            }
            (Opcode::Call, _) => self.call(user, index, origin),
            (Opcode::Ret, _) => self.give_to_callers(user.block().function(), origin),
            // A pointer may access only what its base does, whatever the offset was computed from.
            (Opcode::GetElementPtr, 1..) | (Opcode::Select, 0) => {}
            (Opcode::ICmp | Opcode::FCmp | Opcode::PtrToAddr | Opcode::Br | Opcode::Switch, _) => {}
            (Opcode::IntToPtr, _) if origin == Origin::Number => self.follow(user, Origin::Foreign),
            // A mere copy of a pointer does no arithmetic, and `Global::get` freezes the numbers that it loads.
            (opcode, _) if origin == Origin::Foreign && makes_a_number(opcode, user.ty()) => {
                self.follow(user, Origin::Number);
            }
            _ => self.follow(user, origin),
        }
    }

    fn write(&mut self, origin: Origin<'ctx>) {
        self.accesses.written.insert(origin);
    }

    /// Follows the result of an instruction that loads through a pointer of this origin.
    fn load(&mut self, load: Value<'ctx>, origin: Origin<'ctx>) {
        self.accesses.read.insert(origin);
        let is_float = load.element().is_float();
        match origin {
            Origin::Address(constant) if constant.is_read_only() => {
                if !is_float {
                    for &pointee in self.statics.pointees(constant) {
                        self.follow(load, Origin::Address(pointee));
                    }
                }
            }
            _ => {
                // LLVM may turn the copy of a pointer into a plain load and store of an integer.
                let may_be_a_copy = !is_float
                    && load.ordering().is_none()
                    && self.module.size_of(load.ty()) >= POINTER_BYTES;
                match may_be_a_copy || has_pointer(load.ty()) {
                    true => self.follow(load, Origin::Foreign),
                    false => self.follow(load, Origin::Number),
                }
            }
        }
    }

    fn call(&mut self, call: Value<'ctx>, index: usize, origin: Origin<'ctx>) {
        let arguments = call.arguments();
        if index == arguments.len() {
            // The functions in the initialiser of a constant are in the kernel's reach already.
            self.accesses.calls_foreign |= !matches!(origin, Origin::Address(_));
        } else if let Some(parameter) = parameter_for(call, index) {
            self.follow(parameter, origin);
        } else if index == 0
            && (call.calls_intrinsic(COPIES) || call.calls_intrinsic(&["llvm.memset"]))
        {
            self.write(origin);
        } else if index == 1 && call.calls_intrinsic(COPIES) {
            self.accesses.read.insert(origin);
            self.escape_contents(origin);
        } else {
            if !only_computes(call, &arguments) {
                self.escape(origin);
            }
            self.follow(call, origin);
        }
    }

    fn give_to_callers(&mut self, function: Value<'ctx>, origin: Origin<'ctx>) {
        if super::call_graph::is_address_taken(function) {
            self.escape(origin);
        }
        for call in function.calls() {
            if self.reach.contains(&call.block().function()) {
                self.follow(call, origin);
            }
        }
    }

    /// Assumes the worst of a value that cannot be followed any further.
    fn escape(&mut self, origin: Origin<'ctx>) {
        if self.accesses.escaped.insert(origin) && origin != Origin::Number {
            self.write(origin);
            self.escape_contents(origin);
        }
    }

    /// The same for all that can be loaded through a pointer of this origin.
    fn escape_contents(&mut self, origin: Origin<'ctx>) {
        match origin {
            Origin::Address(constant) if constant.is_read_only() => {
                for &pointee in self.statics.pointees(constant) {
                    self.escape(Origin::Address(pointee));
                }
            }
            Origin::Address(small) if self.module.size_of(small.value_type()) < POINTER_BYTES => {
                self.escape(Origin::Number);
            }
            _ => self.escape(Origin::Foreign),
        }
    }
}

/// The parameter that gets an argument, if the call is of a function that the module defines.
fn parameter_for(call: Value<'_>, index: usize) -> Option<Value<'_>> {
    let callee = call.callee()?;
    let is_defined = callee.is_function() && !callee.is_declaration();
    is_defined.then(|| callee.parameters().get(index).copied())?
}

/// Whether a call of a marker or an intrinsic does nothing with its arguments but compute its result.
fn only_computes(call: Value<'_>, arguments: &[Value<'_>]) -> bool {
    let is_hint = matches!(
        call.called_marker(),
        Some(
            Marker::Buffer | Marker::ReadOnly | Marker::NotNull | Marker::Implied | Marker::Usually
        )
    );
    let is_arithmetic = call.callee().is_some_and(Value::is_intrinsic)
        && !call.ty().is_void()
        && !arguments.iter().any(|argument| has_pointer(argument.ty()));
    is_hint || is_arithmetic || call.calls_intrinsic(HARMLESS)
}

fn makes_a_number(opcode: Opcode, ty: Type<'_>) -> bool {
    (opcode.is_binary() || opcode == Opcode::Freeze) && !has_pointer(ty)
}

/// Whether it makes a pointer of a number, as Rust's `as` does. The device library casts the addresses that it has from
/// the host straight to global memory, so those do not count.
fn is_exposed_pointer(instruction: Value<'_>) -> bool {
    instruction.is(Opcode::IntToPtr)
        && instruction.element() == Element::Pointer(address_space::GENERIC)
}

/// Whether it gets a pointer from memory or from a number, other than the start of a buffer that the launch was given.
fn is_raw_pointer(instruction: Value<'_>) -> bool {
    let loads = [Opcode::Load, Opcode::AtomicRMW, Opcode::AtomicCmpXchg];
    if !instruction.is_any_of(&loads) || !has_pointer(instruction.ty()) {
        return is_exposed_pointer(instruction);
    }
    let mut markers = instruction.users().into_iter().map(Value::called_marker);
    !markers.any(|marker| matches!(marker, Some(Marker::Buffer | Marker::ReadOnly)))
}

fn has_pointer(ty: Type<'_>) -> bool {
    ty.address_space().is_some()
        || ty.item().is_some_and(has_pointer)
        || ty.fields().into_iter().any(has_pointer)
}

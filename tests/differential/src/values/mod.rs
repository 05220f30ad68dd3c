//! Kernels that compute values in the ways in which back ends go wrong.
//!
//! Each kernel has a [`Theme`], and a few types that it mostly computes with: a narrow choice in each
//! kernel reaches rare combinations sooner than an even mixture in all. Its twin for the host is the same
//! text, over the model of lanes in `fuzz_support::values`.

mod callee;
mod expression;
mod narrow;
mod operations;
mod print;
mod shrink;
mod statement;
mod together;
mod tree;
mod types;

use fastrand::Rng;

use crate::engine::{Generator, Program};
use statement::Place;
use tree::{Body, Expr, Kernel, OUTPUT_SLOTS};
use types::Type;

/// The generator of this module.
pub const GENERATOR: Generator = Generator {
    name: "values",
    batch: 40,
    optimized_every: 8,
    quick: 0..40,
    generate: |seed| Box::new(kernel(seed)),
};

/// What a kernel is mostly about.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Theme {
    /// Many short expressions on integers, each with a result of its own.
    Integers,
    /// Many words that are packed from the bytes of others, or computed from unpacked bytes.
    Bytes,
    /// Many short expressions on floats.
    Floats,
    /// Branches, loops, arrays, LDS and atomics.
    Flow,
    /// Functions that stay calls.
    Calls,
    /// Wave operations, in branches and in loops with exits.
    Waves,
}

const THEMES: &[Theme] = {
    use Theme::*;
    &[
        Integers, Integers, Integers, Bytes, Floats, Floats, Flow, Flow, Calls, Waves,
    ]
};

const WORKGROUP_SIZES: &[[usize; 2]] = &[
    [64, 1],
    [96, 1],
    [128, 1],
    [256, 1],
    [256, 1],
    [16, 8],
    [64, 3],
];

/// The state of writing one kernel.
struct Writer {
    random: Rng,
    theme: Theme,
    /// The types that this kernel mostly computes with.
    favourites: [Type; 3],
    /// Whether every wave has all of its lanes, on any device.
    whole_waves: bool,
    /// The elements of its LDS: arrays of this type and length.
    tile: (Type, usize),
    signature: [Type; 3],
    /// How many callees are complete.
    callees: usize,
    /// The type of each result so far.
    outputs: Vec<Type>,
    /// The distance between results of one type. LLVM merges the stores of neighbours.
    output_step: usize,
    /// How many statements have cells for their atomic operations.
    atomics: usize,
    scope: Scope,
}

/// The names that the function being written can use.
#[derive(Default)]
struct Scope {
    is_callee: bool,
    /// `v0`, `v1` and so on.
    variables: Vec<Type>,
    /// The element and the length of the two arrays `a0` and `a1`, if it has them.
    arrays: Option<(Type, usize)>,
    /// How many loops are open. Their counters are `n0`, `n1` and so on.
    loops: usize,
    /// Whether the innermost loop goes over neighbouring inputs.
    in_vector: bool,
    /// The expressions of the current statement, for use a second time.
    recent: Vec<Expr>,
}

impl Writer {
    fn choose<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())]
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.random.u32(..chances) == 0
    }

    fn some_type(&mut self) -> Type {
        match self.one_in(6) {
            true => Type::any_number(&mut self.random),
            false => self.choose(&{ self.favourites }),
        }
    }

    /// One of the usual types that is also `wanted`.
    fn some_type_that(&mut self, wanted: impl Fn(Type) -> bool) -> Type {
        loop {
            let ty = self.some_type();
            if wanted(ty) {
                return ty;
            }
        }
    }

    fn kernel_body(&mut self) -> Body {
        let mut body = Body::default();
        if self.theme == Theme::Bytes {
            self.output_step = 1;
            for _ in 0..OUTPUT_SLOTS {
                body.statements.push(self.lone_word());
            }
            return body;
        }
        if matches!(self.theme, Theme::Integers | Theme::Floats) {
            for _ in 0..self.random.u32(14..22) {
                body.statements.push(self.lone_result());
            }
            return body;
        }
        self.declare(&mut body);
        let count = match self.theme {
            Theme::Calls => self.random.u32(1..4),
            _ => self.random.u32(4..9),
        };
        for _ in 0..count {
            body.statements.push(self.statement(Place::TOP));
        }
        if self.theme == Theme::Calls {
            let call = self.call(1);
            body.statements.push(self.output(call));
        }
        for value in self.state() {
            body.statements.push(self.output(value));
        }
        body
    }
}

fn kernel(seed: u64) -> Kernel {
    let mut random = Rng::with_seed(seed);
    let theme = THEMES[random.usize(..THEMES.len())];
    let mut favourites = [(); 3].map(|()| match theme {
        Theme::Integers | Theme::Bytes => Type::any_integer(&mut random),
        Theme::Floats => Type::any_float(&mut random),
        _ => Type::any_number(&mut random),
    });
    if theme == Theme::Integers {
        // Most instructions that merge several operations give a word of the machine.
        favourites[0] = Type::integer(32, random.bool());
    }
    let size = WORKGROUP_SIZES[random.usize(..WORKGROUP_SIZES.len())];
    let workgroup_size = (random.u32(..3) > 0).then_some(size);
    let plain = favourites.into_iter().find(|ty| ty.is_plain_bits());
    let mut writer = Writer {
        theme,
        favourites,
        whole_waves: workgroup_size.is_some_and(|[x, y]| (x * y).is_multiple_of(64)),
        tile: (plain.unwrap_or(Type::U32), random.usize(1..=4)),
        signature: favourites,
        callees: 0,
        outputs: Vec::new(),
        output_step: random.usize(1..=2),
        atomics: 0,
        scope: Scope::default(),
        random,
    };
    let count = if theme == Theme::Calls { 2 } else { 0 };
    let callees = (0..count).map(|_| writer.callee()).collect();
    Kernel {
        seed,
        workgroup_size,
        panics: writer.one_in(if theme == Theme::Waves { 2 } else { 8 }),
        tile: format!("[{}; {}]", writer.tile.0, writer.tile.1),
        signature: writer.signature,
        callees,
        body: writer.kernel_body(),
    }
}

impl Program for Kernel {
    fn source(&self) -> String {
        print::program(self)
    }

    fn smaller(&self, _: &str) -> Vec<Box<dyn Program>> {
        let kernels = shrink::kernels(self).into_iter();
        kernels.map(|kernel| Box::new(kernel) as _).collect()
    }
}

//! Random kernels for the analysis that removes bounds checks from a fast entry.
//!
//! One condition that fails sends a whole launch to the general entry, and one loose bound hides an error in
//! another. So a kernel's body is a few small *parts*, each behind a bit of an argument, and most launches run
//! only one of them:
//!
//! ```text
//! if s.parts & 4 != 0 {
//!     'v1: for v1 in (0usize..s.a).rev() {
//!         tick();
//!         if (v1 >= 3usize) {
//!             h = mix(h, x[v1.wrapping_add(s.b)] as u64);
//!         }
//!     }
//! }
//! ```
//!
//! `fuzz_support::indices` chooses the launches and judges them.

mod expression;
mod idioms;
mod loops;
mod statement;
mod tree;
mod writer;

use fastrand::Rng;

use self::tree::Node;
use self::writer::Writer;
use crate::engine::{Generator, Program};

/// The generator `indices`.
pub const GENERATOR: Generator = Generator {
    name: "indices",
    batch: 16,
    optimized_every: 2,
    quick: 8..24,
    generate: |seed| Box::new(Kernel::generate(seed)),
};

/// The way in which a kernel shares its output between the work-items.
#[derive(Clone, Copy)]
struct Frame {
    /// The variant of `fuzz_support::indices::Frame` that models it.
    model: &'static str,
    /// The type of `out`, and the host's argument for it.
    output: &'static str,
    argument: &'static str,
    /// The kernel's statements, in which `RESULT` stands for the body's.
    text: &'static str,
}

const DISJOINT: Frame = Frame {
    model: "Stride",
    output: "Disjoint<u64>",
    argument: "&mut v.out",
    text: "let j = workgroup::index();\nfor (i, out) in out {\n*out = RESULT;\n}",
};
const STRIDE: Frame = Frame {
    output: "Scatter<u64>",
    text: "let j = workgroup::index();\nfor i in grid::stride(out.len()) {\nout.set(i, RESULT);\n}",
    ..DISJOINT
};
const ONCE: Frame = Frame {
    model: "Once",
    text: "let i = workitem::global_index();\nlet j = workgroup::index();\n\
           if i < out.len() {\nout.set(i, RESULT);\n}",
    ..STRIDE
};
const ROWS: Frame = Frame {
    model: "Rows",
    output: "Disjoint2D<u64>",
    argument: "&mut v.out.view_2d_mut(v.outputs[0], v.outputs[1])?",
    text: "for ((i, j), out) in out {\n*out = RESULT;\n}",
};

#[derive(Clone)]
struct Kernel {
    seed: u64,
    frame: Frame,
    workgroup_size: Option<[usize; 3]>,
    names_axes: bool,
    /// Each part, with the bit that selects it.
    parts: Vec<(u32, Node)>,
    /// Whether the parts test their bits. If not, all of them always run.
    selects: bool,
}

impl Kernel {
    fn generate(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let frames = [DISJOINT, DISJOINT, DISJOINT, STRIDE, ONCE, ONCE, ROWS];
        let frame = frames[random.usize(..frames.len())];
        let names_axes = frame.model == ROWS.model || random.u32(..6) == 0;
        let sizes: &[[usize; 3]] = match names_axes {
            true => &[[4, 2, 1], [3, 3, 1], [2, 2, 2], [8, 4, 1]],
            false => &[[1, 1, 1], [4, 1, 1], [6, 1, 1], [32, 1, 1], [96, 1, 1]],
        };
        let workgroup_size = (random.u32(..3) == 0).then(|| sizes[random.usize(..sizes.len())]);
        let selects = random.u32(..10) != 0;
        let count = if selects { 10 } else { random.u32(1..=2) };
        let parts = (0..count).map(|number| {
            let mut writer = Writer::new(random.fork(), names_axes);
            let depth = writer.choose(&[0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2, 3]);
            (1 << number, writer.block(depth))
        });
        Self {
            seed,
            frame,
            workgroup_size,
            names_axes,
            parts: parts.collect(),
            selects,
        }
    }

    fn body(&self) -> String {
        let parts = self.parts.iter().map(|(bit, part)| match self.selects {
            true => format!("if s.parts & {bit} != 0 {{\n{part}}}\n"),
            false => part.to_string(),
        });
        parts.collect()
    }

    /// The values of `s.parts` to launch with: each part alone, and then all together.
    fn selections(&self) -> Vec<u32> {
        let mut selections = Vec::from_iter(self.parts.iter().map(|&(bit, _)| bit));
        if self.selects && selections.len() > 1 {
            selections.push(u32::MAX);
        }
        selections
    }

    /// The same kernel with one edit.
    fn with(&self, edit: impl FnOnce(&mut Self)) -> Self {
        let mut kernel = self.clone();
        edit(&mut kernel);
        kernel
    }
}

impl Program for Kernel {
    fn source(&self) -> String {
        let Self {
            seed,
            workgroup_size,
            names_axes,
            frame,
            ..
        } = self;
        let Frame {
            model,
            output,
            argument,
            text,
        } = frame;
        let body = self.body();
        let selections = self.selections();
        let options =
            workgroup_size.map_or(String::new(), |size| format!("(workgroup_size = {size:?})"));
        let statements = text.replace("RESULT", "with_entry(body(i, j, s, x, y, p, w, lds, tile))");
        indented(&format!(
            "use fuzz_support::indices::*;
            #[inline(always)]
            fn body(i: usize, j: usize, s: Scalars, x: &[u32], y: &[u8], p: impl Plane, w: impl Cells, lds: impl Cells, tile: impl Cells) -> u64 {{
                use place::{{grid, workgroup, workitem}};
                let mut h = 1;
                {body}
                h
            }}
            #[kernel{options}]
            pub fn kernel(s: Scalars, x: &[u32], y: &[u8], p: Slice2D<u16>, w: Scatter<u32>, out: {output}, #[shared] tile: Shared<u32, TILE>, #[shared] lds: SharedSlice<u32>) {{
                {statements}
            }}
            fuzz_support::on_host! {{
                pub fn check(gpus: &[fuzz_support::Gpu]) -> fuzz_support::Verdict {{
                    let subject = Subject {{
                        seed: {seed}, parts: &{selections:?}, frame: Frame::{model}, workgroup_size: {workgroup_size:?}, names_axes: {names_axes},
                        twin: |i, j, m| body(i, j, m.s, m.x, m.y, m.p, m.w, m.lds, m.tile),
                        launch: |mut v| kernel().launch(v.launch, v.s, &v.x, &v.y, &v.p, &mut v.w, {argument}),
                    }};
                    compare(gpus, &subject)
                }}
            }}"
        ))
    }

    fn smaller(&self, _report: &str) -> Vec<Box<dyn Program>> {
        let mut kernels = Vec::new();
        for part in &self.parts {
            kernels.push(self.with(|kernel| kernel.parts = vec![part.clone()]));
        }
        // A fault of the back end can need parts that do not run, so those go in ever smaller groups.
        let count = self.parts.len();
        for size in [count / 2, count / 4, 1] {
            for start in (0..count).step_by(size.max(1)).filter(|_| count > 2) {
                let group = start..count.min(start + size);
                kernels.push(self.with(|kernel| drop(kernel.parts.drain(group))));
            }
        }
        kernels.push(self.with(|kernel| kernel.selects = false));
        kernels.push(self.with(|kernel| kernel.workgroup_size = None));
        kernels.push(self.with(|kernel| kernel.frame = DISJOINT));
        let mut edited = Vec::new();
        for (index, (_, part)) in self.parts.iter().enumerate() {
            let trees = part.smaller().into_iter();
            edited.extend(trees.map(|tree| self.with(|kernel| kernel.parts[index].1 = tree)));
        }
        edited.sort_by_cached_key(|kernel| kernel.body().len());
        kernels.extend(edited);
        let boxed = |kernel| Box::new(kernel) as Box<dyn Program>;
        kernels.into_iter().map(boxed).collect()
    }
}

/// Indents each line by its depth in braces, and drops the empty ones.
fn indented(source: &str) -> String {
    let mut text = String::new();
    let mut depth = 0;
    for line in source
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
    {
        depth -= usize::from(line.starts_with('}'));
        text += &format!("{}{line}\n", "    ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
    }
    text
}

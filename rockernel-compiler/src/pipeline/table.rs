//! Every pass, in order.
//!
//! A row is `"name" => call`. With `on VENDOR` it runs for that vendor alone, and with `for WORKAROUND` only while
//! that workaround is on. Each pass has snapshot tests in `tests/ir/NAME/`.

use rockernel_code_object::{AmdTarget, Target};

use super::{Job, Pass, Run, verify};
use crate::error::Result;
use crate::lower::{
    aligned_statics, annotate, convergent, entry, format, geometry, hidden_arguments, lds, library,
    link, math, panic, ptx_atomics, ptx_loops, records, services, stack, statics, tiles, vectors,
    waves,
};
use crate::optimize::{
    checks, fast_entry, float_options, inlining, jump_threading, libm, local_arrays, loops,
    overflow_checks, packed_words, prune, ptx_casts, ptx_differences, ptx_nontemporal, read_only,
    roots, separate_buffers, waves_per_eu, wide_division,
};
use crate::workarounds::{
    self, Workaround, amdgpu, float_conversions, inferred_nsz, nvptx, zero_quotient,
};
use crate::{Bitcode, Vendor, check, listing, split};

/// What a pass returns: nothing, or else a `Result`.
trait Outcome {
    fn into_result(self) -> Result<()>;
}

impl Outcome for () {
    fn into_result(self) -> Result<()> {
        Ok(())
    }
}

impl Outcome for Result<()> {
    fn into_result(self) -> Result<()> {
        self
    }
}

/// `Some` of its argument, if it has one.
macro_rules! optional {
    () => {
        None
    };
    ($value:expr) => {
        Some($value)
    };
}

/// Defines [`PASSES`] from groups of rows. A group names its stage, and what its calls may use.
macro_rules! passes {
    ($($stage:ident $parameters:tt {
        $($name:literal $(on $vendor:ident)? $(for $workaround:ident)? => $call:expr,)*
    })*) => {
        #[allow(unused_variables)]
        pub(super) const PASSES: &[Pass] = &[$($(Pass {
            name: $name,
            vendor: optional!($(Vendor::$vendor)?),
            workaround: optional!($(Workaround::$workaround)?),
            run: Run::$stage(closure!($parameters $call)),
        },)*)*];
    };
}

macro_rules! closure {
    (($($parameter:ident),*) $call:expr) => {
        |$($parameter),*| Outcome::into_result($call)
    };
}

passes! {
    Vendor(job) {
        // One module of all the crates, with no more of them than the kernels use.
        "link-dependencies" => link::dependencies(&job.module, job.crates),
        "read-records" => records::read(&job.module, &job.crates.own.name, &mut job.kernels, &mut job.statics),
        "link-standard-library" => link::standard_library(&job.module, job.crates, &roots(job)),
        "restore-vectors" => vectors::restore(&mut job.module),
        "keep-iterations" => waves::keep_iterations(&job.module, job.crates),
        "drop-line-tables" => if !job.line_tables { job.module.strip_debug_info() },

        // The code is as rustc wrote it, and every routine of the device library is there.
        "check-intrinsics" => check::intrinsics::apply(&job.module, &job.kernels),
        "allocate-lds" => lds::allocate(&job.module, &mut job.kernels),
        "libm-instructions" => libm::use_instructions(&job.module),
        "redirect-math" => math::redirect(&job.module),
        "defer-numbers" => format::numbers::defer(&job.module, &job.kernels),
        "shrink-formatting" => format::size::shrink(&job.module),
        "replace-traps" => panic::replace_traps(&job.module),
        "link-tile-markers" => tiles::link(&job.module),
        "link-markers" => library::link_early(&job.module),
        "drop-unused-routines" => prune::drop_unused_routines(&job.module, &roots(job)),

        // LLVM simplifies the module once for the vendor. Markers for the arch and the launch stay opaque meanwhile.
        "cover-conversions" for FloatConversions => float_conversions::cover(&job.module),
        "min-max-zero" for MinMaxZero => workarounds::min_max_zero::apply(&job.module),
        "cover-extremes" for InferredNsz => inferred_nsz::cover_all(&job.module),
        "veil-divisors" for ZeroQuotient => zero_quotient::veil_divisors(&job.module),
        "hold-math" => math::hold(&job.module),
        "mark-convergent" => convergent::mark(&job.module),
        "mark-wave-markers" => waves::mark_markers(&job.module),
        "mark-kernel-bodies" => inlining::mark_bodies(&job.module, &job.kernels),
        "guard-roots" => roots::keep_guarded(&job.module),
        "join-latches" => loops::latches::join(&job.module),
        "thread-iterators" => jump_threading::thread_iterators(&job.module),
        "test-counters" => loops::steps::test_counters(&job.module),
        "step-before-test" => loops::early_step::step_before_test(&job.module),
        "forbid-peeling" => waves::forbid_peeling(&job.module),
        "unroll-hints" => loops::hints::attach(&job.module),
        "fold-overflow-checks" => overflow_checks::fold(&job.module),
        "simplify" => job.module.run("thinlto-pre-link<O3>"),
        "write-entries" => entry::generate(&job.module, &job.kernels),
        "inline-kernels" => inlining::into_kernels(&job.module, &job.kernels),

        // Each kernel is one function, named by its symbol, with all that LLVM chose to inline.
        "float-options" => float_options::apply(&job.module, &job.kernels),
        "inline-math" => math::release(&job.module),
        "lower-messages" => panic::lower_messages(&job.module),
        "thread-jumps" => jump_threading::thread(&job.module),
        "check-stack" => stack::checks::insert(&job.module, &job.kernels),
        "resolve-anchors" => waves::resolve_anchors(&job.module, &job.kernels),
        "resolve-lanes" => waves::resolve_lanes(&job.module, &job.kernels),
        "resolve-geometry" => geometry::resolve(&job.module, &job.kernels),
        "record-services" => services::record(&job.module, &mut job.kernels),
        "record-statics" => statics::record(&job.module, &mut job.kernels),
        "mark-read-only" => read_only::mark(&job.module),
        "separate-buffers" => separate_buffers::separate(&job.module),
        "narrow-veils" for ZeroQuotient => zero_quotient::narrow_veils(&job.module),
        "uncover-arithmetic" for FloatConversions => float_conversions::uncover_for_arithmetic(&job.module),
        "cover-comparisons" for FloatConversions => float_conversions::cover_comparisons(&job.module),
        "cover-sums" for InferredNsz => inferred_nsz::cover_sums(&job.module),
        "pack-words" => packed_words::pack(&job.module),
        "rotate-loops" => loops::rotation::rotate(&job.module),
        "straighten-loops" => loops::inclusive::straighten(&job.module),
        "unroll-for-arrays" => local_arrays::unroll::unroll(&job.module),
        "retype-arrays" on Amd => local_arrays::retype::retype(&job.module),

        // Copies of each kernel become its fast entries.
        "copy-kernels" => fast_entry::copy_kernels(&job.module, &job.kernels, job.crates.is_optimized, &mut job.candidates),
        "flatten-grid" => fast_entry::flatten_grid(&job.module, &mut job.candidates),
        "limit-buffers" => fast_entry::limit_buffers(&job.module, &mut job.candidates),
        "assume-usual" => fast_entry::assume_usual(&job.module, &mut job.candidates),
        "count-strides" => fast_entry::count_strides(&job.module, &mut job.candidates),
        "count-pointers" => fast_entry::count_pointers(&job.module, &job.candidates),
        "bound-sizes" => fast_entry::bound_sizes(&job.module, &mut job.candidates),
        "unclamp-skips" => fast_entry::unclamp_skips(&job.module, &mut job.candidates),
        "remove-checks" => fast_entry::remove_checks(&job.module, &mut job.candidates),
        "estimate-widths" => fast_entry::estimate_widths(&job.module, &mut job.candidates),
        "drop-twins" => fast_entry::drop_twins(&job.module, &mut job.candidates),
        "narrow-casts" => fast_entry::narrow_casts(&job.module, &mut job.candidates),
        "narrow-indices" => fast_entry::narrow_indices(&job.module, &mut job.candidates),
        "join-range-tests" => fast_entry::join_range_tests(&job.module, &mut job.candidates),
        "unroll-loops" => fast_entry::unroll_loops(&job.module, &job.candidates),
        "keep-fast-entries" => fast_entry::keep(&job.module, &mut job.candidates, &mut job.fast_entries),

        "drop-unused" => job.module.run("globaldce"),
        "align-statics" => aligned_statics::place(&job.module),
        "split" => split_up(job),
    }

    Arch(job, target) {
        "check-lds" => check::lds::declared(&job.kernels, target),
        "link-arch" => library::link_arch(&job.module, target),
        "hidden-arguments" on Amd => hidden_arguments::drop_unused(&job.module, target),
        "waves-per-eu" on Amd => waves_per_eu::apply(&job.module, &job.kernels, amd(target).arch),
        "cover-unsigned" for FloatConversions => float_conversions::cover_unsigned(&job.module),
        "guard-roots-again" => roots::keep_guarded(&job.module),
        "optimize" => job.module.run("always-inline,default<O3>"),

        // Checks and panics get their final form, and the fast entries their last touches.
        "flatten-checks" => checks::flatten(&job.module),
        "hoist-checks" => checks::hoist(&job.module),
        "shorten-addresses" => fast_entry::shorten_addresses(&job.module, &job.fast_entries),
        "merge-checks" => merge_and_note_checks(job),
        "merge-branches" on Amd => fast_entry::merge_branches(&job.module, &job.fast_entries),
        "branch-on-checks" on Nvidia => checks::branch(&job.module),
        "vote-on-checks" on Amd => checks::vote(&job.module, target),
        "panic-flag" => panic::panic_flag::insert(&job.module),
        "merge-panic-exits" => panic::merge_panic_exits::apply(&job.module),
        "hoist-loads" on Nvidia => fast_entry::hoist_loads(&job.module, &job.fast_entries),
        "shorten-divisions" on Amd => wide_division::shorten(&job.module, target),
        "cut-fills" on Nvidia => local_arrays::fill::cut(&job.module),
        "limit-registers" on Amd => format::size::limit_registers(&job.module, target),
        "ptx-casts" on Nvidia => ptx_casts::simplify(&job.module),
        "ptx-differences" on Nvidia => ptx_differences::keep_wide(&job.module),
        "ptx-atomics" on Nvidia => ptx_atomics::repair(&job.module),
        "ptx-loops" on Nvidia => ptx_loops::keep(&job.module),

        // The workarounds for the back ends. No optimisation may follow, since it would undo them.
        "unveil-divisors" for ZeroQuotient => zero_quotient::unveil_divisors(&job.module),
        "uncover-conversions" for FloatConversions => float_conversions::uncover(&job.module),
        "inferred-nsz" for InferredNsz => workarounds::min_max_zero::apply(&job.module),
        "mixed-strides" for MixedStrides => workarounds::mixed_strides::apply(&job.module),
        "narrow-index" for NarrowIndex => workarounds::narrow_index::apply(&job.module),

        "add-carry" on Amd for AddCarry => amdgpu::add_carry::apply(&job.module),
        "borrow-chain" on Amd for BorrowChain => amdgpu::borrow_chain::apply(&job.module),
        "dot-products" on Amd for DotProducts => amdgpu::dot_products::apply(&job.module, target),
        "dot-operands" on Amd for DotOperands => amdgpu::dot_operands::apply(&job.module),
        "division" on Amd for Division => amdgpu::division::apply(&job.module),
        // This follows the divisions' rewrite, which makes shifts and extensions of its own.
        "sign-bytes" on Amd for SignBytes => amdgpu::sign_bytes::apply(&job.module),
        "zero-bytes" on Amd for ZeroBytes => amdgpu::zero_bytes::apply(&job.module),
        "sdwa" on Amd for Sdwa => amdgpu::sdwa::apply(&job.module, amd(target).arch),
        "dpp-combine" on Amd for DppCombine => amdgpu::dpp_combine::apply(&job.module),
        "dpp-scalar" on Amd for DppScalar => amdgpu::dpp_scalar::apply(&job.module, amd(target).arch),
        "subtract-from-zero" on Amd for SubtractFromZero => amdgpu::subtract_from_zero::apply(&job.module),
        "mixed-precision" on Amd for MixedPrecision => amdgpu::mixed_precision::apply(&job.module),
        "narrow-leading-zeros" on Amd for NarrowLeadingZeros => amdgpu::narrow_leading_zeros::apply(&job.module),
        "negative-half-zero" on Amd for NegativeHalfZero => amdgpu::negative_half_zero::apply(&job.module),
        "or-ones" on Amd for OrOnes => amdgpu::or_ones::apply(&job.module),
        "ordered-select" on Amd for OrderedSelect => amdgpu::ordered_select::apply(&job.module),
        "clamps" on Amd for Clamps => amdgpu::clamps::apply(&job.module),
        "saturating-cast" on Amd for SaturatingCast => amdgpu::saturating_cast::apply(&job.module, amd(target).arch),
        "packed-negation" on Amd for PackedNegation => amdgpu::packed_negation::apply(&job.module, amd(target).arch),
        "fence-waits" on Amd for FenceWaits => amdgpu::fence_waits::apply(&job.module, amd(target).arch),
        "scalar-loads" on Amd for ScalarLoads => amdgpu::scalar_loads::apply(&job.module),
        "subnormal-atomics" on Amd for SubnormalAtomics => amdgpu::subnormal_atomics::apply(&job.module, amd(target).arch),
        "exit-atomics" on Amd for ExitAtomics => amdgpu::exit_atomics::apply(&job.module),
        "float-atomics" on Amd for FloatAtomics => amdgpu::float_atomics::apply(&job.module),
        "count-zeros" on Amd for CountZeros => amdgpu::count_zeros::apply(&job.module, amd(target).arch),
        "uniform-mask" on Amd for UniformMask => amdgpu::uniform_mask::apply(&job.module),
        "register-index" on Amd for RegisterIndex => amdgpu::register_index::apply(&job.module),
        "frame-index" on Amd for FrameIndex => amdgpu::frame_index::apply(&job.module),
        "frame-scavenging" on Amd for FrameScavenging => if !job.is_first_attempt { amdgpu::frame_scavenging::apply(&job.module) },
        "mfma-exec" on Amd for MfmaExec => amdgpu::mfma_exec::apply(&job.module, target.wave_size()),
        // These two need the control flow as it will stay.
        "structurizer-phi" on Amd for StructurizerPhi => amdgpu::structurizer_phi::apply(&job.module),
        "scc-select" on Amd for SccSelect => amdgpu::scc_select::apply(&job.module),

        "compiler-fence" on Nvidia for CompilerFence => nvptx::compiler_fence::apply(&job.module),
        "float-sign" on Nvidia for FloatSign => nvptx::float_sign::apply(&job.module),
        "guarded-shift" on Nvidia for GuardedShift => nvptx::guarded_shift::apply(&job.module),
        "saturation" on Nvidia for Saturation => nvptx::saturation::apply(&job.module),
        "signed-bool" on Nvidia for SignedBool => nvptx::signed_bool::apply(&job.module),
        "uniform-counter" on Nvidia for UniformCounter => nvptx::uniform_counter::apply(&job.module),
        "wide-shift" on Nvidia for WideShift => nvptx::wide_shift::apply(&job.module),

        // This hides float selects, so it follows the passes that look for them.
        "select-zero" for SelectZero => workarounds::select_zero::apply(&job.module),
        "select-nan" for SelectNan => workarounds::select_nan::apply(&job.module),
        "machine-sink" for MachineSink => workarounds::machine_sink::apply(&job.module),

        // This runs two of the back end's passes ahead of time, so it needs the workarounds as they do.
        "ptx-nontemporal" on Nvidia => ptx_nontemporal::write(&job.module),

        // The module is finished. What follows changes only what it says about itself.
        "check-reach" => check::reach::apply(&job.module, &job.kernels, target),
        "annotate-accesses" => save_and_annotate(job, target),
        "ask-for-frames" on Amd => stack::frames::ask(&job.module),
        "ask-for-registers" on Amd => checks::report::ask(&job.module),
    }
}

/// The symbols that the host can name, which keep all else alive.
fn roots(job: &Job<'_, '_>) -> Vec<String> {
    let entries = job.kernels.iter().map(|kernel| kernel.entry());
    Vec::from_iter(entries.chain(job.statics.iter().map(|global| global.symbol.clone())))
}

fn split_up(job: &mut Job<'_, '_>) -> Result<()> {
    verify(&job.module, "the passes for the vendor")?;
    job.parts = split::apply(&job.module, &job.kernels, &job.fast_entries, &job.checksums)?;
    for (index, part) in job.parts.iter_mut().enumerate() {
        part.label = format!("{}.{index}", job.crates.own.name);
        part.line_tables = job.line_tables;
        part.digest ^= u64::from(job.line_tables);
    }
    Ok(())
}

/// After this pass each vendor gives the checks a form of its own, so a listing takes them from here.
fn merge_and_note_checks(job: &mut Job<'_, '_>) -> Result<()> {
    checks::merge(&job.module, &job.fast_entries)?;
    job.checks = listing::checks::find(&job.module);
    Ok(())
}

/// Listings are made from the module as it is before this pass, while every arch still has its lines.
fn save_and_annotate(job: &mut Job<'_, '_>, target: Target) -> Result<()> {
    verify(&job.module, "the passes for the arch")?;
    job.optimized = Bitcode(job.module.bitcode());
    annotate::apply(&job.module, target, job.line_tables);
    Ok(())
}

fn amd(target: Target) -> AmdTarget {
    target.amd().expect("this pass runs only for AMD")
}

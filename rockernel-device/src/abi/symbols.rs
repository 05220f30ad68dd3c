//! The symbols through which the device library and the compiler work together.
//!
//! A *marker* is a function that the library calls and the compiler defines. A *routine* is the reverse. Both sides
//! take the names from these tables, so one that is renamed on one side only does not compile.

/// How the name of every marker and routine starts.
pub const PREFIX: &str = "__rockernel_";

/// The markers `__rockernel_atomic_OPERATION_TYPE`, one for each atomic operation on each type.
pub const ATOMIC_PREFIX: &str = "__rockernel_atomic_";

/// The routines `__rockernel_math_NAME_TYPE`, one for each float function that no instruction computes exactly.
pub const MATH_PREFIX: &str = "__rockernel_math_";

/// What stands before an intrinsic's name for NVIDIA, where rustc would refuse its vector arguments.
pub const INTRINSIC_PREFIX: &str = "__rockernel_intrinsic.";

/// What stands before the name of the other vendor's intrinsic, in a call that must turn out never to run.
pub const FOREIGN_PREFIX: &str = "__rockernel_foreign.";

/// What the compiler may assume about the calls of a marker, while it has no body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    /// The result depends on the arguments and the launch alone, so a wave's lanes agree on it.
    Uniform,
    /// The result never changes while a work-item runs, but is each one's own.
    PerLane,
    /// The result depends on the arguments of all lanes, and on no memory.
    AcrossLanes,
    /// It touches no memory of the program, but its calls must stay where they are and in their order.
    InPlace,
    /// Nothing is assumed.
    Unknown,
}

/// Defines [`Marker`].
macro_rules! marker_table {
    ($($(#[$doc:meta])* $variant:ident = $name:ident: $behaviour:ident,)*) => {
        /// A function that the compiler gives a body, or whose calls it replaces.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Marker {
            $($(#[$doc])* #[doc = concat!("`__rockernel_", stringify!($name), "`.")] $variant,)*
        }

        impl Marker {
            const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its symbol.
            pub const fn symbol(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!("__rockernel_", stringify!($name)),)*
                }
            }

            /// What its calls may be assumed to do.
            pub const fn behaviour(self) -> Behaviour {
                match self {
                    $(Self::$variant => Behaviour::$behaviour,)*
                }
            }
        }
    };
}

marker_table! {
    // The launch, and the work-item's place in it.
    Header = header: Uniform,
    LocalX = local_x: PerLane,
    LocalY = local_y: PerLane,
    LocalZ = local_z: PerLane,
    Lane = lane: PerLane,
    GroupX = group_x: Uniform,
    GroupY = group_y: Uniform,
    GroupZ = group_z: Uniform,
    BlockX = block_x: Uniform,
    BlockY = block_y: Uniform,
    BlockZ = block_z: Uniform,
    GridX = grid_x: Uniform,
    GridY = grid_y: Uniform,
    GridZ = grid_z: Uniform,
    WorkgroupItems = workgroup_items: Uniform,
    WorkItems = work_items: Uniform,

    // The arch.
    ArchVersion = arch_version: Uniform,
    WaveSize = wave_size: Uniform,

    // Sums of products of packed bytes, for which the archs have different instructions.
    DotU8 = dot_u8: Uniform,
    DotI8 = dot_i8: Uniform,

    // Hints, which change only how fast a kernel is.
    Implied = implied: Uniform,
    Usually = usually: Uniform,
    NotNull = not_null: Uniform,
    Buffer = buffer: Unknown,
    ReadOnly = read_only: Unknown,
    UnrollLoop = unroll_loop: InPlace,

    // Waves and workgroups.
    Barrier = barrier: Unknown,
    WaveBarrier = wave_barrier: Unknown,
    WaveActive = wave_active: InPlace,
    EndWave = end_wave: Unknown,
    Votes = votes: Unknown,
    MultiplyF16 = multiply_f16: Unknown,
    MultiplyBf16 = multiply_bf16: Unknown,
    CopyBlocks = copy_blocks: Unknown,
    CopyBlocksTransposed = copy_blocks_transposed: Unknown,

    // Memory.
    Shared = shared: Unknown,
    GlobalPointer = global_pointer: Unknown,
    CopyAsync = copy_async: Unknown,
    Freeze = freeze: Unknown,
    FrozenCopy1 = frozen_copy_1: Unknown,
    FrozenCopy2 = frozen_copy_2: Unknown,
    FrozenCopy4 = frozen_copy_4: Unknown,
    FrozenCopy8 = frozen_copy_8: Unknown,
    FrozenCopy16 = frozen_copy_16: Unknown,
    NontemporalCopy1 = nontemporal_copy_1: Unknown,
    NontemporalCopy2 = nontemporal_copy_2: Unknown,
    NontemporalCopy4 = nontemporal_copy_4: Unknown,
    NontemporalCopy8 = nontemporal_copy_8: Unknown,
    NontemporalCopy16 = nontemporal_copy_16: Unknown,
    FenceAcquire = fence_acquire: Unknown,
    FenceRelease = fence_release: Unknown,
    FenceAcqRel = fence_acq_rel: Unknown,
    FenceSeqCst = fence_seq_cst: Unknown,
    StackDepth = stack_depth: Unknown,

    // `bf16`, which Rust has no primitive type for.
    Bf16FromF32 = bf16_from_f32: Unknown,
    Bf16Add = bf16_add: Unknown,
    Bf16Sub = bf16_sub: Unknown,
    Bf16Mul = bf16_mul: Unknown,

    // Panics, printing, and what a kernel needs of the host.
    Panic = panic: Unknown,
    Print = print: Unknown,
    Leave = leave: Unknown,
    NeedsRing = needs_ring: Unknown,
    NeedsHeap = needs_heap: Unknown,
    NeedsGridBarrier = needs_grid_barrier: Unknown,

    // Those that only the compiler's own passes call.
    /// The first call of each kernel, which gets its argument block.
    Enter = enter: Unknown,
    /// Lanes must meet here.
    Anchor = anchor: InPlace,
    MatrixF16 = matrix_f16: AcrossLanes,
    MatrixBf16 = matrix_bf16: AcrossLanes,
    LoadBlocks = load_blocks: Unknown,
    LoadBlocksTransposed = load_blocks_transposed: Unknown,
    StartStack = start_stack: Unknown,
    LanesAtStart = lanes_at_start: Unknown,
    LanesHere = lanes_here: Unknown,
    LanesBehind = lanes_behind: Unknown,
    KeepLoop = keep_loop: Unknown,
    /// Panics unless its first argument is true.
    Check = check: Unknown,
}

impl Marker {
    /// The marker with this symbol.
    pub const fn named(symbol: &str) -> Option<Self> {
        let mut index = 0;
        while index < Self::ALL.len() {
            if is_same(Self::ALL[index].symbol(), symbol) {
                return Some(Self::ALL[index]);
            }
            index += 1;
        }
        None
    }

    /// Whether its result never changes while a work-item runs.
    pub const fn is_constant(self) -> bool {
        matches!(self.behaviour(), Behaviour::Uniform | Behaviour::PerLane)
    }
}

/// `==`, which a `const fn` cannot use on strings.
const fn is_same(a: &str, b: &str) -> bool {
    if a.len() != b.len() {
        return false;
    }
    let mut left = a.len();
    while left > 0 && a.as_bytes()[left - 1] == b.as_bytes()[left - 1] {
        left -= 1;
    }
    left == 0
}

/// Defines [`Routine`]. Each row names the function, so that the build for a GPU fails if there is none.
macro_rules! routine_table {
    ($($variant:ident = $name:ident in $($module:ident)::+,)*) => {
        /// A function of the device library whose calls the compiler writes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Routine {
            $(#[doc = concat!("`", stringify!($name), "`.")] $variant,)*
        }

        impl Routine {
            /// Its symbol.
            pub const fn symbol(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($name),)*
                }
            }

            /// The routine with this symbol.
            pub fn named(symbol: &str) -> Option<Self> {
                match symbol {
                    $(stringify!($name) => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        #[cfg(gpu)]
        const _: () = {
            $(let _ = crate::$($module)::+::$name;)*
        };
    };
}

routine_table! {
    Abort = __rockernel_abort in panic,
    PanicStart = __rockernel_panic_start in panic,
    PanicOrigin = __rockernel_panic_origin in panic,
    PanicSite = __rockernel_panic_site in panic,
    PanicText = __rockernel_panic_text in panic,
    PanicFormatted = __rockernel_panic_formatted in panic,
    PrintText = __rockernel_print_text in services::print,
    PrintFormatted = __rockernel_print_formatted in services::print,
    FormatNumber = __rockernel_format_number in services::numbers,
    LeaveWave = __rockernel_leave_wave in services::waiting,
    RaisePanicFlag = __rockernel_raise_panic_flag in services::waiting,
    CheckStack = __rockernel_check_stack in stack,
}

/// The first word of the path of everything in this library.
pub const CRATE: &str = env!("CARGO_CRATE_NAME");

/// A type of the device library whose methods the compiler treats specially.
///
/// The compiler knows it by [`CRATE`] and its name, so it may move to another module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownType {
    /// Its name, without a path.
    pub name: &'static str,
    /// The methods that the compiler knows by name.
    pub methods: &'static [&'static str],
}

/// Defines a [`KnownType`], so that the build for a GPU fails if there is no such type or method.
macro_rules! known_type {
    ($name:ident in $($module:ident)::+ { $($method:ident),* }) => {{
        #[cfg(gpu)]
        {
            use crate::$($module)::+::$name;
            let _: Option<$name> = None;
            $(let _ = $name::$method;)*
        }
        KnownType {
            name: stringify!($name),
            methods: &[$(stringify!($method)),*],
        }
    }};
}

/// The allocator, with the methods that must not be inlined. rustc drops their `#[inline(never)]` for AMD.
pub const ALLOCATOR: KnownType = known_type!(Bitmap in services::heap { allocate, claim, release });

/// The buffer of a printed line, all of whose methods count as formatting code.
pub const PRINT_BUFFER: KnownType = known_type!(Line in services::print {});

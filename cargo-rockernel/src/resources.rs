//! What each kernel of a bundle takes of each GPU.

use anyhow::{Context, Result};
use rockernel_code_object::{Arch, Bundle, CodeObject, Image, KernelEntry, Metadata, Ptx};
use serde::Serialize;

/// The workgroup that occupancy is given for, where a kernel declares none.
const USUAL_WORKGROUP: u32 = 256;

/// One entry of one kernel on one target. The field names are those of `--json`.
#[derive(Serialize)]
pub(crate) struct Row {
    pub kernel: String,
    pub arch: String,
    /// `estimated`, `fast`, `wide` or `general`.
    pub entry: &'static str,
    pub symbol: String,
    /// PTX has none before the driver compiles it.
    #[serde(flatten)]
    resources: Option<Resources>,
}

#[derive(Serialize)]
struct Resources {
    vgprs: u32,
    sgprs: u32,
    lds_bytes: u32,
    scratch_bytes: u32,
    dynamic_stack: bool,
    vgpr_spills: u32,
    /// The size of the workgroup that the occupancy is for.
    occupancy_work_items: u32,
    /// Waves on a SIMD.
    occupancy: u32,
    max_occupancy: u32,
}

impl Row {
    /// Whether the entry has any scratch memory. For PTX that is not known.
    pub(crate) fn uses_scratch(&self) -> Option<bool> {
        let resources = self.resources.as_ref()?;
        Some(resources.scratch_bytes != 0 || resources.dynamic_stack)
    }

    /// How often it spills a vector register. For PTX that is not known.
    pub(crate) fn spilled_vgprs(&self) -> Option<u32> {
        Some(self.resources.as_ref()?.vgpr_spills)
    }
}

impl Resources {
    fn new(kernel: &KernelEntry, arch: Arch, metadata: &Metadata) -> Result<Self> {
        let workgroup_size = kernel.workgroup_size.map_or(Some(USUAL_WORKGROUP), |size| {
            size.into_iter().try_fold(1, u32::checked_mul)
        });
        let workgroup_size =
            workgroup_size.context("the bundle declares an impossible workgroup")?;
        Ok(Self {
            vgprs: metadata.vgprs,
            sgprs: metadata.sgprs,
            lds_bytes: metadata.lds_bytes,
            scratch_bytes: metadata.scratch_bytes,
            dynamic_stack: metadata.uses_dynamic_stack,
            vgpr_spills: metadata.vgpr_spills,
            occupancy_work_items: workgroup_size,
            occupancy: arch
                .occupancy(metadata.resources(workgroup_size, 0))
                .waves_per_simd,
            max_occupancy: arch.max_waves_per_simd(),
        })
    }

    fn cells(&self) -> [String; 6] {
        let stack = if self.dynamic_stack { " + stack" } else { "" };
        [
            self.vgprs.to_string(),
            self.sgprs.to_string(),
            self.lds_bytes.to_string(),
            format!("{}{stack}", self.scratch_bytes),
            self.occupancy_work_items.to_string(),
            format!("{} of {}", self.occupancy, self.max_occupancy),
        ]
    }
}

enum Code<'a> {
    Amd(Arch, CodeObject<'a>),
    Ptx(Ptx<'a>),
}

impl<'a> Code<'a> {
    fn parse(image: &Image<'a>) -> Result<Self> {
        Ok(match image.target.amd() {
            Some(amd) => Self::Amd(amd.arch, CodeObject::parse(image.bytes)?),
            None => Self::Ptx(Ptx::parse(image.bytes)?),
        })
    }
}

/// The rows of each kernel, by target. Its entries are in the order in which a launch tries them.
pub(crate) fn rows(bundle: &Bundle<'_>) -> Result<Vec<Row>> {
    let codes = bundle.images.iter().map(Code::parse);
    let codes = codes.collect::<Result<Vec<_>>>()?;
    let mut rows = Vec::new();
    for kernel in &bundle.kernels {
        for (Image { target, .. }, code) in bundle.images.iter().zip(&codes) {
            let fast = bundle.fast_entries_of(&kernel.name, *target).into_iter();
            let fast = fast.map(|fast| (fast.kind().name(), &fast.symbol));
            for (entry, symbol) in fast.chain([("general", &kernel.symbol)]) {
                // A kernel may be for one vendor only.
                let resources = match code {
                    Code::Amd(arch, object) => {
                        let mut all = object.kernels().iter().map(|found| &found.metadata);
                        match all.find(|metadata| metadata.name == *symbol) {
                            Some(metadata) => Some(Resources::new(kernel, *arch, metadata)?),
                            None => continue,
                        }
                    }
                    Code::Ptx(ptx) if ptx.entry(symbol).is_some() => None,
                    Code::Ptx(_) => continue,
                };
                rows.push(Row {
                    kernel: kernel.name.clone(),
                    arch: target.to_string(),
                    entry,
                    symbol: symbol.clone(),
                    resources,
                });
            }
        }
    }
    Ok(rows)
}

/// The rows under a heading, or nothing if there are none.
pub(crate) fn table<'a>(rows: impl IntoIterator<Item = &'a Row>) -> String {
    let heading = [
        "kernel",
        "arch",
        "entry",
        "VGPRs",
        "SGPRs",
        "LDS bytes",
        "scratch bytes",
        "workgroup",
        "occupancy (waves/SIMD)",
    ];
    let mut lines = vec![heading.map(String::from)];
    for row in rows {
        let mut cells = [&row.kernel, &row.arch, row.entry]
            .map(String::from)
            .into_iter()
            .chain(row.resources.iter().flat_map(Resources::cells));
        lines.push(heading.map(|_| cells.next().unwrap_or("-".into())));
    }
    if lines.len() == 1 {
        return String::new();
    }
    crate::table::table(&lines, 3)
}

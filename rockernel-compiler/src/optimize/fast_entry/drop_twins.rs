//! Drops each candidate that requires just what its kernel's exact one does, and so would be the same code.
//!
//! ```text
//! define void @"scale$estimated"(..)      ; requires i < len
//! define void @"scale$fast"(..)           ; requires i < len      =>     define void @"scale$fast"(..)
//! ```

use std::collections::HashMap;

use rockernel_code_object::FastKind;

use super::Candidate;
use crate::error::Result;
use crate::llvm::Module;

/// Drops the twins from the candidates, and lets the module drop their code.
pub(crate) fn drop_twins(module: &Module<'_>, candidates: &mut Vec<Candidate>) -> Result<()> {
    let mut exact = HashMap::new();
    for candidate in candidates
        .iter()
        .filter(|each| each.kind == FastKind::Exact)
    {
        exact.insert(candidate.kernel.clone(), candidate.terms.conditions());
    }
    let is_twin = |candidate: &mut Candidate| {
        candidate.kind != FastKind::Exact
            && candidate.terms.conditions() == exact[&candidate.kernel]
    };
    for twin in candidates.extract_if(.., is_twin) {
        twin.function(module)?.set_exported(false);
    }
    Ok(())
}

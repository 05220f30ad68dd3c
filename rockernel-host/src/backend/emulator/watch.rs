//! How a launch is checked and profiled: the settings, and what the launching thread has changed.

use std::cell::RefCell;
use std::num::NonZero;
use std::sync::{Arc, OnceLock};

use rockernel_emulator::{self as emulator, Checks, Dispatch, Gpu, Kernel, Profile};

use super::api::failure;
use super::settings::Settings;
use crate::Result;
use crate::backend::Backend;
use crate::sync::Mutex;

pub(crate) type Profiles = Arc<Mutex<Vec<Profile>>>;

/// What a thread has changed, for the length of a closure.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    /// Checks on top of the setting's, and checks left out in spite of it.
    pub added: Checks,
    pub ignored: Checks,
    pub seed: Option<u64>,
    /// Who gathers profiles, each with the address of the back end that it asks about.
    pub gatherers: Vec<(usize, Profiles)>,
}

thread_local! {
    static SCOPE: RefCell<Scope> = RefCell::default();
}

pub(crate) fn address(backend: &dyn Backend) -> usize {
    std::ptr::from_ref(backend).addr()
}

/// Runs `work` with this thread's scope changed.
pub(crate) fn scoped<R>(change: impl FnOnce(&mut Scope), work: impl FnOnce() -> R) -> R {
    struct Restore(Scope);
    impl Drop for Restore {
        fn drop(&mut self) {
            _ = SCOPE.try_with(|scope| std::mem::swap(&mut *scope.borrow_mut(), &mut self.0));
        }
    }
    let _restore = SCOPE.try_with(|scope| {
        let restore = Restore(scope.borrow().clone());
        change(&mut scope.borrow_mut());
        restore
    });
    work()
}

/// Runs `work` with these checks turned off.
pub(crate) fn ignoring<R>(checks: Checks, work: impl FnOnce() -> R) -> R {
    scoped(|scope| scope.ignored = scope.ignored | checks, work)
}

pub(super) struct Watch {
    settings: &'static Settings,
    pub checks: Checks,
    seed: Option<u64>,
    gatherers: Vec<Profiles>,
}

impl Watch {
    /// For what the calling thread submits now.
    pub fn current(settings: &'static Settings, backend: &dyn Backend) -> Self {
        let scope = SCOPE.try_with(|scope| scope.borrow().clone());
        let scope = scope.unwrap_or_default();
        let gatherers = scope.gatherers.into_iter();
        Self {
            settings,
            checks: (settings.checks | scope.added).without(scope.ignored),
            seed: scope.seed.or(settings.seed),
            gatherers: gatherers
                .filter_map(|(of, profiles)| (of == address(backend)).then_some(profiles))
                .collect(),
        }
    }

    /// Runs a kernel, which reports call `name`. `explain` may know why a profile is of the general entry.
    pub fn dispatch(
        &self,
        gpu: &Gpu,
        kernel: &Kernel,
        name: &str,
        explain: impl FnOnce() -> Option<String>,
        plain: Dispatch<'_>,
    ) -> Result<()> {
        let (profile, log) = (OnceLock::new(), &self.settings.log);
        let mut dispatch = plain;
        let control = &mut dispatch.control;
        control.checks = self.checks;
        control.time_limit = self.settings.time_limit;
        control.seed = self.seed;
        // On one thread, a seed gives the same run every time.
        control.threads = self.seed.and(NonZero::new(1));
        control.profile = (log.is_some() || !self.gatherers.is_empty()).then_some(&profile);
        gpu.dispatch(kernel, &dispatch).map_err(|mut error| {
            if let emulator::Error::Fault(fault) = &mut error {
                fault.kernel = name.into();
            }
            failure(error)
        })?;
        let Some(mut profile) = profile.into_inner() else {
            return Ok(());
        };
        profile.kernel = name.into();
        profile.reason = explain().or(profile.reason);
        for profiles in &self.gatherers {
            profiles.lock().push(profile.clone());
        }
        log.as_ref().map_or(Ok(()), |log| log.add(&profile))
    }
}

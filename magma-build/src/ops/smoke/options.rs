//! The options of a smoke run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::emulation::Emulation;
use crate::support::text;
use crate::{Error, Package, Result};

/// How [`Builder::smoke`](crate::Builder::smoke) runs.
#[derive(Debug, Clone)]
#[must_use]
pub struct SmokeOptions {
    pub(super) toolkit: Option<PathBuf>,
    filters: Vec<String>,
    pub(super) timeout: Duration,
    pub(super) worker: Option<PathBuf>,
    pub(crate) emulation: Emulation,
}

impl Default for SmokeOptions {
    fn default() -> Self {
        // Long enough for a driver to compile PTX.
        Self {
            toolkit: None,
            filters: Vec::new(),
            timeout: Duration::from_secs(120),
            worker: None,
            emulation: Emulation::default(),
        }
    }
}

impl SmokeOptions {
    /// Every case, with the toolkit that is found.
    pub fn new() -> Self {
        Self::default()
    }

    /// The folder of the CUDA or ROCm whose libraries to load.
    pub fn toolkit(self, folder: impl AsRef<Path>) -> Self {
        Self { toolkit: Some(folder.as_ref().to_owned()), ..self }
    }

    /// Runs only the cases whose names contain `text`. Call it again to add more cases.
    pub fn case(mut self, text: &str) -> Self {
        self.filters.push(text.to_owned());
        self
    }

    /// The longest that one case may take; two minutes by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The program to load MAGMA in: `magma-build`, or any that calls [`smoke_worker`](crate::smoke_worker).
    ///
    /// The default is this program if it has called that, and otherwise the `magma-build` on the PATH.
    pub fn worker(self, program: impl AsRef<Path>) -> Self {
        Self { worker: Some(program.as_ref().to_owned()), ..self }
    }

    /// Makes the emulator refuse the launches that this package's real kernels could not make.
    pub fn limits_from(mut self, gpu_package: Package) -> Self {
        self.emulation.limits_from = Some(gpu_package);
        self
    }

    /// Sets whether the emulator looks for races on shared memory, which is several times slower.
    pub fn races(mut self, races: bool) -> Self {
        self.emulation.races = races;
        self
    }

    pub(super) fn cases(&self) -> Result<Vec<magma_smoke::Case>> {
        let mut cases = magma_smoke::cases();
        let matches = |case: &magma_smoke::Case, filter: &String| case.to_string().contains(filter.as_str());
        if let Some(filter) = self.filters.iter().find(|filter| !cases.iter().any(|case| matches(case, filter))) {
            return Err(Error::usage(format!("no case has `{filter}` in its name"))
                .with_hint(text::did_you_mean(filter, cases.iter().map(ToString::to_string))));
        }
        cases.retain(|case| self.filters.is_empty() || self.filters.iter().any(|filter| matches(case, filter)));
        Ok(cases)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::routines::resolve_by_index;

    #[test]
    fn the_cases_call_every_routine_that_pytorch_does() {
        let called = magma_smoke::symbols(&SmokeOptions::new().cases().unwrap());
        let mut wanted = resolve_by_index(&["pytorch".into()]).unwrap();
        wanted.retain(|routine| !crate::spec::data::ROUTINES.always.contains(&routine.name));
        let symbols: Vec<_> = wanted.iter().flat_map(|routine| &routine.symbols).collect();
        assert!(symbols.len() > 70, "{symbols:?}");
        assert_eq!(symbols.into_iter().filter(|symbol| !called.contains(*symbol)).collect::<Vec<_>>(), [""; 0]);
    }
}

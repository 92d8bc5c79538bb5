//! The steps from a host-only file to its object.

use super::unit::Unit;
use crate::steps::step::{Step, StepKind};
use crate::support::shell::{Script, words};
use crate::toolchain::{HOST_PRELUDE, Toolchain};

impl Toolchain<'_> {
    /// Compiler caches miss on precompiled headers, which differ from run to run.
    pub(super) fn precompiles_for(&self, unit: &Unit) -> bool {
        unit.traits.starts_with_internal_header && !unit.is_sparse && self.target.launcher.is_none()
    }

    pub(super) fn host_steps(&self, unit: &Unit) -> Vec<Step> {
        let flags = self.host_flags(unit.is_sparse);
        let precompiled = self.precompiles_for(unit).then(|| format!("{HOST_PRELUDE}.gch"));
        let include = precompiled.iter().flat_map(|_| ["-include", HOST_PRELUDE]);
        let compile = words![..self.launch(&self.cxx()), ..&flags, ..include, "-c", unit.source, "-o", unit.object()];
        let object =
            unit.step(StepKind::Host, "host", Script::of(&compile)).needing(precompiled.clone()).making(unit.object());
        let header = precompiled.map(|output| {
            let precompile = words![self.cxx(), ..&flags, "-x", "c++-header", HOST_PRELUDE, "-o", output];
            Step::new(StepKind::Header, HOST_PRELUDE, "precompile", Script::of(&precompile)).making(output)
        });
        header.into_iter().chain([object]).collect()
    }
}

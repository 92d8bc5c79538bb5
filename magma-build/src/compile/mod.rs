//! Compiling a patched source tree into libraries.

mod backend;
mod build_info;
mod calls;
mod closure;
mod cpu;
mod cuda;
pub(crate) mod fixes;
mod fortran;
mod hip;
mod hip_back_end;
pub(crate) mod launches;
mod licenses;
mod link;
mod pass;
mod prelude;
mod prototypes;
pub(crate) mod routines;
mod shortcuts;
pub(crate) mod slim;
mod sources;
mod status;
#[cfg(feature = "maintenance")]
pub(crate) mod symbol_index;
pub(crate) mod tree_index;
mod unit;

pub(crate) use backend::kernel_step_kinds;
pub(crate) use link::{Libraries, SHARED_LIBRARY_REACH, check_reach, is_lapack};

use magma_info::BuildInfo;

use crate::Result;
use crate::spec::Shard;
use crate::steps::graph::Graph;
use crate::steps::ninja::Ninja;
use crate::support::files;
use crate::toolchain::Toolchain;
use closure::Closure;
use routines::Wanted;
use shortcuts::Prover;
use sources::Sources;
use unit::Unit;

/// One target's compilation, in a build folder of its own.
pub(crate) struct Compilation<'a> {
    toolchain: &'a Toolchain<'a>,
    ninja: &'a Ninja<'a>,
    sources: Sources,
    prover: Prover<'a>,
}

impl<'a> Compilation<'a> {
    pub fn start(toolchain: &'a Toolchain<'a>, ninja: &'a Ninja<'a>) -> Result<Self> {
        let (sources, prover) = (Sources::list(toolchain, ninja)?, Prover::new(toolchain, ninja)?);
        Ok(Self { toolchain, ninja, sources, prover })
    }

    /// Makes each unit's object, from the cache where it can.
    fn compile(&mut self, units: &[Unit], graph: &mut Graph) -> Result<()> {
        let steps = |units: &[Unit]| units.iter().map(|unit| backend::steps(self.toolchain, unit)).collect::<Vec<_>>();
        let (mut units, mut again) = (units.to_vec(), Vec::new());
        self.prover.choose(&mut units, graph)?;
        for (unit, made) in units.iter().zip(graph.make(&steps(&units))?) {
            again.extend(self.prover.correct(unit, &made.expect("only evidence can be missing").files)?);
        }
        graph.make(&steps(&again)).map(drop)
    }

    /// The units that the target is expected to need, and the symbols that it must define.
    fn predict(&self) -> Result<(Vec<Unit>, Option<Vec<Wanted>>)> {
        let Some(names) = &self.toolchain.target.recipe.routines else {
            return Ok((self.sources.all().to_vec(), None));
        };
        let wanted = routines::resolve(names, &|symbol| !self.sources.likely_definers(symbol).is_empty())?;
        Ok((closure::predict(&wanted, &self.sources), Some(wanted)))
    }

    /// Compiles until all that `wanted` leads to is there, and gives exactly those units.
    fn complete(&mut self, closure: &mut Closure, wanted: &[Wanted], graph: &mut Graph) -> Result<Vec<Unit>> {
        loop {
            let units = closure.missing(wanted, &self.sources);
            if units.is_empty() {
                return closure.needed(wanted);
            }
            self.compile(&units, graph)?;
            closure.read(&units, self.ninja.folder())?;
        }
    }

    pub fn libraries(mut self, info: &BuildInfo, graph: &mut Graph) -> Result<Libraries> {
        let (folder, (mut units, wanted)) = (self.ninja.folder(), self.predict()?);
        let own = [build_info::unit(info, folder)?, launches::unit(self.toolchain.target.backend(), folder)?];
        self.compile(&[units.as_slice(), &own].concat(), graph)?;
        if let Some(mut wanted) = wanted {
            let mut closure = Closure::default();
            closure.read(&units, folder)?;
            units = self.complete(&mut closure, &wanted, graph)?;
            let names = wanted.iter().map(|routine| routine.name.clone());
            let asked: Vec<_> = names.filter(|name| routines::wrapped_by(name).is_some()).collect();
            if self.toolchain.fortran.is_some() || !asked.is_empty() {
                let defined = closure.defined_in(&units);
                let wrappers = fortran::wrappers(&defined, &asked, &self.sources, folder)?;
                self.compile(&wrappers, graph)?;
                closure.read(&wrappers, folder)?;
                let symbols = closure.defined_in(&wrappers).into_iter().chain(defined).collect();
                wanted.push(Wanted { name: "Fortran's wrappers".into(), symbols });
                units = self.complete(&mut closure, &wanted, graph)?;
            }
        }
        units = own.into_iter().chain(status::wrap(&units, self.toolchain, graph, folder)?).collect();
        if let Some(compiler) = &self.toolchain.fortran {
            let offsets = [fortran::offsets(folder)?];
            self.compile(&offsets, graph)?;
            units.splice(..0, [fortran::modules(compiler, self.toolchain, graph, folder)?].into_iter().chain(offsets));
        }
        graph.remove_precompiled_headers()?;
        let libraries = link::link(&units, self.toolchain, graph, self.ninja.folder())?;
        files::remove_folder(&self.ninja.folder().join("obj"))?;
        Ok(libraries)
    }

    /// The share of the estimated time that is in the cache. No step runs.
    #[cfg(feature = "s3")]
    pub fn share_cached(mut self, graph: &mut Graph) -> Result<f64> {
        let mut units = self.predict()?.0;
        graph.runs_steps = false;
        self.prover.choose(&mut units, graph)?;
        graph.share_cached(&units.iter().map(|unit| backend::steps(self.toolchain, unit)).collect::<Vec<_>>())
    }

    /// Compiles one share of the target into the cache.
    pub fn shard(mut self, shard: Shard, graph: &mut Graph) -> Result<()> {
        let mut units = self.predict()?.0;
        let cost = |unit: &Unit| {
            backend::steps(self.toolchain, unit).iter().map(|step| self.ninja.schedule().seconds(step)).sum::<f64>()
        };
        let mut costed: Vec<_> = units.drain(..).map(|unit| (cost(&unit), unit)).collect();
        costed.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.source.cmp(&b.1.source)));
        // Each unit goes to the share with the least so far, which every runner works out alike.
        let mut loads = vec![0.0_f64; shard.count];
        for (cost, unit) in costed {
            let lightest = (0..shard.count).min_by(|a, b| loads[*a].total_cmp(&loads[*b])).unwrap_or(0);
            loads[lightest] += cost;
            if lightest + 1 == shard.index {
                units.push(unit);
            }
        }
        self.compile(&units, graph)
    }
}

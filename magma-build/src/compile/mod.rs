//! A tree and a toolchain become libraries.

mod backend;
mod closure;
mod cuda;
mod graph;
mod hip;
mod host;
pub(crate) mod index;
mod link;
pub(crate) mod routines;
mod scan;
mod shortcuts;
mod sources;
pub(crate) mod unit;

use std::path::{Path, PathBuf};

pub(crate) use backend::kernel_step_kinds;
pub(crate) use link::{Libraries, check_reach};

use crate::Result;
use crate::estimate::costs;
use crate::source::Tree;
use crate::spec::Shard;
use crate::steps::ninja::Ninja;
use crate::support::cache::Store;
use crate::support::context::Context;
use crate::support::files;
use crate::toolchain::{BuildTools, Toolchain};
use graph::Graph;
use sources::Sources;
use unit::Unit;

/// One target's compilation, in a build folder of its own.
pub(crate) struct Compilation<'a> {
    toolchain: &'a Toolchain<'a>,
    sources: Sources,
    graph: Graph<'a>,
    ninja: Ninja<'a>,
    folder: &'a Path,
}

impl<'a> Compilation<'a> {
    pub fn start(
        tree: &Tree,
        toolchain: &'a Toolchain<'a>,
        external_headers: &'a str,
        store: &'a Store,
        folder: &'a Path,
        log: PathBuf,
        context: &'a Context,
    ) -> Result<Self> {
        let tools = BuildTools::prepare(&toolchain.runner, context)?;
        toolchain.set_up_folder(folder)?;
        // Relative, so that it holds on both sides of a container's mount.
        let in_cache = tree.root.strip_prefix(context.cache.path()).unwrap_or(&tree.root);
        fs_err::os::unix::fs::symlink(Path::new("../..").join(in_cache), folder.join("src"))?;
        let ninja = Ninja::new(toolchain, tools, folder, log, context)?;
        let sources = Sources::list(toolchain, &ninja, folder)?;
        let graph = Graph::new(toolchain, external_headers, store, folder, context);
        Ok(Self { toolchain, sources, graph, ninja, folder })
    }

    /// Makes each unit's object, from the cache where it can.
    fn compile(&mut self, units: &[Unit]) -> Result<()> {
        let pending = self.graph.plan(units)?;
        self.ninja.run(pending.steps(), |step| self.graph.keep(&pending, step))
    }

    /// The units that the target is expected to need, and the symbols that it must define.
    fn predict(&self) -> Result<(Vec<Unit>, Option<Vec<routines::Wanted>>)> {
        let Some(names) = &self.toolchain.target.recipe.routines else {
            return Ok((self.sources.all().to_vec(), None));
        };
        let wanted = routines::resolve(names, &|symbol| !self.sources.likely_definers(symbol).is_empty())?;
        Ok((closure::predict(&wanted, &self.sources), Some(wanted)))
    }

    pub fn libraries(mut self) -> Result<Libraries> {
        let (mut units, wanted) = self.predict()?;
        self.compile(&units)?;
        if let Some(wanted) = wanted {
            let mut closure = closure::Closure::default();
            loop {
                closure.read(&units, self.folder)?;
                units = closure.missing(&wanted, &self.sources);
                if units.is_empty() {
                    break;
                }
                self.compile(&units)?;
            }
            units = closure.needed(&wanted)?;
        }
        self.graph.remove_headers()?;
        let libraries = link::link(&units, self.toolchain, &self.ninja, self.folder)?;
        files::remove_folder(&self.folder.join("obj"))?;
        Ok(libraries)
    }

    /// Compiles one share of the target into the cache.
    pub fn shard(mut self, shard: Shard) -> Result<()> {
        let mut units = self.predict()?.0;
        let cost = |unit: &Unit| backend::steps(self.toolchain, unit).iter().map(costs::seconds).sum::<f64>();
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
        self.compile(&units)
    }
}

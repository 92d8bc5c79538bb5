//! Work is skipped or shared only where a check on this very file, with these tools and flags, shows that the result
//! is the same. The checks are steps, so their answers are cached.

mod declarations;
mod difference;
mod front_end;
mod lean;
mod llvm_ir;
mod optimiser;
mod precompiled;
mod same_prelude;
mod source_text;

use std::collections::BTreeSet;
use std::path::Path;

use super::cuda;
use super::prelude::Prelude;
use super::unit::{Shortcuts, Unit};
use crate::Result;
use crate::spec::Backend;
use crate::steps::graph::Graph;
use crate::steps::ninja::Ninja;
use crate::toolchain::Toolchain;
use lean::Lean;
use optimiser::Optimiser;
use precompiled::Precompiled;
use same_prelude::SamePrelude;
use source_text::SourceTexts;

pub(super) struct Prover<'a> {
    toolchain: &'a Toolchain<'a>,
    folder: &'a Path,
    texts: SourceTexts<'a>,
    precompiled: Precompiled,
    lean: Lean,
    same_prelude: SamePrelude,
    optimiser: Optimiser<'a>,
}

impl<'a> Prover<'a> {
    pub fn new(toolchain: &'a Toolchain<'a>, ninja: &'a Ninja<'a>) -> Result<Self> {
        let folder = ninja.folder();
        Prelude::write_all(folder)?;
        let texts = SourceTexts::new(folder, toolchain.include_folders(false));
        let optimiser = Optimiser::new(toolchain, folder, ninja.schedule());
        let (precompiled, lean, same_prelude) = Default::default();
        Ok(Self { toolchain, folder, texts, precompiled, lean, same_prelude, optimiser })
    }

    fn is_cuda_kernel(&self, unit: &Unit) -> bool {
        unit.is_kernel && self.toolchain.target.backend() == Backend::Cuda
    }

    /// Gives each unit the shortcuts that hold for it. Which headers a file includes is only guessed here, so
    /// [`correct`](Self::correct) has the last word.
    pub fn choose(&mut self, units: &mut [Unit], graph: &mut Graph) -> Result<()> {
        let (mut for_nvcc, mut others) = (Vec::new(), Vec::new());
        for unit in units.iter_mut().filter(|unit| !unit.is_sparse) {
            let prelude = Prelude::of(&fs_err::read(self.folder.join(&unit.source))?);
            if self.is_cuda_kernel(unit) { &mut for_nvcc } else { &mut others }
                .extend(prelude.map(|prelude| (unit, prelude)));
        }
        self.precompiled.choose(others, self.toolchain, self.folder, graph)?;
        self.lean.choose(for_nvcc, self.toolchain, &mut self.texts, graph)?;
        self.optimiser.choose(units, graph)?;
        let mut kernels: Vec<_> = units.iter_mut().filter(|unit| self.is_cuda_kernel(unit)).collect();
        self.same_prelude.choose(&mut kernels, &self.lean, self.toolchain, &mut self.texts, graph)?;
        front_end::choose(kernels, self.toolchain, self.folder, graph)
    }

    /// Nothing if the unit's shortcuts hold for `read`, the files that the compiler really read. Otherwise the unit
    /// as it must be compiled again.
    pub fn correct(&mut self, unit: &Unit, read: &BTreeSet<String>) -> Result<Option<Unit>> {
        if !self.is_cuda_kernel(unit) {
            return Ok(None);
        }
        let needs_one_run =
            cuda::has_several_archs(self.toolchain) && self.texts.any_mentions(read, "__CUDA_ARCH_LIST__")?;
        let holds = !needs_one_run
            && self.lean.holds(unit, read, &mut self.texts)?
            && self.same_prelude.holds(unit, read, &self.lean, &mut self.texts)?;
        Ok((!holds).then(|| Unit { shortcuts: Shortcuts { needs_one_run, ..Shortcuts::default() }, ..unit.clone() }))
    }
}

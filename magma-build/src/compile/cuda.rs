//! The steps from a CUDA kernel file to its object.
//!
//! One front-end run makes PTX for a family of architectures, `ptxas` turns that into each one's
//! code, and the last step puts all the code into a host object that knows nothing of the list.

use std::collections::BTreeMap;

use super::unit::{Shortcuts, Unit};
use crate::spec::data::GPUS;
use crate::spec::{Arch, CudaArch};
use crate::steps::step::{Step, StepKind};
use crate::support::shell::{Script, words};
use crate::support::text;
use crate::toolchain::{PLACEHOLDER, Toolchain};

const NVCC: &str = "toolkit/bin/nvcc";

/// Each front-end run that is needed, with the architectures that are made from its PTX.
fn front_ends(archs: &[Arch], lacks_launch_bounds: bool) -> BTreeMap<CudaArch, Vec<CudaArch>> {
    let families = if lacks_launch_bounds { &GPUS.cuda.families } else { &GPUS.cuda.families_with_launch_bounds };
    let archs: Vec<_> = archs.iter().filter_map(Arch::cuda).collect();
    let mut runs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &arch in &archs {
        let own = CudaArch { ptx: true, ..arch };
        // Always the family's first, not the list's lowest, so that a longer list reuses the run.
        let family = families.iter().find(|family| family.contains(&arch.number));
        let shared = family.filter(|_| arch.suffix.is_none() && !archs.contains(&own));
        runs.entry(shared.map_or(own, |family| CudaArch { number: family[0], ..own })).or_default().push(arch);
    }
    runs
}

fn gencode(front_end: CudaArch, code: &[CudaArch]) -> String {
    format!("--generate-code=arch={front_end},code=[{}]", text::join(code, ","))
}

fn compression(toolchain: &Toolchain) -> Vec<String> {
    words!["-compress-all", ..(toolchain.toolkit.version >= GPUS.cuda.zstd_from).then_some("--compress-mode=size")]
}

pub(super) fn kernel(toolchain: &Toolchain, unit: &Unit) -> Vec<Step> {
    let file =
        KernelFile { toolchain, unit, runs: front_ends(toolchain.target.archs(), unit.traits.lacks_launch_bounds) };
    // Only nvcc knows which of its stages any other flag belongs to.
    let for_front_end =
        |flag: &String| ["-D", "-U", "-I", "-Xcompiler=", "-std="].iter().any(|start| flag.starts_with(start));
    // ccache takes nothing but a whole `nvcc -c`.
    let ccache = toolchain.target.launcher.as_ref().is_some_and(|path| path.rsplit('/').next() == Some("ccache"));
    if toolchain.target.recipe.device_flags.iter().all(for_front_end) && !ccache {
        file.in_steps()
    } else {
        vec![file.in_one_step()]
    }
}

pub(super) fn kinds(archs: &[Arch], traits: &Shortcuts) -> Vec<StepKind> {
    let mut kinds = vec![StepKind::Ptx; front_ends(archs, traits.lacks_launch_bounds).len().saturating_sub(1)];
    kinds.extend(archs.iter().filter_map(Arch::cuda).filter(|arch| !arch.ptx).map(|_| StepKind::MachineCode));
    kinds.extend([StepKind::FrontEnd, StepKind::FatBinary(archs.len())]);
    kinds
}

struct KernelFile<'a> {
    toolchain: &'a Toolchain<'a>,
    unit: &'a Unit,
    runs: BTreeMap<CudaArch, Vec<CudaArch>>,
}

impl KernelFile<'_> {
    /// A line that runs nvcc. A file is tried without the headers that it seems not to need first,
    /// so a wrong guess costs only time.
    fn nvcc(&self, args: &[String]) -> String {
        let command = |lean: &[String]| {
            let flags = self.toolchain.device_flags(&self.unit.source, self.unit.is_sparse);
            Script::quote(&words![..self.toolchain.launch(NVCC), ..lean, ..flags, ..args, self.unit.source])
        };
        if self.unit.is_sparse {
            return command(&[]);
        }
        let traits = &self.unit.traits;
        let stand_ins = ["-Ilean", "-DMAGMA_LAPACK_H"].iter().filter(|_| traits.is_self_contained);
        let guards = GPUS.cuda.unused_headers.iter().chain(&traits.unused_headers).map(|guard| format!("-D{guard}"));
        format!("{} 2>/dev/null || {}", command(&words![..stand_ins, ..guards]), command(&[]))
    }

    /// Drops the symbol that names nvcc's temporary file, which has a process id in it.
    fn objcopy(&self, args: &[String]) -> Vec<String> {
        words!["objcopy", "--wildcard", "--strip-symbol=*.cudafe1.cpp", ..args]
    }

    fn in_one_step(&self) -> Step {
        let object = self.unit.object();
        let gencodes = self.runs.iter().map(|(front_end, code)| gencode(*front_end, code));
        let compression = format!("-Xfatbin={}", compression(self.toolchain).join(","));
        // With debug information the temporary files' names reach the object in other ways too.
        let fixed_names = self.toolchain.target.launcher.is_none().then_some("--objdir-as-tempdir");
        let compile = self.nvcc(&words![..gencodes, compression, ..fixed_names, "-c", "-o", object]);
        let script = Script::default().then_shell(&compile).then(&self.objcopy(&words![object]));
        let kind = StepKind::WholeKernel(self.runs.len(), self.toolchain.target.archs().len());
        self.unit.step(kind, "all architectures", script).making(object)
    }

    fn in_steps(&self) -> Vec<Step> {
        let mut steps = Vec::new();
        // The host object comes with one of the runs: a family's, since that is likeliest to stay.
        let is_family =
            |run: &&CudaArch| run.suffix.is_none() && GPUS.cuda.families.iter().any(|family| family[0] == run.number);
        let carrier = self.runs.keys().find(is_family).or(self.runs.keys().next()).copied();
        for (&front_end, code) in &self.runs {
            steps.extend(if Some(front_end) == carrier {
                self.host_object_and_ptx(front_end)
            } else {
                vec![self.ptx(front_end)]
            });
            steps.extend(code.iter().filter(|arch| !arch.ptx).map(|arch| self.machine_code(front_end, *arch)));
        }
        steps.push(self.assemble());
        steps
    }

    fn code_file(&self, arch: CudaArch) -> String {
        self.unit.output(&format!("{arch}.{}", if arch.ptx { "ptx" } else { "cubin" }))
    }

    fn ptx(&self, front_end: CudaArch) -> Step {
        let ptx = self.code_file(front_end);
        let compile = self.nvcc(&words![gencode(front_end, &[front_end]), "-ptx", "-o", ptx]);
        self.unit.step(StepKind::Ptx, front_end, Script::default().then_shell(&compile)).making(ptx)
    }

    fn host_object_and_ptx(&self, front_end: CudaArch) -> Vec<Step> {
        let (host, ptx, kept) = (self.unit.output("host.o"), self.code_file(front_end), self.unit.output("kept"));
        let compile = words![gencode(front_end, &[front_end]), "-c", "-o", host];
        let empty = self.objcopy(&words![format!("--update-section=.nv_fatbin={PLACEHOLDER}"), host]);
        if self.toolchain.target.launcher.is_some() {
            // A compiler cache does not bring back the files that nvcc keeps on the side.
            let script = Script::default().then_shell(&self.nvcc(&compile)).then(&empty);
            return vec![self.unit.step(StepKind::FrontEnd, "host", script).making(host), self.ptx(front_end)];
        }
        let script = Script::of(&["mkdir", "-p", &kept])
            .then_shell(&self.nvcc(&words![..compile, "--keep", "--keep-dir", kept]))
            .then_shell(&format!("mv {}/*.ptx {}", Script::quote(&[&kept]), Script::quote(&[&ptx])))
            .then(&["rm", "-r", &kept])
            .then(&empty);
        // A longer list may give the host object to another run, and this one's code must stay cached.
        let step = self.unit.step(StepKind::FrontEnd, front_end, script).making(host).making(ptx);
        vec![Step { equivalent: Some(Box::new(self.ptx(front_end))), ..step }]
    }

    fn machine_code(&self, front_end: CudaArch, arch: CudaArch) -> Step {
        let (ptx, cubin) = (self.code_file(front_end), self.code_file(arch));
        let command =
            words![..self.toolchain.launch("toolkit/bin/ptxas"), format!("-arch={arch}"), "-m64", ptx, "-o", cubin];
        self.unit.step(StepKind::MachineCode, arch, Script::of(&command)).needing([ptx]).making(cubin)
    }

    fn assemble(&self) -> Step {
        let archs = || self.toolchain.target.archs().iter().filter_map(Arch::cuda);
        let (host, fatbin, object) = (self.unit.output("host.o"), self.unit.output("fatbin"), self.unit.object());
        let image = |arch: CudaArch| {
            format!(
                "--image3=kind={},sm={},file={}",
                if arch.ptx { "ptx" } else { "elf" },
                arch.code(),
                self.code_file(arch)
            )
        };
        let create = format!("--create={fatbin}");
        let script = Script::of(&words![
            "toolkit/bin/fatbinary",
            "-64",
            create,
            ..compression(self.toolchain),
            ..archs().map(image)
        ])
        .then(&["objcopy", &format!("--update-section=.nv_fatbin={fatbin}"), &host, &object])
        .then(&["rm", &fatbin]);
        let inputs = archs().map(|arch| self.code_file(arch)).chain([host]);
        self.unit.step(StepKind::FatBinary(archs().count()), "assemble", script).needing(inputs).making(object)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_shares_one_front_end_run() {
        let runs = |list, lacks_launch_bounds| {
            text::join(
                front_ends(&Arch::parse_list(list).unwrap(), lacks_launch_bounds)
                    .iter()
                    .map(|(f, code)| gencode(*f, code)),
                " ",
            )
        };
        assert_eq!(
            runs("75 86 90 90a 100 12.0+PTX", true).replace("--generate-code=", ""),
            "arch=compute_75,code=[sm_75] arch=compute_80,code=[sm_86,sm_90] arch=compute_90a,code=[sm_90a] \
             arch=compute_100,code=[sm_100] arch=compute_120,code=[sm_120,compute_120]"
        );
        assert_eq!(
            runs("80 86 90", false).replace("--generate-code=", ""),
            "arch=compute_80,code=[sm_80,sm_90] arch=compute_86,code=[sm_86]"
        );
    }
}

//! The steps from a CUDA kernel file to its object.
//!
//! A front-end run makes PTX, `ptxas` turns that into an architecture's code, and the last step puts all the code
//! into a host object that knows nothing of the list.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::launches;
use super::unit::Unit;
use crate::platform::binary;
use crate::spec::data::GPUS;
use crate::spec::{Arch, Backend, CudaArch};
use crate::steps::step::{Step, StepKind};
use crate::support::error::DISK_FULL_HINT;
use crate::support::shell::{Script, words};
use crate::support::text;
use crate::toolchain::{PLACEHOLDER, Toolchain};
use crate::{Error, ErrorKind, Result};

/// One more word for the shell. sccache gives nvcc the source's real path, which `__FILE__` would put in the library.
/// nvcc splits the value at commas and hands it to a shell again, so those and quotes are escaped.
const HIDE_REAL_PATH: &str =
    r#" "-Xcompiler='-fmacro-prefix-map=$(cd src && pwd -P | sed "s/'/'\\\\''/g; s/,/\\\\,/g")=src'""#;

fn virtual_arch(arch: CudaArch) -> CudaArch {
    CudaArch { ptx: true, ..arch }
}

/// Pairs of architectures in the list, where the second may be compiled from the PTX of the first.
pub(super) fn may_share(archs: &[Arch], has_launch_bounds: bool) -> Vec<(CudaArch, CudaArch)> {
    let families = if has_launch_bounds { &GPUS.cuda.families_with_launch_bounds } else { &GPUS.cuda.families };
    let archs: Vec<_> = archs.iter().filter_map(Arch::cuda).filter(|arch| arch.suffix.is_none()).collect();
    let first_of_family = |arch: CudaArch| {
        let number = families.iter().find(|family| family[1..].contains(&arch.number))?[0];
        archs.iter().find(|first| first.number == number).map(|first| (virtual_arch(*first), arch))
    };
    // An architecture whose PTX goes into the package needs its own front-end run anyway.
    archs
        .iter()
        .filter(|arch| !archs.contains(&virtual_arch(**arch)))
        .filter_map(|arch| first_of_family(*arch))
        .collect()
}

/// Each front-end run that is needed, with the architectures that are made from its PTX.
fn front_ends(archs: &[Arch], shared: &BTreeSet<CudaArch>) -> BTreeMap<CudaArch, Vec<CudaArch>> {
    let pairs = may_share(archs, false);
    let mut runs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for arch in archs.iter().filter_map(Arch::cuda) {
        let first = pairs.iter().find(|pair| pair.1 == arch && shared.contains(&arch));
        runs.entry(first.map_or(virtual_arch(arch), |pair| pair.0)).or_default().push(arch);
    }
    runs
}

pub(super) fn has_several_archs(toolchain: &Toolchain) -> bool {
    front_ends(toolchain.target.compiled_archs(), &BTreeSet::new()).len() > 1
}

/// With any other flag nvcc must run as a whole, because only it knows which of its stages the flag is for.
pub(super) fn has_only_preprocessor_flags(toolchain: &Toolchain) -> bool {
    let is_known =
        |flag: &String| ["-D", "-U", "-I", "-Xcompiler=", "-std="].iter().any(|start| flag.starts_with(start));
    toolchain.target.recipe.device_flags.iter().all(is_known)
}

fn gencode(front_end: CudaArch, code: &[CudaArch]) -> String {
    format!("--generate-code=arch={front_end},code=[{}]", text::join(code, ","))
}

fn compression(toolchain: &Toolchain) -> Vec<String> {
    words!["-compress-all", ..(toolchain.toolkit.version >= GPUS.cuda.zstd_from).then_some("--compress-mode=size")]
}

/// One of nvcc's runs of the preprocessor: for the host code, or for one architecture's device code.
pub(super) struct Side {
    pub name: String,
    flags: Vec<String>,
}

impl Side {
    pub fn device(arch: CudaArch) -> Self {
        let arch = virtual_arch(arch);
        Self { name: arch.to_string(), flags: vec![gencode(arch, &[arch])] }
    }

    /// `nvcc -E` always gives a device side; these two macros are all that the host's lacks.
    fn host(arch: CudaArch) -> Self {
        let flags = words![..Self::device(arch).flags, "-U__CUDA_ARCH__", "-UCUDA_DOUBLE_MATH_FUNCTIONS"];
        Self { name: "host".into(), flags }
    }

    /// A command that preprocesses `file` into `output`. `first` are flags that must come before the usual ones.
    pub fn preprocess(
        &self,
        toolchain: &Toolchain,
        file: &str,
        sparse: bool,
        first: &[String],
        output: &str,
        depfile: &str,
    ) -> Vec<String> {
        let flags = words![..first, ..toolchain.device_flags(file, sparse), ..&self.flags];
        let report = format!("-Xcompiler=-w,-MD,-MF,{depfile}");
        words![toolchain.device_compiler(), ..flags, report, "-x", "cu", "-E", file, "-o", output]
    }
}

/// Every side that the target's kernel files are preprocessed for.
pub(super) fn sides(toolchain: &Toolchain) -> Vec<Side> {
    let runs = front_ends(toolchain.target.compiled_archs(), &BTreeSet::new());
    runs.keys().copied().map(Side::device).chain(runs.keys().next().copied().map(Side::host)).collect()
}

pub(super) fn kernel(toolchain: &Toolchain, unit: &Unit) -> Vec<Step> {
    let file = |archs| KernelFile { toolchain, unit, runs: front_ends(archs, &unit.shortcuts.shared_front_end) };
    // ccache takes nothing but a whole `nvcc -c`.
    let ccache = toolchain.target.launcher.as_ref().is_some_and(|path| path.rsplit('/').next() == Some("ccache"));
    if has_only_preprocessor_flags(toolchain) && !ccache && !unit.shortcuts.needs_one_run {
        file(toolchain.target.compiled_archs()).in_steps()
    } else {
        vec![file(toolchain.target.archs()).in_one_step()]
    }
}

pub(super) fn kinds(archs: &[Arch], has_launch_bounds: bool) -> Vec<StepKind> {
    let shared = may_share(archs, has_launch_bounds).into_iter().map(|pair| pair.1).collect();
    let mut kinds = vec![StepKind::Ptx; front_ends(archs, &shared).len().saturating_sub(1)];
    kinds.extend(may_share(archs, false).iter().map(|_| StepKind::Evidence));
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
    /// A step that runs nvcc with `args`, which preprocesses `sides` and makes `output`, and then runs `after`.
    /// The files that nvcc makes on the way are in `OUTPUT.kept` until the end.
    fn nvcc(
        &self,
        kind: StepKind,
        action: impl ToString,
        args: &[String],
        sides: &[Side],
        output: &str,
        after: Script,
    ) -> Step {
        let (toolchain, unit) = (self.toolchain, self.unit);
        let (kept, depfile) = (format!("{output}.kept"), format!("{output}.d"));
        let compile = |lean: &[String]| {
            let flags = words![..lean, ..toolchain.device_flags(&unit.source, unit.is_sparse), ..args];
            let command = words![..toolchain.launch(&toolchain.device_compiler()), ..flags, unit.source, "-o", output];
            // A compiler cache does not bring back the files that nvcc keeps, so the preprocessor is asked again.
            let list = |side: &Side| {
                side.preprocess(
                    toolchain,
                    &unit.source,
                    unit.is_sparse,
                    lean,
                    "/dev/null",
                    &format!("{kept}/{}.d", side.name),
                )
            };
            let Some(launcher) = &toolchain.target.launcher else {
                return Script::quote(&words![..command, "--keep", "--keep-dir", kept, "-Xcompiler=-MD"]);
            };
            let first = Script::quote(&command) + if launcher.ends_with("sccache") { HIDE_REAL_PATH } else { "" };
            text::join([first].into_iter().chain(sides.iter().map(|side| Script::quote(&list(side)))), " && ")
        };
        let [kept_word, depfile_word] = [&kept, &depfile].map(|path| Script::quote(&[path]));
        // The headers that are left out were chosen before the compiler said which others the file includes. If it
        // needs them after all, the error that counts is the one with all headers.
        let compile = match unit.shortcuts.lean_flags.as_slice() {
            [] => format!("{} || exit", compile(&[])),
            lean => format!(
                "if {{ {}; }} >{kept_word}/log 2>&1; then cat {kept_word}/log; else {} || exit; fi",
                compile(lean),
                compile(&[])
            ),
        };
        let mut script = Script::of(&["mkdir", "-p", &kept]).then_shell(&compile);
        script = script.then_shell(&format!("cat {kept_word}/*.d >{depfile_word}"));
        script.0 += &after.0;
        let step = unit.step(kind, action, script.then(&["rm", "-r", &kept])).reporting(&depfile);
        // Only the host side goes through an assembler that can read files.
        let host = sides.iter().filter(|side| side.name == "host");
        let preprocess = |side: &Side| side.preprocess(toolchain, &unit.source, unit.is_sparse, &[], "-", "/dev/null");
        host.map(preprocess).fold(step, |step, command| step.preprocessed_by(&command)).making(output.to_owned())
    }

    /// Drops the symbol that names nvcc's temporary file, which has a process id in it.
    fn objcopy(&self, args: &[String]) -> Script {
        Script::of(&words![self.toolchain.binutil("objcopy"), "--wildcard", "--strip-symbol=*.cudafe1.cpp", ..args])
    }

    fn in_one_step(&self) -> Step {
        let object = self.unit.object();
        let gencodes = self.runs.iter().map(|(front_end, code)| gencode(*front_end, code));
        let args = words![..gencodes, format!("-Xfatbin={}", compression(self.toolchain).join(",")), "-c"];
        let kind = StepKind::WholeKernel(self.runs.len(), self.toolchain.target.archs().len());
        self.nvcc(
            kind,
            "all architectures",
            &args,
            &sides(self.toolchain),
            &object,
            self.objcopy(&words![..launches::renaming(Backend::Cuda), object]),
        )
    }

    /// With `--per-arch`, a package takes only some of the list.
    fn is_packed(&self, code: &CudaArch) -> bool {
        self.toolchain.target.archs().iter().any(|arch| arch.cuda() == Some(*code))
    }

    fn in_steps(&self) -> Vec<Step> {
        let mut steps = Vec::new();
        for (position, (&front_end, code)) in self.runs.iter().enumerate() {
            let code: Vec<_> = code.iter().filter(|arch| self.is_packed(arch)).collect();
            match position {
                0 => steps.extend(self.host_object_and_ptx(front_end)),
                _ => steps.extend((!code.is_empty()).then(|| self.ptx(front_end))),
            }
            steps.extend(code.into_iter().filter(|arch| !arch.ptx).map(|arch| self.machine_code(front_end, *arch)));
        }
        steps.push(self.assemble());
        steps
    }

    fn code_file(&self, arch: CudaArch) -> String {
        self.unit.output(&format!("{arch}.{}", if arch.ptx { "ptx" } else { "cubin" }))
    }

    fn ptx(&self, front_end: CudaArch) -> Step {
        let (args, ptx) = (words![gencode(front_end, &[front_end]), "-ptx"], self.code_file(front_end));
        self.nvcc(StepKind::Ptx, front_end, &args, &[Side::device(front_end)], &ptx, Script::default())
    }

    fn host_object_and_ptx(&self, front_end: CudaArch) -> Vec<Step> {
        let (host, ptx) = (self.unit.output("host.o"), self.code_file(front_end));
        let args = words![gencode(front_end, &[front_end]), "-c"];
        let sides = [Side::device(front_end), Side::host(front_end)];
        let empty = self.objcopy(&words![format!("--update-section=.nv_fatbin={PLACEHOLDER}"), host]);
        if self.toolchain.target.launcher.is_some() {
            let ptx = self.runs[&front_end].iter().any(|arch| self.is_packed(arch)).then(|| self.ptx(front_end));
            return [self.nvcc(StepKind::FrontEnd, "host", &args, &sides, &host, empty)]
                .into_iter()
                .chain(ptx)
                .collect();
        }
        let after = empty.then_shell(&format!("mv {}.kept/*.ptx {}", Script::quote(&[&host]), Script::quote(&[&ptx])));
        let step = self.nvcc(StepKind::FrontEnd, front_end, &args, &sides, &host, after).making(ptx);
        // With a longer list of architectures, another run may make the host object. This run's code must stay cached
        // all the same.
        vec![Step { equivalent: Some(Box::new(self.ptx(front_end))), ..step }]
    }

    fn machine_code(&self, front_end: CudaArch, arch: CudaArch) -> Step {
        let (ptx, cubin) = (self.code_file(front_end), self.code_file(arch));
        let command =
            words![..self.toolchain.launch("toolkit/bin/ptxas"), format!("-arch={arch}"), "-m64", ptx, "-o", cubin];
        let step = self.unit.step(StepKind::MachineCode, arch, Script::of(&command));
        step.needing([ptx]).making(cubin).finishing(check_is_whole)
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
        .then(&words![
            self.toolchain.binutil("objcopy"),
            format!("--update-section=.nv_fatbin={fatbin}"),
            ..launches::renaming(Backend::Cuda),
            host,
            object
        ])
        .then(&["rm", &fatbin]);
        let inputs = archs().map(|arch| self.code_file(arch)).chain([host]);
        self.unit.step(StepKind::FatBinary(archs().count()), "assemble", script).needing(inputs).making(object)
    }
}

/// On a full disk ptxas writes what fits, and succeeds.
fn check_is_whole(step: &Step, folder: &Path) -> Result<()> {
    if binary::is_whole(&folder.join(&step.outputs[0]))? {
        return Ok(());
    }
    let message = format!("ptxas could not write all of {}", step.outputs[0]);
    Err(Error::new(ErrorKind::Resources, message).with_hint(DISK_FULL_HINT))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(list: &str, has_launch_bounds: bool) -> String {
        let archs = Arch::parse_list(list).unwrap();
        let shared = may_share(&archs, has_launch_bounds).into_iter().map(|pair| pair.1).collect();
        let runs = front_ends(&archs, &shared).into_iter().map(|(front_end, code)| gencode(front_end, &code));
        text::join(runs, " ").replace("--generate-code=arch=", "")
    }

    #[test]
    fn a_family_shares_the_run_of_its_first_if_that_is_in_the_list() {
        assert_eq!(runs("86 90", false), "compute_86,code=[sm_86] compute_90,code=[sm_90]");
        assert_eq!(runs("80 86 90", true), "compute_80,code=[sm_80,sm_90] compute_86,code=[sm_86]");
        assert_eq!(
            runs("80 86 90a 100 12.0+PTX", false),
            "compute_80,code=[sm_80,sm_86] compute_90a,code=[sm_90a] compute_100,code=[sm_100] \
             compute_120,code=[sm_120,compute_120]"
        );
    }
}

//! The steps from a HIP kernel file to its object.
//!
//! Each architecture's code is compiled by itself, and the last step bundles it all into a host
//! object that knows nothing of the list.

use super::unit::Unit;
use crate::spec::Arch;
use crate::steps::step::{Step, StepKind};
use crate::support::shell::{Script, words};
use crate::support::text;
use crate::toolchain::hip::{ANY_ARCH, KERNEL_PRELUDE};
use crate::toolchain::{PLACEHOLDER, Toolchain};

const HIPCC: &str = "toolkit/bin/hipcc";

fn offload(arch: &Arch) -> String {
    format!("--offload-arch={arch}")
}

/// A name for files: Ninja and CMake would need a colon escaped.
fn file_part(arch: &Arch) -> String {
    arch.to_string().replace(':', "_")
}

fn code_file(unit: &Unit, arch: &Arch) -> String {
    unit.output(&format!("{}.hsaco", file_part(arch)))
}

pub(super) fn kernel(toolchain: &Toolchain, unit: &Unit) -> Vec<Step> {
    let host = Side {
        name: "host".into(),
        kind: StepKind::HipHost,
        selects: words![ANY_ARCH, "--cuda-host-only"],
        extra: words!["-Xclang", "-fcuda-include-gpubinary", "-Xclang", PLACEHOLDER],
        output: unit.output("host.o"),
    };
    let devices = toolchain.target.archs().iter().map(|arch| Side {
        name: file_part(arch),
        kind: StepKind::HipDevice,
        selects: words![offload(arch), "--cuda-device-only", "--no-gpu-bundle-output"],
        extra: Vec::new(),
        output: code_file(unit, arch),
    });
    devices.chain([host]).flat_map(|side| side.steps(toolchain, unit)).chain([assemble(toolchain, unit)]).collect()
}

pub(super) fn kinds(archs: &[Arch]) -> Vec<StepKind> {
    archs.iter().map(|_| StepKind::HipDevice).chain([StepKind::HipHost, StepKind::Bundle]).collect()
}

/// The host side of a file, or its device side for one architecture.
struct Side {
    name: String,
    kind: StepKind,
    selects: Vec<String>,
    extra: Vec<String>,
    output: String,
}

impl Side {
    fn steps(self, toolchain: &Toolchain, unit: &Unit) -> Vec<Step> {
        let flags = words![..toolchain.device_flags(&unit.source, unit.is_sparse), ..self.selects];
        let precompiled = toolchain.precompiles_for(unit).then(|| format!("{KERNEL_PRELUDE}.{}.pch", self.name));
        let include = precompiled.iter().flat_map(|file| ["-Xclang", "-include-pch", "-Xclang", file]);
        // Both sides must agree on this id, which would otherwise be a hash of the path and the flags.
        let id = format!("-cuid={}", unit.source);
        let compile = words![
            ..toolchain.launch(HIPCC),
            ..&flags,
            id,
            ..include,
            ..self.extra,
            "-c",
            unit.source,
            "-o",
            self.output
        ];
        let step =
            unit.step(self.kind, &self.name, Script::of(&compile)).needing(precompiled.clone()).making(self.output);
        let header = precompiled.map(|output| {
            let precompile =
                words![HIPCC, ..&flags, "-cuid=header", "-S", "-Xclang", "-emit-pch", KERNEL_PRELUDE, "-o", output];
            Step::new(StepKind::Header, KERNEL_PRELUDE, format!("precompile {}", self.name), Script::of(&precompile))
                .making(output)
        });
        header.into_iter().chain([step]).collect()
    }
}

fn assemble(toolchain: &Toolchain, unit: &Unit) -> Step {
    let archs = toolchain.target.archs();
    let (host, bundle, object) = (unit.output("host.o"), unit.output("bundle"), unit.object());
    let targets = archs.iter().map(|arch| format!(",hipv4-amdgcn-amd-amdhsa--{arch}"));
    let bundle_all = words![
        "toolkit-llvm/clang-offload-bundler",
        "-type=o",
        "-bundle-align=4096",
        ..toolchain.vendor.compresses(toolchain.toolkit.version).then_some("-compress"),
        format!("-targets=host-x86_64-unknown-linux-gnu{}", text::join(targets, "")),
        "-input=/dev/null",
        ..archs.iter().map(|arch| format!("-input={}", code_file(unit, arch))),
        format!("-output={bundle}"),
    ];
    let embed = Script::quote(&["objcopy", &format!("--update-section=.hip_fatbin={bundle}"), &host, &object]);
    // clang leaves the section out of a file in which no kernel is left after preprocessing.
    let has_kernels = Script::quote(&["grep", "-qF", ".hip_fatbin", &host]);
    let script = Script::of(&bundle_all)
        .then_shell(&format!("if {has_kernels}; then {embed}; else {}; fi", Script::quote(&["cp", &host, &object])))
        .then(&["rm", &bundle]);
    let inputs = archs.iter().map(|arch| code_file(unit, arch)).chain([host]);
    unit.step(StepKind::Bundle, "assemble", script).needing(inputs).making(object)
}

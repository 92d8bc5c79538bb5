//! The steps from a HIP kernel file to its object.
//!
//! Each architecture's code is compiled by itself, and the last step bundles it all into a host
//! object that knows nothing of the list.

use super::pass::Pass;
use super::unit::Unit;
use crate::spec::Arch;
use crate::steps::step::{Step, StepKind};
use crate::support::shell::{Script, words};
use crate::support::text;
use crate::toolchain::hip::{ANY_ARCH, arch_flags};
use crate::toolchain::{PLACEHOLDER, Toolchain};

/// A name for files: Ninja and CMake would need a colon escaped.
fn file_part(arch: &Arch) -> String {
    arch.to_string().replace(':', "_")
}

fn code_file(unit: &Unit, arch: &Arch) -> String {
    unit.output(&format!("{}.hsaco", file_part(arch)))
}

/// The device side for each architecture, and the host side.
pub(super) fn passes(toolchain: &Toolchain, unit: &Unit) -> Vec<Pass> {
    let pass = |name: String, kind, selects: Vec<String>, more: Vec<String>, output| Pass {
        name,
        kind,
        driver: toolchain.device_compiler(),
        flags: words![..toolchain.device_flags(&unit.source, unit.is_sparse), ..selects],
        // Both sides must agree on this id, which would otherwise be a hash of the path and the flags.
        own_flags: words![format!("-cuid={}", unit.source), ..more],
        output,
    };
    let device = |arch: &Arch| {
        let selects = words![..arch_flags(arch), "--cuda-device-only", "--no-gpu-bundle-output"];
        pass(file_part(arch), StepKind::HipDevice, selects, Vec::new(), code_file(unit, arch))
    };
    let placeholder = words!["-Xclang", "-fcuda-include-gpubinary", "-Xclang", PLACEHOLDER];
    let host = pass(
        "host".into(),
        StepKind::HipHost,
        // A flag for the device side alone is of no use here, and that is no news.
        words![ANY_ARCH, "--cuda-host-only", "-Wno-unused-command-line-argument"],
        placeholder,
        unit.output("host.o"),
    );
    toolchain.target.archs().iter().map(device).chain([host]).collect()
}

pub(super) fn kernel(toolchain: &Toolchain, unit: &Unit) -> Vec<Step> {
    let compile = passes(toolchain, unit).into_iter().flat_map(|pass| pass.steps(toolchain, unit));
    compile.chain([assemble(toolchain, unit)]).collect()
}

pub(super) fn kinds(archs: &[Arch]) -> Vec<StepKind> {
    archs.iter().map(|_| StepKind::HipDevice).chain([StepKind::HipHost, StepKind::Bundle]).collect()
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
        format!("-targets=host-{}{}", toolchain.target.recipe.platform.triple(), text::join(targets, "")),
        "-input=/dev/null",
        ..archs.iter().map(|arch| format!("-input={}", code_file(unit, arch))),
        format!("-output={bundle}"),
    ];
    let embed = Script::quote(&[
        &toolchain.binutil("objcopy"),
        &format!("--update-section=.hip_fatbin={bundle}"),
        &host,
        &object,
    ]);
    // clang leaves the section out of a file in which no kernel is left after preprocessing.
    let has_kernels = Script::quote(&["grep", "-qF", ".hip_fatbin", &host]);
    let script = Script::of(&bundle_all)
        .then_shell(&format!("if {has_kernels}; then {embed}; else {}; fi", Script::quote(&["cp", &host, &object])))
        .then(&["rm", &bundle]);
    let inputs = archs.iter().map(|arch| code_file(unit, arch)).chain([host]);
    unit.step(StepKind::Bundle, "assemble", script).needing(inputs).making(object)
}

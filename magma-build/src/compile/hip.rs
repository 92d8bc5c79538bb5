//! The steps from a HIP kernel file to its object.
//!
//! Each architecture's code is compiled by itself, or from IR that a family shares. The last step bundles it all
//! into a host object that knows nothing of the list.

use std::collections::BTreeMap;

use super::launches;
use super::pass::Pass;
use super::unit::{SharedIr, Unit};
use crate::spec::{Arch, Backend, generic};
use crate::steps::step::{Step, StepKind};
use crate::support::shell::{Script, words};
use crate::support::text;
use crate::toolchain::hip::{ANY_ARCH, arch_flags};
use crate::toolchain::{PLACEHOLDER, Toolchain};

/// For a file that compiles faster, the checks cost more than a shared run of the optimiser saves.
pub(super) const SHARED_FROM_SECONDS: f64 = 2.0;

/// The back end's choices depend on the order of each value's uses. The checks have given the warnings.
pub(super) const TO_OPTIMISED_IR: &[&str] = &["-S", "-emit-llvm", "-Xclang", "-emit-llvm-uselists", "-w"];

/// A name for files: Ninja and CMake would need a colon escaped.
pub(super) fn file_part(arch: &Arch) -> String {
    arch.to_string().replace(':', "_")
}

fn code_file(unit: &Unit, arch: &Arch) -> String {
    unit.output(&format!("{}.hsaco", file_part(arch)))
}

fn ir_file(unit: &Unit, arch: &Arch) -> String {
    unit.output(&format!("{}.ll", file_part(arch)))
}

/// The groups of two or more of `archs` that the optimiser treats alike.
pub(super) fn families(archs: &[Arch]) -> Vec<Vec<&Arch>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (arch, family) in archs.iter().filter_map(|arch| Some((arch, arch.optimiser_family()?))) {
        groups.entry(family).or_default().push(arch);
    }
    groups.into_values().filter(|group| group.len() > 1).collect()
}

fn pass(toolchain: &Toolchain, unit: &Unit, name: String, kind: StepKind, selects: Vec<String>) -> Pass {
    Pass {
        output: unit.output(&format!("{name}.{}", if kind == StepKind::HipHost { "o" } else { "hsaco" })),
        name,
        kind,
        driver: toolchain.device_compiler(),
        flags: words![..toolchain.device_flags(&unit.source, unit.is_sparse), ..selects],
        // Both sides must agree on this id, which would otherwise be a hash of the path and the flags.
        own_flags: words![format!("-cuid={}", unit.source)],
    }
}

pub(super) fn device(toolchain: &Toolchain, unit: &Unit, arch: &Arch) -> Pass {
    let selects = words![..arch_flags(arch), "--cuda-device-only", "--no-gpu-bundle-output"];
    let pass = pass(toolchain, unit, file_part(arch), StepKind::HipDevice, selects);
    // MAGMA asks to unroll many loops that cannot be, and each gives a warning. The user's own flags come later.
    Pass { flags: words!["-Wno-pass-failed", ..pass.flags], ..pass }
}

fn host(toolchain: &Toolchain, unit: &Unit) -> Pass {
    // A flag that is only for the device side is unused here, and the warning about that would only be noise.
    let selects = words![ANY_ARCH, "--cuda-host-only", "-Wno-unused-command-line-argument"];
    let placeholder = ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", PLACEHOLDER];
    pass(toolchain, unit, "host".into(), StepKind::HipHost, selects).with(&placeholder, unit.output("host.o"))
}

/// The device side for each architecture, and the host side.
pub(super) fn passes(toolchain: &Toolchain, unit: &Unit) -> Vec<Pass> {
    toolchain
        .target
        .compiled_archs()
        .iter()
        .map(|arch| device(toolchain, unit, arch))
        .chain([host(toolchain, unit)])
        .collect()
}

/// The step that makes an architecture's code in one run of the compiler.
pub(super) fn plain(toolchain: &Toolchain, unit: &Unit, arch: &Arch) -> Step {
    device(toolchain, unit, arch).step(toolchain, unit).1
}

pub(super) fn kernel(toolchain: &Toolchain, unit: &Unit) -> Vec<Step> {
    let mut steps = Vec::new();
    for arch in toolchain.target.compiled_archs() {
        let Some(shared) = unit.shortcuts.shared_ir.get(arch) else {
            steps.extend(device(toolchain, unit, arch).steps(toolchain, unit));
            continue;
        };
        if shared.first == *arch {
            let pass = device(toolchain, unit, arch).with(TO_OPTIMISED_IR, ir_file(unit, arch));
            let (header, step) = pass.step(toolchain, unit);
            steps.extend(header);
            steps.push(Step { kind: StepKind::HipOptimise, action: format!("optimise for {arch}"), ..step });
        }
        steps.push(back_end(toolchain, unit, arch, shared));
    }
    steps.extend(host(toolchain, unit).steps(toolchain, unit));
    steps.push(assemble(toolchain, unit));
    steps
}

/// It is recorded as the plain step too, so that its code stays cached whatever else is in the list.
fn back_end(toolchain: &Toolchain, unit: &Unit, arch: &Arch, shared: &SharedIr) -> Step {
    let (ir, code) = (ir_file(unit, &shared.first), code_file(unit, arch));
    let warn = (!shared.warnings.is_empty()).then(|| words!["printf", "%s", shared.warnings]);
    let commands = warn.into_iter().chain(shared.back_end.commands(&ir, &shared.edits, &code));
    let script = commands.fold(Script::default(), |script, command| script.then(&command));
    let step = unit.step(StepKind::HipBackEnd, format!("{arch}, back end"), script).needing([ir]).making(code);
    Step { equivalent: Some(Box::new(plain(toolchain, unit, arch))), read_before: shared.files.clone(), ..step }
}

/// `seconds` is what a plain run is expected to take.
pub(super) fn kinds(archs: &[Arch], seconds: f64) -> Vec<StepKind> {
    let families = if seconds >= SHARED_FROM_SECONDS { families(archs) } else { Vec::new() };
    let sharing = families.concat().len();
    let mut kinds = vec![StepKind::HipDevice; archs.len() - sharing];
    kinds.extend(families.iter().map(|_| StepKind::HipOptimise));
    kinds.extend([StepKind::Evidence, StepKind::HipBackEnd].repeat(sharing));
    kinds.extend([StepKind::HipHost, StepKind::Bundle]);
    kinds
}

fn assemble(toolchain: &Toolchain, unit: &Unit) -> Step {
    let archs = toolchain.target.archs();
    let (host, bundle, object) = (unit.output("host.o"), unit.output("bundle"), unit.object());
    let targets = archs.iter().map(|arch| format!(",hipv4-amdgcn-amd-amdhsa--{arch}"));
    let version = toolchain.toolkit.version;
    let is_compressed = toolchain.vendor.compresses(version) && !generic::needs_plain_bundle(archs, version);
    let bundle_all = words![
        "toolkit-llvm/clang-offload-bundler",
        "-type=o",
        "-bundle-align=4096",
        ..is_compressed.then_some("-compress"),
        format!("-targets=host-{}{}", toolchain.target.recipe.platform.triple(), text::join(targets, "")),
        "-input=/dev/null",
        ..archs.iter().map(|arch| format!("-input={}", code_file(unit, arch))),
        format!("-output={bundle}"),
    ];
    let embed = Script::quote(&words![
        toolchain.binutil("objcopy"),
        format!("--update-section=.hip_fatbin={bundle}"),
        ..launches::renaming(Backend::Hip),
        host,
        object,
    ]);
    // clang leaves the section out of a file in which no kernel is left after preprocessing.
    let has_kernels = Script::quote(&["grep", "-qF", ".hip_fatbin", &host]);
    let script = Script::of(&bundle_all)
        .then_shell(&format!("if {has_kernels}; then {embed}; else {}; fi", Script::quote(&["cp", &host, &object])))
        .then(&["rm", &bundle]);
    // With `--per-arch`, the first package of a family compiles for all of it, since only then is the optimiser shared.
    let inputs = toolchain.target.compiled_archs().iter().map(|arch| code_file(unit, arch)).chain([host]);
    unit.step(StepKind::Bundle, "assemble", script).needing(inputs).making(object)
}

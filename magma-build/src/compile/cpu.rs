//! The steps from a translated kernel file to its object, and those that make the emulator's runtime.

use super::pass::Pass;
use super::unit::Unit;
use crate::inputs::Role;
use crate::steps::step::{Step, StepKind};
use crate::support::shell::{Script, words};
use crate::toolchain::{Toolchain, cpu};

/// Stands for all of the runtime in a list of units. Its parts become one object.
pub(super) const RUNTIME_SOURCE: &str = "emulator/runtime.h";
/// The parts that run for every thread, barrier or access.
const HOT_PARTS: [&str; 3] = ["accesses", "grid", "races"];

/// objcopy cannot make GNU unique symbols local, so none are made. Several kernels index past the end of one row into
/// the next, which the optimiser must allow.
const GCC_FLAGS: [&str; 2] = ["-fno-gnu-unique", "-fno-aggressive-loop-optimizations"];

pub(super) fn pass(toolchain: &Toolchain, unit: &Unit) -> Pass {
    // The emulator has no use for these hooks, but an older gcc cannot leave them out.
    let no_entry_hooks =
        toolchain.gcc_major().filter(|major| *major >= 11).map(|_| "--param=tsan-instrument-func-entry-exit=0");
    let of_gcc = GCC_FLAGS.iter().filter(|_| toolchain.host_is_gcc());
    Pass {
        name: "cpu".into(),
        kind: StepKind::Emulated,
        driver: toolchain.device_compiler(),
        flags: toolchain.device_flags(&unit.source, unit.is_sparse),
        own_flags: words!["-x", "c++", "-fno-data-sections", ..of_gcc, ..no_entry_hooks],
        output: unit.output("cpu.o"),
    }
}

pub(super) fn kernel(toolchain: &Toolchain, unit: &Unit) -> Vec<Step> {
    let pass = pass(toolchain, unit);
    let compiled = pass.output.clone();
    pass.steps(toolchain, unit).into_iter().chain([localize(toolchain, unit, compiled)]).collect()
}

pub(super) fn kinds() -> Vec<StepKind> {
    vec![StepKind::Emulated, StepKind::Bundle]
}

/// Commands for sed, which turn the lines of `nm -P` into options for objcopy.
const EDITS: [&str; 4] = [
    // nvcc keeps each file's device code apart, and MAGMA counts on that: its files give one name to different inline
    // functions and templates, of which a linker would keep only one. So weak symbols become local.
    r"s/^\([^ ]*\) W .*/-L \1/p",
    r"s/^\([^ ]*\) V .*/-L \1 --rename-section=.bss.\1=magma_cpu_bss --rename-section=.data.\1=magma_cpu_data/p",
    // The sanitizer's hooks and the C library's copies become the emulator's checks.
    r"s/^\(__tsan_\([^ ]*\)\) U.*/--redefine-sym=\1=magma_emulator_hook_\2/p",
    r"s/^\(memcpy\|memmove\|memset\) U.*/--redefine-sym=\1=magma_emulator_hook_c_\1/p",
];

/// A kernel file's variables move into the sections that the emulator takes for device memory.
const SECTIONS: [&str; 4] =
    [".bss=magma_cpu_bss", ".data=magma_cpu_data", ".data.rel=magma_cpu_data", ".data.rel.local=magma_cpu_data"];

fn localize(toolchain: &Toolchain, unit: &Unit, compiled: String) -> Step {
    let (all, options) = (unit.output("symbols"), unit.output("options"));
    let objcopy = words![
        toolchain.binutil("objcopy"),
        ..["--remove-section=.group", "--localize-hidden"],
        ..SECTIONS.map(|names| format!("--rename-section={names}")),
        format!("@{options}"),
        compiled,
        unit.object()
    ];
    let script = Script::default()
        .then_shell(&format!("{} >{all}", Script::quote(&[&toolchain.binutil("nm"), "-P", &compiled])))
        .then_shell(&format!("{} >{options}", Script::quote(&["sed", "-n", &EDITS.join("; "), &all])))
        .then(&objcopy)
        .then(&["rm", &all, &options]);
    unit.step(StepKind::Bundle, "assemble", script).needing([compiled]).making(unit.object())
}

/// The runtime is linked into one object so that each emulated function overrides the weak stub that reports it as not
/// emulated.
pub(super) fn runtime(toolchain: &Toolchain, unit: &Unit) -> Vec<Step> {
    let part = |(source, _): &(&str, &str)| {
        let name = source.trim_start_matches("emulator/").trim_end_matches(".cpp");
        let part = Unit { source: (*source).to_owned(), base: unit.output(name), ..unit.clone() };
        let level = if HOT_PARTS.contains(&name) { "-O2" } else { "-O1" };
        let pass = Pass {
            own_flags: words!["-std=c++17", level, "-Wno-deprecated-declarations"],
            ..Pass::host_only(toolchain, &part)
        };
        Pass { kind: StepKind::Runtime, ..pass }.steps(toolchain, &part)
    };
    let mut steps: Vec<_> = cpu::PARTS.iter().flat_map(part).collect();
    let (source, depfile, object) = (unit.output("rest.cpp"), unit.output("rest.d"), unit.output("rest.o"));
    let objects = words![..steps.iter().flat_map(|step| &step.outputs), object];

    let host = Pass::host_only(toolchain, unit);
    let preprocessed = unit.output("rest.ii");
    let declarations = Script::of(&host.preprocess("emulator/api.h", &["-P"], &preprocessed, &depfile))
        .then_shell(&format!("{{ {WRITE_STUBS}; }} <{preprocessed} >{source}"))
        .then(&["rm", &preprocessed]);
    let list = Step::new(StepKind::Host, Role::Host, "emulator/api.h", "list", declarations);
    steps.push(list.reporting(&depfile).making(source.clone()));
    let compile = Script::of(&words![host.driver, ..host.flags, "-O0", "-g0", "-c", source, "-o", object]);
    steps.push(unit.step(StepKind::Runtime, "stubs", compile).needing([source]).making(object));
    let merge = Script::of(&words![host.driver, "-r", "-nostdlib", ..&objects, "-o", unit.object()]);
    let merge = Step::new(StepKind::Host, Role::Link, &unit.source, "merge", merge);
    steps.push(merge.needing(objects).making(unit.object()));
    steps
}

/// Turns the toolkit's preprocessed declarations into a definition of each function that stops with its name.
const WRITE_STUBS: &str = r#"echo 'namespace emulator { [[noreturn]] void not_emulated(const char*); }'
    tr '\n' ' ' | grep -aoE '\b(cuda|cublas|cusparse|hip|hipblas|hipsparse)[A-Z]\w*\s*\(\s*(\w|\))' | sed 's/\W.*//' | sort -u |
    sed 's/.*/extern "C" __attribute__((weak)) void &() { emulator::not_emulated("&"); }/'"#;

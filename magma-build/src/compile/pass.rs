//! One run of a clang or gcc driver over a file: a host-only file, one side of a HIP kernel file, or a
//! kernel file for the CPU.

use super::prelude::Prelude;
use super::unit::Unit;
use crate::inputs::Role;
use crate::steps::step::{Step, StepKind};
use crate::support::shell::{Script, words};
use crate::toolchain::Toolchain;
use crate::toolchain::cpu::DEVICE_HEADER;

pub(super) struct Pass {
    /// `host`, or an architecture.
    pub name: String,
    pub kind: StepKind,
    pub driver: String,
    /// Those that every file gets in this pass.
    pub flags: Vec<String>,
    /// Those for this file alone.
    pub own_flags: Vec<String>,
    pub output: String,
}

impl Pass {
    pub fn host_only(toolchain: &Toolchain, unit: &Unit) -> Self {
        let (driver, flags) = (toolchain.cxx(), toolchain.host_flags(unit.is_sparse));
        // The files that define MAGMA's deprecated interface also call it, which gives thousands of lines of warnings.
        let deprecated = unit.source.ends_with("_v1.cpp").then_some("-Wno-deprecated-declarations");
        // This file compares a hipError_t with HIP_SUCCESS, which is of another enumeration. Both successes are 0.
        let enumerations = (unit.source == "src/interface_hip/error.cpp").then_some("-Wno-enum-compare");
        let own_flags = words![..deprecated, ..enumerations];
        Self { name: "host".into(), kind: StepKind::Host, driver, flags, own_flags, output: unit.object() }
    }

    /// The same pass with more flags for this file.
    pub fn with(self, flags: &[&str], output: String) -> Self {
        Self { own_flags: words![..self.own_flags, ..flags], output, ..self }
    }

    pub fn role(&self) -> Role {
        if matches!(self.kind, StepKind::Host | StepKind::Runtime) { Role::Host } else { Role::Device }
    }

    fn is_hip(&self) -> bool {
        matches!(self.kind, StepKind::HipDevice | StepKind::HipHost)
    }

    /// The flags that force a header in. A precompiled prelude holds it instead.
    fn forced(&self) -> &'static [&'static str] {
        if self.kind == StepKind::Emulated { &["-include", DEVICE_HEADER] } else { &[] }
    }

    /// A name that no other pass has.
    pub fn id(&self) -> String {
        if self.role() == Role::Host { "c++".into() } else { self.name.clone() }
    }

    /// The flags that make it write what it read to `depfile`. hipcc drops `-MD` when it compiles one device side.
    pub fn report_to(&self, depfile: &str) -> Vec<String> {
        match self.is_hip() {
            false => words!["-MD", "-MT", "files", "-MF", depfile],
            true => words![
                ..["-dependency-file", depfile, "-MT", "files", "-sys-header-deps"].iter().flat_map(|f| ["-Xclang", f])
            ],
        }
    }

    /// A command that preprocesses `file` into `output`.
    pub fn preprocess(&self, file: &str, more: &[&str], output: &str, depfile: &str) -> Vec<String> {
        let language = if self.is_hip() { ["-cuid=header"].as_slice() } else { &["-x", "c++"] };
        words![
            self.driver,
            ..&self.flags,
            ..self.forced(),
            ..language,
            ..more,
            ..self.report_to(depfile),
            "-E",
            file,
            "-o",
            output
        ]
    }

    /// The step that precompiles `prelude`.
    fn precompile(&self, prelude: Prelude) -> Step {
        let file = match self.kind {
            StepKind::Emulated => prelude.emulated(),
            _ if self.is_hip() => prelude.for_hip(),
            _ => prelude.file(),
        };
        let (output, make) = match self.is_hip() {
            false => (format!("{file}.gch"), words!["-x", "c++-header"]),
            true => (format!("{file}.{}.pch", self.name), words!["-cuid=header", "-S", "-Xclang", "-emit-pch"]),
        };
        let depfile = format!("{output}.d");
        let command = words![self.driver, ..&self.flags, ..make, ..self.report_to(&depfile), file, "-o", output];
        let step =
            Step::new(StepKind::Header, self.role(), &file, format!("precompile {}", self.name), Script::of(&command));
        step.reporting(&depfile).making(output)
    }

    pub fn steps(&self, toolchain: &Toolchain, unit: &Unit) -> Vec<Step> {
        let (header, step) = self.step(toolchain, unit);
        header.into_iter().chain([step]).collect()
    }

    /// The step that precompiles its header, if it takes one, and its own.
    pub fn step(&self, toolchain: &Toolchain, unit: &Unit) -> (Option<Step>, Step) {
        let depfile = format!("{}.d", self.output);
        let precompiled = unit.shortcuts.precompiled.get(&self.id());
        let header = precompiled.map(|(prelude, _)| self.precompile(*prelude));
        let compile = |include: &[&str], report: &[String]| {
            let flags = words![..&self.flags, ..&self.own_flags, ..include, ..report];
            words![..toolchain.launch(&self.driver), ..flags, "-c", unit.source, "-o", self.output]
        };
        let report = self.report_to(&depfile);
        let quietly: Vec<_> = self.own_flags.iter().map(String::as_str).chain(["-w"]).collect();
        let script = match &header {
            // A compiler cache's own account of what was read may be of an earlier run, so the preprocessor is asked.
            None if toolchain.target.launcher.is_some() => Script::of(&compile(self.forced(), &[]))
                .then(&self.preprocess(&unit.source, &quietly, "/dev/null", &depfile)),
            None => Script::of(&compile(self.forced(), &report)),
            // Where too few steps run to repay precompiling, they read the prelude's text.
            Some(Step { file, outputs, .. }) if self.is_hip() => Script::if_exists(
                &outputs[0],
                &compile(&["-Xclang", "-include-pch", "-Xclang", &outputs[0]], &report),
                &compile(&["-include", file], &report),
            ),
            // gcc uses the precompiled header by itself if there is one, and otherwise reads the text.
            Some(Step { file, .. }) => Script::of(&compile(&["-include", file], &report)),
        };
        let step = unit.step(self.kind, &self.name, script).reporting(&depfile).making(self.output.clone());
        let step = step.needing(header.iter().flat_map(|header| header.outputs.clone()));
        let step = step.preprocessed_by(&self.preprocess(&unit.source, &quietly, "-", "/dev/null"));
        let evidence = precompiled.map(|(_, digest)| digest.clone()).unwrap_or_default();
        (header, Step { evidence, ..step })
    }
}

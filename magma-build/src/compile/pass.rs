//! One run of a clang or gcc driver over a file: a host-only file, or one side of a HIP kernel file.

use super::prelude::Prelude;
use super::unit::Unit;
use crate::inputs::Role;
use crate::steps::step::{Step, StepKind};
use crate::support::shell::{Script, words};
use crate::toolchain::Toolchain;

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
        let own_flags = words![..unit.source.ends_with("_v1.cpp").then_some("-Wno-deprecated-declarations")];
        Self { name: "host".into(), kind: StepKind::Host, driver, flags, own_flags, output: unit.object() }
    }

    pub fn role(&self) -> Role {
        if self.kind == StepKind::Host { Role::Host } else { Role::Device }
    }

    /// Tells it from every other pass.
    pub fn id(&self) -> String {
        if self.role() == Role::Host { "c++".into() } else { self.name.clone() }
    }

    /// The flags that make it write what it read to `depfile`. hipcc drops `-MD` when it compiles one device side.
    fn report_to(&self, depfile: &str) -> Vec<String> {
        match self.role() {
            Role::Host => words!["-MD", "-MT", "files", "-MF", depfile],
            _ => words![
                ..["-dependency-file", depfile, "-MT", "files", "-sys-header-deps"].iter().flat_map(|f| ["-Xclang", f])
            ],
        }
    }

    /// A command that preprocesses `file` into `output`.
    pub fn preprocess(&self, file: &str, more: &[&str], output: &str, depfile: &str) -> Vec<String> {
        let language = if self.role() == Role::Host { ["-x", "c++"].as_slice() } else { &["-cuid=header"] };
        words![self.driver, ..&self.flags, ..language, ..more, ..self.report_to(depfile), "-E", file, "-o", output]
    }

    /// The step that precompiles `prelude`, and the flags that use the result.
    fn precompile(&self, prelude: Prelude) -> (Step, Vec<String>) {
        let file = prelude.file();
        let (output, make, include) = match self.role() {
            Role::Host => (format!("{file}.gch"), words!["-x", "c++-header"], words!["-include", file]),
            _ => {
                let output = format!("{file}.{}.pch", self.name);
                let include = words!["-Xclang", "-include-pch", "-Xclang", output];
                (output, words!["-cuid=header", "-S", "-Xclang", "-emit-pch"], include)
            }
        };
        let depfile = format!("{output}.d");
        let command = words![self.driver, ..&self.flags, ..make, ..self.report_to(&depfile), file, "-o", output];
        let step =
            Step::new(StepKind::Header, self.role(), &file, format!("precompile {}", self.name), Script::of(&command));
        (step.reporting(&depfile).making(output), include)
    }

    pub fn steps(&self, toolchain: &Toolchain, unit: &Unit) -> Vec<Step> {
        let depfile = format!("{}.d", self.output);
        let precompiled = unit.shortcuts.precompiled.get(&self.id());
        let (header, include) = precompiled.map(|(prelude, _)| self.precompile(*prelude)).unzip();
        let compile = |report: Vec<String>| {
            let flags = words![..&self.flags, ..&self.own_flags, ..include.iter().flatten(), ..report];
            words![..toolchain.launch(&self.driver), ..flags, "-c", unit.source, "-o", self.output]
        };
        // A compiler cache's own account of what was read may be of an earlier run, so the preprocessor is asked.
        let script = match toolchain.target.launcher {
            Some(_) => {
                Script::of(&compile(Vec::new())).then(&self.preprocess(&unit.source, &["-w"], "/dev/null", &depfile))
            }
            None => Script::of(&compile(self.report_to(&depfile))),
        };
        let step = unit.step(self.kind, &self.name, script).reporting(&depfile).making(self.output.clone());
        let step = step.needing(header.iter().flat_map(|header| header.outputs.clone()));
        let evidence = precompiled.map(|(_, digest)| digest.clone()).unwrap_or_default();
        header.into_iter().chain([Step { evidence, ..step }]).collect()
    }
}

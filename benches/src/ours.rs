//! Measured runs of magma-build.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use magma_build_tests::{Platform, Sandbox};
use serde_json::Value;

use crate::measure::{Usage, measure};

/// What tells `plan` the machine's speed: a short build that shares few files with the rows.
const CALIBRATION: &str = "sgemm,cgemm,zgemm,sgesv_batched_small";

pub const KERNEL_PATCH: &str = "--patch kernel.patch";

pub struct Ours<'a> {
    sandbox: &'a Sandbox,
    platform: Platform,
    /// Assignments for the shell, before each command.
    variables: &'a str,
}

pub struct Build {
    pub usage: Usage,
    pub package: PathBuf,
    steps: Vec<Value>,
}

impl<'a> Ours<'a> {
    pub fn new(sandbox: &'a Sandbox, platform: Platform, program: &Path) -> Self {
        sandbox.command("cp").arg(program).arg("magma-build").ok();
        Self { sandbox, platform, variables: "" }
    }

    pub fn with_variables(self, variables: &'a str) -> Self {
        Self { variables, ..self }
    }

    pub fn calibrate(&self) {
        let arch = if self.platform == Platform::Cuda { "sm_90" } else { "gfx942" };
        self.platform.shell(self.sandbox, &self.command("build", arch, CALIBRATION)).ok();
    }

    fn command(&self, command: &str, archs: &str, routines: &str) -> String {
        let toolkit = if self.platform == Platform::Cuda { "13.0" } else { "6.4" };
        let variables = self.variables;
        format!(
            "{variables} ./magma-build {command} --static --toolkit {toolkit} --arch '{archs}' --routines {routines}"
        )
    }

    pub fn build(&self, label: &str, archs: &str, routines: &str, more: &str) -> Build {
        let script = format!("{} {more} --timings=trace.json >package", self.command("build", archs, routines));
        let usage = measure(self.sandbox, self.platform, &script, &["cache", "dist"]);
        println!("{}", usage.line(label));
        Build { usage, package: self.sandbox.path(self.sandbox.read("package").trim()), steps: self.sandbox.trace() }
    }

    /// A build from nothing but the downloads, beside what `plan` said of it.
    pub fn cold(&self, label: &str, archs: &str, routines: &str, more: &str) -> Build {
        self.sandbox.shell("rm -rf dist cache/{steps,trees*,logs*} cache/notes*/{probe,package}-*").ok();
        let plan = self.platform.shell(self.sandbox, &self.command("plan --json", archs, routines)).ok().json();
        let build = self.build(label, archs, routines, more);
        println!("  CPU: {}", build.profile());
        let measured = [
            ("cpu_seconds", build.usage.cpu),
            ("memory_bytes_per_job", build.usage.largest_process as f64),
            ("disk_bytes", build.usage.disk as f64),
            ("package_bytes", build.package.metadata().unwrap().len() as f64),
        ];
        for (key, value) in measured {
            let estimate = plan[0]["estimate"][key].as_f64().unwrap();
            println!("  {key}: {value:.0}; plan said {estimate:.0} ({:+.0}%)", 100.0 * (estimate / value - 1.0));
        }
        build
    }

    /// Writes the patch that [`KERNEL_PATCH`] names.
    pub fn patch_a_kernel(&self) -> PathBuf {
        self.sandbox.patch("kernel.patch", "magmablas/dlaset.cu", |text| format!("{text}\nint magma_changed = 1;\n"))
    }
}

impl Build {
    /// The files that a step worked on.
    pub fn files(&self) -> BTreeSet<&str> {
        self.steps.iter().filter_map(|step| step["args"]["file"].as_str()).collect()
    }

    /// Where the processor time went, by what the steps did.
    pub fn profile(&self) -> String {
        let mut actions = BTreeMap::<_, f64>::new();
        for step in self.steps.iter().map(|step| &step["args"]) {
            let action = step["action"].as_str().unwrap();
            let action = if action.ends_with("back end") { "back end" } else { action.split(' ').next().unwrap() };
            *actions.entry(action).or_default() += step["cpu_seconds"].as_f64().unwrap();
        }
        actions.insert("outside the steps", self.usage.cpu - actions.values().sum::<f64>());
        actions.iter().map(|(action, seconds)| format!("{action} {seconds:.1} s")).collect::<Vec<_>>().join(", ")
    }
}

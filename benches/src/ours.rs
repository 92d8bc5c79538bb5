//! Measured runs of magma-build.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use magma_build_tests::{Platform, Sandbox};
use serde_json::Value;

use crate::measure::{Usage, measure};

/// What tells `plan` the machine's speed: a short build that shares few files with the rows.
const CALIBRATION: &str = "sgemm,cgemm,zgemm,sgesv_batched_small";

pub struct Ours<'a> {
    sandbox: &'a Sandbox,
    platform: Platform,
}

pub struct Build {
    pub usage: Usage,
    pub package: PathBuf,
    steps: Vec<Value>,
}

impl<'a> Ours<'a> {
    pub fn new(sandbox: &'a Sandbox, platform: Platform, program: &Path) -> Self {
        sandbox.command("cp").arg(program).arg("magma-build").ok();
        Self { sandbox, platform }
    }

    pub fn calibrate(&self) {
        let arch = if self.platform == Platform::Cuda { "sm_90" } else { "gfx942" };
        self.platform.shell(self.sandbox, &self.command("build", arch, CALIBRATION)).ok();
    }

    fn command(&self, command: &str, archs: &str, routines: &str) -> String {
        let toolkit = if self.platform == Platform::Cuda { "13.0" } else { "6.4" };
        format!("./magma-build {command} --offline --static --toolkit {toolkit} --arch '{archs}' --routines {routines}")
    }

    pub fn build(&self, label: &str, archs: &str, routines: &str, more: &str) -> Build {
        let script = format!("{} {more} --timings=trace.json >package", self.command("build", archs, routines));
        let usage = measure(self.sandbox, self.platform, &script, &["cache", "dist"]);
        println!("{}", usage.line(label));
        Build { usage, package: self.sandbox.path(self.sandbox.read("package").trim()), steps: self.sandbox.trace() }
    }

    /// A build from nothing but the downloads, beside what `plan` said of it.
    pub fn cold(&self, label: &str, archs: &str, routines: &str) -> Build {
        self.sandbox.shell("rm -rf dist cache/{steps,trees*,logs*} cache/notes*/{probe,package}-*").ok();
        let plan = self.platform.shell(self.sandbox, &self.command("plan --json", archs, routines)).ok().json();
        let build = self.build(label, archs, routines, "");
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

    /// Makes the package again from the cache, and times its packing beside lbzip2's of `ours/`.
    pub fn packing(&self, archs: &str, routines: &str) {
        let stamp = r#"while read -r _ word _; do echo "$word $EPOCHREALTIME"; done >stamps"#;
        let script = format!("rm -r dist; {} 2>&1 | {stamp}", self.command("build", archs, routines));
        println!("{}", measure(self.sandbox, self.platform, &script, &["cache", "dist"]).line("ours, tarball deleted"));
        let stamps = self.sandbox.read("stamps");
        let at = |word| stamps.lines().find_map(|line| line.strip_prefix(word)?.trim().parse::<f64>().ok()).unwrap();
        let peer = measure(self.sandbox, Platform::Cuda, "tar -cC ours . | lbzip2 >/dev/null", &[]);
        println!("  packing: {:.2} s; tar | lbzip2: {:.2} s", at("auditing") - at("packing"), peer.wall);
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
            let action = step["action"].as_str().unwrap().split(' ').next().unwrap();
            *actions.entry(action).or_default() += step["cpu_seconds"].as_f64().unwrap();
        }
        actions.insert("outside the steps", self.usage.cpu - actions.values().sum::<f64>());
        actions.iter().map(|(action, seconds)| format!("{action} {seconds:.1} s")).collect::<Vec<_>>().join(", ")
    }
}

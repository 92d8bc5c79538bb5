//! A working directory, a cache and a clean environment for one test.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use magma_build::{Manifest, Package};

use crate::{Cmd, tools};

/// What the developer's shell may have set besides a build's variables, and a test must set for itself.
const HIDDEN: &[&str] = &[
    "AWS_ACCESS_KEY_ID",
    "AWS_EC2_METADATA_DISABLED",
    "AWS_ENDPOINT_URL_S3",
    "AWS_MAX_ATTEMPTS",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "DRY_RUN",
    "LD_LIBRARY_PATH",
    "MAGMA_CPU_GPU",
    "MAGMA_CPU_RACES",
];

pub struct Sandbox {
    folder: tempfile::TempDir,
    pub cache: PathBuf,
}

impl Sandbox {
    /// With the cache that all tests of a run share, so that nothing is compiled twice.
    pub fn shared() -> Self {
        Self { cache: tools::target_folder().join("e2e-cache"), ..Self::empty() }.with_downloads()
    }

    /// With a cache of its own that has the downloads and nothing compiled.
    pub fn cold() -> Self {
        Self::empty().with_downloads()
    }

    /// With a cache of its own that has the downloads and the steps of [`shared`](Self::shared).
    pub fn warm() -> Self {
        let sandbox = Self::cold();
        let cached = ["steps", "notes-v2"].map(|area| Self::shared().cache.join(area));
        // Other tests are adding to it, so a file may be gone by the time that it is copied.
        sandbox.command("cp").arg("-r").arg(&cached[0]).arg(&cached[1]).arg(&sandbox.cache).run();
        sandbox
    }

    /// Adds the patched source and the passed probes from the first builds of tests/run, for a test of neither.
    pub fn prepared(self) -> Self {
        let copy = r#"cp -r "$0"/trees-v2 "$1"; mkdir -p "$1"/notes-v2; cp "$0"/notes-v2/probe-* "$1"/notes-v2"#;
        self.shell(copy).arg(tools::installed("cache")).arg(&self.cache).ok();
        self
    }

    /// With no cache at all yet.
    pub fn empty() -> Self {
        let folder = tempfile::Builder::new().prefix("magma-test-").tempdir().unwrap();
        Self { cache: folder.path().join("cache"), folder }
    }

    fn with_downloads(self) -> Self {
        fs::create_dir_all(&self.cache).unwrap();
        for area in ["toolchains", "sources"] {
            // Another test may have made the link.
            let _ = symlink(tools::installed("cache").join(area), self.cache.join(area));
        }
        self
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        let path = self.path(name);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Writes an executable shell script.
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        // Through a child: a file that this process has had open for writing can be "busy" in
        // another thread's fork.
        let text = self.write(&format!("{name}.text"), format!("#!/bin/sh\n{body}\n"));
        self.command("cp").arg(text).arg(name).ok();
        fs::set_permissions(self.path(name), PermissionsExt::from_mode(0o755)).unwrap();
        self.path(name)
    }

    /// Any program, in the sandbox, with the tools that tests/run installed at the end of the PATH.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Cmd {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env("MAGMA_BUILD_CACHE", &self.cache).envs(tools::environment());
        // Should a test ever fall back on upstream's archive, it must not leave this machine for it.
        command.env("MAGMA_BUILD_UPSTREAM_URL", "http://127.0.0.1:1/magma-{version}.tar.gz");
        for name in include_str!("../../magma-build/data/variables.txt").lines().chain(HIDDEN.iter().copied()) {
            command.env_remove(name);
        }
        // Cargo describes this package to its tests, and ring would be rebuilt for the difference.
        let is_cargos = |name: &String| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
        for name in std::env::vars().map(|(name, _)| name).filter(is_cargos) {
            command.env_remove(name);
        }
        Cmd(command)
    }

    pub fn shell(&self, script: &str) -> Cmd {
        self.command("bash").words("-euo pipefail -c").arg(script)
    }

    pub fn magma_build(&self, words: &str) -> Cmd {
        self.command(tools::magma_build()).words(words)
    }

    /// Builds one package, and gives its path. It replaces any earlier one of the same name.
    #[track_caller]
    pub fn build(&self, words: &str) -> PathBuf {
        self.path(self.magma_build("build --force").words(words).ok().stdout.trim())
    }

    /// Builds one package, and gives its path and the steps that were run, such as `dlacpy.cu (sm_90)`.
    #[track_caller]
    pub fn build_traced(&self, words: &str) -> (PathBuf, Vec<String>) {
        let package = self.build(&format!("{words} --timings=trace.json"));
        let name = |step: &serde_json::Value| step["name"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
        (package, self.trace().iter().map(name).collect())
    }

    /// The events in `trace.json`.
    pub fn trace(&self) -> Vec<serde_json::Value> {
        serde_json::from_str::<serde_json::Value>(&self.read("trace.json")).unwrap()["traceEvents"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// Unpacks a package with the system's tar, as its consumers do.
    #[track_caller]
    pub fn unpack(&self, package: &Path, name: &str) -> PathBuf {
        fs::create_dir_all(self.path(name)).unwrap();
        self.command("tar").arg("-xf").arg(package).arg("-C").arg(self.path(name)).ok();
        self.path(name)
    }

    pub fn manifest(&self, package: &Path) -> Manifest {
        Package::open(self.path(package)).unwrap().manifest().clone()
    }

    pub fn sha256(&self, file: impl AsRef<OsStr>) -> String {
        self.command("sha256sum").arg(file).ok().stdout.trim_start_matches('\\')[..64].to_owned()
    }

    /// Writes `name`, a patch that applies `edit` to a file of MAGMA.
    pub fn patch(&self, name: &str, file: &str, edit: impl FnOnce(&str) -> String) -> PathBuf {
        let tar = self.command("tar").words("--occurrence -xOf").arg(tools::source_archive());
        let before = tar.arg(format!("magma-2.9.0/{file}")).ok().stdout;
        self.write(&format!("b/{file}"), edit(&before));
        self.write(&format!("a/{file}"), before);
        self.write(name, self.command("diff").words(&format!("-u a/{file} b/{file}")).fails(1, &[]).stdout)
    }
}

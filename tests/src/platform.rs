//! The two back ends, so that one test body serves both.

use std::path::Path;

use crate::{Cmd, Sandbox, tools};

#[derive(Clone, Copy, PartialEq)]
pub enum Platform {
    /// CUDA 13.0, on the host.
    Cuda,
    /// HIP 6.4, in its root directory.
    Rocm,
}

impl Platform {
    /// The flags that choose the toolkit.
    pub fn toolkit(self) -> String {
        match self {
            Self::Cuda => "--toolkit 13.0".into(),
            Self::Rocm => tools::in_rocm_root(),
        }
    }

    /// The flags that choose the toolkit and its usual architecture.
    pub fn flags(self) -> String {
        format!("{} --arch {}", self.toolkit(), if self == Self::Cuda { "sm_90" } else { "gfx942" })
    }

    /// The flags that choose the toolkit's headers and its emulator.
    pub fn emulated(self) -> String {
        format!("{} --arch {}", self.toolkit(), if self == Self::Cuda { "cpu" } else { "cpu-hip" })
    }

    /// magma-build, where this platform's packages can be loaded.
    pub fn program(self, sandbox: &Sandbox) -> Cmd {
        if self == Self::Cuda { sandbox.command(tools::magma_build()) } else { sandbox.with_rocm(tools::magma_build()) }
    }

    /// The flags for the smallest package that has a kernel.
    pub fn tiny(self) -> String {
        format!("{} {}", self.flags(), crate::TINY)
    }

    /// A shell script, where this platform's toolkit is. It is given `$toolkit` and `$consumers`.
    pub fn shell(self, sandbox: &Sandbox, script: &str) -> Cmd {
        let command = match self {
            Self::Cuda => sandbox.shell(script).env("toolkit", tools::cuda_13()),
            Self::Rocm => Self::in_root(sandbox, "bash").words("-euo pipefail -c").arg(script).env("toolkit", "/usr"),
        };
        let consumers = tools::repository().join("tests/consumers");
        sandbox.command("cp").arg("-rT").arg(consumers).arg("consumers").ok();
        command.env("consumers", sandbox.path("consumers"))
    }

    /// A program in the ROCm root, which sees the sandbox, the cache and the tests' tools at their own paths.
    pub fn in_root(sandbox: &Sandbox, program: impl AsRef<Path>) -> Cmd {
        let mut command = sandbox.command("bwrap").words("--proc /proc --dev /dev --tmpfs /tmp --unshare-net");
        for folder in ["usr", "etc", "bin", "lib", "lib64"] {
            command = command.arg("--ro-bind").arg(tools::rocm_root().join(folder)).arg(Path::new("/").join(folder));
        }
        for folder in [tools::installed(""), tools::target_folder(), sandbox.path("")] {
            command = command.arg("--bind").arg(&folder).arg(&folder);
        }
        command.arg(program.as_ref())
    }

    /// Builds `consumers/c/NAME.c` against the package in `prefix` through pkg-config, and gives what it prints.
    #[track_caller]
    pub fn run_c_program(self, sandbox: &Sandbox, prefix: &Path, name: &str, more_libraries: &Path) -> String {
        let script = format!(
            r#"export PKG_CONFIG_PATH=$prefix/lib/pkgconfig LD_LIBRARY_PATH=$prefix/lib:$toolkit/lib:$more LIBRARY_PATH=$more
            eval "flags=($(pkg-config --define-variable=toolkit="$toolkit" --cflags --libs magma))"
            gcc -std=c99 -Wno-deprecated-declarations -Werror=implicit-function-declaration "$consumers/c/{name}.c" -o {name} "${{flags[@]}}"
            ./{name}"#
        );
        self.shell(sandbox, &script).env("prefix", prefix).env("more", more_libraries).ok().stdout
    }

    /// Builds `consumers/cmake` against the package in `prefix`, and gives what it prints.
    #[track_caller]
    pub fn run_cmake_project(self, sandbox: &Sandbox, prefix: &Path, options: &str) -> String {
        let script = format!(
            r#"rm -rf consumer-build
            CUDA_HOME=$toolkit cmake -S "$consumers/cmake" -B consumer-build -G Ninja -DCMAKE_PREFIX_PATH="$prefix" {options} >&2
            cmake --build consumer-build >&2
            LD_LIBRARY_PATH=$toolkit/lib consumer-build/version"#
        );
        self.shell(sandbox, &script).env("prefix", prefix).ok().stdout
    }
}

/// Makes a test of each named function for each platform, as `cuda::NAME` and `rocm::NAME`.
#[macro_export]
macro_rules! on_both_platforms {
    ($($name:ident),* $(,)?) => {
        mod cuda { $(#[test] fn $name() { super::$name($crate::Platform::Cuda) })* }
        mod rocm { $(#[test] fn $name() { super::$name($crate::Platform::Rocm) })* }
    };
}

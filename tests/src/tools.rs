//! Where tests/run put the real toolchains. A missing one fails the test that needs it.

use std::path::{Path, PathBuf};

pub const ROCM_IMAGE: &str = "localhost/magma-build-tests-rocm";
pub const SOURCE_SHA256: &str = "1b1a65d941dc37890958964652bd606e1c3f7876fd3015f068cc918ba530d12d";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Cargo's `target/debug`, or its like.
pub fn target_folder() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned()
}

/// The program under test: that which MAGMA_BUILD_PROGRAM names, or else this run's.
pub fn magma_build() -> PathBuf {
    let chosen = std::env::var_os("MAGMA_BUILD_PROGRAM").map(PathBuf::from);
    let program = chosen.unwrap_or_else(|| target_folder().join("magma-build"));
    assert!(program.exists(), "{} is missing: run `cargo build`, or tests/run", program.display());
    program
}

fn folder() -> PathBuf {
    let chosen = std::env::var_os("MAGMA_BUILD_TEST_TOOLS").map(PathBuf::from);
    chosen.unwrap_or_else(|| std::env::home_dir().unwrap().join(".cache/magma-build-tests"))
}

#[track_caller]
pub fn installed(name: &str) -> PathBuf {
    let path = folder().join(name);
    assert!(path.exists(), "{} is missing: run tests/run", path.display());
    path
}

/// The variables that every command of a test gets.
pub fn environment() -> [(&'static str, std::ffi::OsString); 3] {
    let mut path = std::env::var_os("PATH").unwrap();
    path.extend([":".as_ref(), folder().join("bin").as_os_str()]);
    let setting = |name: &str| folder().join("podman").join(name).into();
    [
        ("PATH", path),
        ("CONTAINERS_CONF", setting("containers.conf")),
        ("CONTAINERS_STORAGE_CONF", setting("storage.conf")),
    ]
}

/// A tool that magma-build itself installed, by the start of its folder's name.
pub fn provisioned(name: &str) -> PathBuf {
    let mut folders = std::fs::read_dir(installed("cache/toolchains")).unwrap().map(|entry| entry.unwrap().path());
    let is_named = |file: &str| file.starts_with(name) && file.contains("-arm-") == name.ends_with("-arm");
    folders.find(|folder| is_named(&folder.file_name().unwrap().to_string_lossy())).expect("run tests/run")
}

pub fn cuda_13() -> PathBuf {
    provisioned("cuda-13.0").join("nvidia/cu13")
}

pub fn cuda_12() -> PathBuf {
    installed("cuda-12.9")
}

/// A Debian root directory with HIP 6.4.
pub fn rocm_root() -> PathBuf {
    installed("rocm-6.4")
}

/// What an Arm program loads under qemu-user.
pub fn arm_root() -> PathBuf {
    installed("arm-root")
}

/// The flags that make a build use the root with HIP 6.4.
pub fn in_rocm_root() -> String {
    format!("--container '{}'", rocm_root().display())
}

pub fn source_archive() -> PathBuf {
    installed("cache/sources").join(SOURCE_SHA256)
}

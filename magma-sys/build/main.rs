//! Finds or builds MAGMA, and tells Cargo how to link it.

#[path = "../src/loader/find/mod.rs"]
mod find;
mod identity;
mod link;
mod loaded;
mod locate;
mod signatures;
#[cfg(feature = "vendored")]
mod vendored;

use std::path::PathBuf;
use std::process::ExitCode;

use find::abi::{Abi, BINDINGS, is_supported};
use find::prefix::{self, Installation};
use find::toolkit;
use identity::Identity;

/// An error is a message for the user: the cause, then the remedy.
type Result<T> = std::result::Result<T, String>;

fn main() -> ExitCode {
    let Err(message) = run() else { return ExitCode::SUCCESS };
    message.lines().for_each(|line| println!("cargo::error={line}"));
    ExitCode::FAILURE
}

fn run() -> Result<()> {
    println!(
        "cargo::rustc-check-cfg=cfg(magma_changed, magma_hip, magma_ilp64, magma_loaded, magma_mkl, magma_record, magma_static)"
    );
    println!("cargo::rustc-check-cfg=cfg(magma_other_release)");
    // If both features are on, MAGMA is linked, since a crate that asks for linking may need more of MAGMA than its
    // functions.
    if cfg!(feature = "dynamic-loading") && !cfg!(any(feature = "link", feature = "vendored")) {
        return loaded::emit();
    }
    if variable("DOCS_RS").is_some() {
        return Ok(());
    }
    let magma = installation()?;
    prefix::check_platform(&magma.library())?;
    let abi = Abi::of(&magma)?;
    let Identity { integer_bits, info, has_record } = Identity::of(&magma, &abi)?;
    if !abi.version.starts_with(BINDINGS) {
        println!("cargo::rustc-cfg=magma_other_release");
    }
    if !is_supported(&abi.version) {
        println!(
            "cargo::warning=the bindings are MAGMA {BINDINGS}0's, and this is {}; some functions may differ",
            abi.version
        );
    }
    signatures::emit(&magma.include, abi.backend)?;
    let toolkit = toolkit::find(&magma, &abi);
    let folders = link::emit(&magma, &abi, &toolkit)?;
    if abi.backend.has_hip_interface() {
        println!("cargo::rustc-cfg=magma_hip");
    }
    let switches = [("ilp64", integer_bits == 64), ("record", has_record), ("static", magma.is_static)];
    switches.iter().filter(|(_, is_on)| *is_on).for_each(|(name, _)| println!("cargo::rustc-cfg=magma_{name}"));
    let info = info.unwrap_or_default();

    let mut metadata = vec![
        ("root", magma.root.display().to_string()),
        ("include", magma.include.display().to_string()),
        ("lib", magma.lib.display().to_string()),
        ("static", u8::from(magma.is_static).to_string()),
        ("version", abi.version),
        ("backend", abi.backend.name().to_owned()),
        ("integer_bits", integer_bits.to_string()),
        ("patches", info.patch_names().collect::<Vec<_>>().join(",")),
        ("fixes", info.fixes.join(",")),
        ("has_record", u8::from(has_record).to_string()),
        ("library_path", folders.iter().map(|folder| folder.display().to_string()).collect::<Vec<_>>().join(":")),
    ];
    if let Ok(toolkit) = &toolkit {
        metadata.push(("toolkit", toolkit.root.display().to_string()));
        let include =
            magma_info::toolkit::include_folders(&toolkit.root, &target_cpu()).into_iter().find(|at| at.is_dir());
        metadata.push(("toolkit_include", include.unwrap_or(toolkit.root.join("include")).display().to_string()));
    }
    for (key, value) in metadata {
        println!("cargo::metadata={key}={value}");
        // The crate's own tests get no DEP_MAGMA_ variables.
        println!("cargo::rustc-env=MAGMA_SYS_{}={value}", key.to_uppercase());
    }
    println!("cargo::rustc-env=MAGMA_SYS_TARGET={}", std::env::var("TARGET").unwrap_or_default());
    link::export_to_tests();
    Ok(())
}

fn installation() -> Result<Installation> {
    #[cfg(feature = "vendored")]
    if switch("MAGMA_NO_VENDOR")? != Some(true) {
        return vendored::build();
    }
    locate::find()
}

/// A variable that is set and not empty. A change to it runs this script again.
fn variable(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()).filter(|value| !value.is_empty())
}

/// The processor that Cargo builds for.
fn target_cpu() -> String {
    std::env::var("CARGO_CFG_TARGET_ARCH").unwrap_or_default()
}

fn switch(name: &str) -> Result<Option<bool>> {
    let read = |value: String| match value.to_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Ok(true),
        "0" | "false" | "no" | "off" => Ok(false),
        _ => Err(format!("{name} is `{value}`; set it to 1 or 0")),
    };
    variable(name).map(read).transpose()
}

/// An empty folder under `OUT_DIR`.
fn fresh_folder(name: &str) -> Result<PathBuf> {
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").ok_or("OUT_DIR is not set; build with Cargo")?).join(name);
    let emptied = if folder.exists() { std::fs::remove_dir_all(&folder) } else { Ok(()) };
    emptied
        .and_then(|()| std::fs::create_dir_all(&folder))
        .map_err(|error| format!("{}: {error}", folder.display()))?;
    Ok(folder)
}

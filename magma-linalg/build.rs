//! Passes on what magma-sys knows of its MAGMA.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(magma_hip, magma_loaded, magma_record)");
    let fact = |name: &str| std::env::var(format!("DEP_MAGMA_{name}")).unwrap_or_default();
    if fact("LOADED") == "1" {
        println!("cargo::rustc-cfg=magma_loaded");
    }
    if fact("BACKEND").ends_with("hip") {
        println!("cargo::rustc-cfg=magma_hip");
    }
    if fact("HAS_RECORD") == "1" {
        println!("cargo::rustc-cfg=magma_record");
    }
    for name in ["BACKEND", "FIXES"] {
        println!("cargo::rustc-env=MAGMA_LINKED_{name}={}", fact(name));
    }
}

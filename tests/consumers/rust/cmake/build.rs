//! Builds a C++ library against the MAGMA that magma-sys found.

fn main() {
    let metadata = |key: &str| std::env::var(format!("DEP_MAGMA_{key}")).expect("magma-sys sets it");
    let toolkit_variable = if metadata("BACKEND") == "hip" { "ROCM_PATH" } else { "CUDAToolkit_ROOT" };
    // `register_dep` puts DEP_MAGMA_ROOT on CMAKE_PREFIX_PATH.
    let installed =
        cmake::Config::new("cpp").register_dep("MAGMA").define(toolkit_variable, metadata("TOOLKIT")).build();
    println!("cargo::rerun-if-changed=cpp");
    println!("cargo::rustc-link-search=native={}/lib", installed.display());
    println!("cargo::rustc-link-lib=static=describe");

    // So that the program starts without Cargo too. Unlike a runpath, an rpath also serves its libraries.
    println!("cargo::rustc-link-arg=-Wl,--disable-new-dtags");
    for folder in metadata("LIBRARY_PATH").split_terminator(':') {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
}

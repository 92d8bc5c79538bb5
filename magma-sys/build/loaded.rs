//! The bindings for `dynamic-loading`: the same functions, each of which looks itself up when it is first called.

use crate::find::abi::{self, Backend};
use crate::{Result, fresh_folder, signatures};

pub fn emit() -> Result<()> {
    let backend = abi::backend(None)?.unwrap_or(Backend::Cuda);
    let bits = abi::integer_bits(None)?.unwrap_or("32");
    println!("cargo::rustc-cfg=magma_loaded");
    if backend.has_hip_interface() {
        println!("cargo::rustc-cfg=magma_hip");
    }
    if bits == "64" {
        println!("cargo::rustc-cfg=magma_ilp64");
    }
    println!(
        "cargo::metadata=loaded=1\ncargo::metadata=integer_bits={bits}\ncargo::metadata=backend={}",
        backend.name()
    );
    let path = fresh_folder("bindings")?.join("functions.rs");
    let functions: String = signatures::bindings(backend).filter_map(function).collect();
    std::fs::write(&path, functions).map_err(|error| format!("{}: {error}", path.display()))
}

/// A definition of the function that a line declares, with the same type.
fn function(line: &str) -> Option<String> {
    let (name, signature) = line.trim().strip_prefix("pub fn ")?.trim_end_matches(';').split_once('(')?;
    let arguments: Vec<_> = signature.split(", ").filter_map(|parameter| Some(parameter.split_once(": ")?.0)).collect();
    Some(format!(
        "#[inline] pub unsafe extern \"C\" fn {name}({signature} {{
            static FOUND: crate::loader::Function = crate::loader::Function::new(\"\\0{name}\\0\");
            unsafe {{ FOUND.get::<unsafe extern \"C\" fn({signature}>()({}) }}
        }}\n",
        arguments.join(", ")
    ))
}

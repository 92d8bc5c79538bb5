//! Which releases load, and which of their functions can be called. The libraries here only report a version.

use std::process::Command;

use super::*;

const CHANGED: [&str; 3] =
    ["magmablas_dgemv_batched_core", "magmablas_sgemv_batched_smallsq", "magmablas_zgemv_batched_strided_smallsq"];
const UNCHANGED: [&str; 2] = ["magmablas_dgemv_batched", "magmablas_dgemv_batched_strided"];

/// Loads a library that calls itself MAGMA 2.`minor`.0, and has the functions above and those in `more`.
fn posing_as(minor: u32, more: &[&str]) -> Result<Library> {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    let names = CHANGED.iter().chain(&UNCHANGED).chain(more);
    let functions: String = names.map(|name| format!("void {name}(void) {{}}\n")).collect();
    let integer = format!("__INT{}_TYPE__", magma_int_t::BITS);
    let version =
        format!("void magma_version({integer}* a, {integer}* b, {integer}* c) {{ *a = 2, *b = {minor}, *c = 0; }}");
    std::fs::write(folder.join("code.c"), functions + &version).unwrap();
    let compile = ["-shared", "-fPIC", "code.c", "-o", "libmagma.so"];
    assert!(Command::new("cc").args(compile).current_dir(folder).status().unwrap().success());
    // SAFETY: the library runs nothing when it is loaded.
    let handle = unsafe { unix::Library::new(folder.join("libmagma.so")) }.unwrap();
    Library::new(ManuallyDrop::new(handle), None).checked()
}

#[test]
fn every_function_of_the_bindings_own_release_can_be_called() {
    let library = posing_as(9, &[]).unwrap();
    for name in CHANGED.iter().chain(&UNCHANGED) {
        library.function(name).unwrap();
    }
}

#[test]
fn a_function_that_2_10_changed_cannot_be_called_there() {
    let library = posing_as(10, &[]).unwrap();
    for name in CHANGED {
        assert_eq!(library.symbol(name), None, "{name}");
        assert!(library.function(name).unwrap_err().starts_with(&format!("{name} has other parameters")));
    }
    for name in UNCHANGED {
        library.function(name).unwrap();
    }
}

#[test]
fn nor_in_a_commit_that_has_the_change_and_the_old_version_number() {
    let library = posing_as(9, &["magmablas_dgemv_batched_internal"]).unwrap();
    assert_eq!(library.symbol("magmablas_dgemv_batched_core"), None);
}

#[test]
fn a_release_whose_differences_are_unknown_is_refused() {
    for minor in [8, 11] {
        assert!(posing_as(minor, &[]).unwrap_err().starts_with(&format!("this is MAGMA 2.{minor}.0, whose")));
    }
}

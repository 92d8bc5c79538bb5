//! Writes `magma-sys/src/generated` from MAGMA's headers. Needs libclang and rustfmt.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::path::Path;

use bindgen::callbacks::{IntKind, ParseCallbacks};

const USAGE: &str = "usage: magma-sys-generate MAGMA_INCLUDE_DIR CUDA_INCLUDE_DIR HIP_INCLUDE_DIR";

/// The types that depend on the back end or the integer width; `src/types.rs` has them.
const WRITTEN_BY_HAND: &str = "magma_int_t|magma_event_t|magma(Float|Double)Complex|magma_queue";

/// Types integer macros as `magma_int_t`, so that `info == MAGMA_SUCCESS` compiles at either width.
#[derive(Debug)]
struct MagmaIntegers;

impl ParseCallbacks for MagmaIntegers {
    fn int_macro(&self, _name: &str, _value: i64) -> Option<IntKind> {
        Some(IntKind::Custom { name: "magma_int_t", is_signed: true })
    }
}

/// The declarations of one configuration.
#[derive(PartialEq)]
struct Declarations {
    /// Types and constants, in the headers' order.
    items: String,
    /// One line each.
    functions: BTreeSet<String>,
}

fn declarations(magma: &str, toolkit: &str, defines: &[&str]) -> Result<Declarations, Box<dyn Error>> {
    let scratch = tempfile::tempdir()?;
    let style = scratch.path().join("rustfmt.toml");
    fs::write(&style, "max_width = 4000\nuse_small_heuristics = \"Max\"\n")?;
    // An installed magma_config.h would fix the configuration, so the headers are copied without it.
    for entry in fs::read_dir(magma).map_err(|error| format!("{magma}: {error}"))? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|extension| extension == "h") {
            fs::write(scratch.path().join(entry.file_name()), fs::read(entry.path())?)?;
        }
    }
    fs::write(scratch.path().join("magma_config.h"), "#include <stdbool.h>\n")?;
    let text = bindgen::builder()
        .header(scratch.path().join("magma_v2.h").to_string_lossy())
        .clang_args(["-idirafter", toolkit])
        .clang_args(defines.iter().map(|name| format!("-D{name}")))
        .allowlist_file(".*/magma[a-z0-9_]*\\.h")
        .allowlist_recursively(false)
        .blocklist_type(WRITTEN_BY_HAND)
        .blocklist_var("MAGMA_(HAVE_.*|ILP64)")
        .parse_callbacks(Box::new(MagmaIntegers))
        .prepend_enum_name(false)
        .generate_comments(false)
        .generate_cstr(true)
        .layout_tests(false)
        .use_core()
        .disable_header_comment()
        .rustfmt_configuration_file(Some(style))
        .generate()?
        .to_string()
        .replace("::core::ffi::", "");
    let (mut items, mut functions) = (String::new(), BTreeSet::new());
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        if line.starts_with("unsafe extern") {
            functions.extend(lines.by_ref().take_while(|line| *line != "}").map(str::to_owned));
        } else {
            items.extend([line, "\n"]);
        }
    }
    Ok(Declarations { items, functions })
}

/// The declarations of one back end, which must read the same at both integer widths.
fn backend(magma: &str, toolkit: &str, define: &str) -> Result<Declarations, Box<dyn Error>> {
    let narrow = declarations(magma, toolkit, &[define])?;
    if narrow != declarations(magma, toolkit, &[define, "MAGMA_ILP64"])? {
        return Err(format!("with {define}, MAGMA_ILP64 changes more than magma_int_t; extend WRITTEN_BY_HAND").into());
    }
    Ok(narrow)
}

fn block<'a>(functions: impl Iterator<Item = &'a String>) -> String {
    format!("unsafe extern \"C\" {{\n{}}}\n", functions.flat_map(|line| [line, "\n"]).collect::<String>())
}

/// A call of one of the ABI test's macros, on the items that start with `keyword`.
fn names(test_macro: &str, keyword: &str, items: &str) -> String {
    let names = items.lines().filter_map(|line| line.strip_prefix(keyword)?.split([':', ' ']).next());
    format!("{test_macro}![\n{}]\n", names.map(|name| format!("    {name},\n")).collect::<String>())
}

fn main() -> Result<(), Box<dyn Error>> {
    let [magma, cuda, hip] = <[String; 3]>::try_from(std::env::args().skip(1).collect::<Vec<_>>()).or(Err(USAGE))?;
    let cuda = backend(&magma, &cuda, "MAGMA_HAVE_CUDA")?;
    let hip = backend(&magma, &hip, "MAGMA_HAVE_HIP")?;
    if cuda.items != hip.items {
        return Err("CUDA and HIP differ in a type or a constant; extend WRITTEN_BY_HAND".into());
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for (path, content) in [
        ("src/generated/common.rs", block(cuda.functions.intersection(&hip.functions))),
        ("src/generated/cuda.rs", block(cuda.functions.difference(&hip.functions))),
        ("src/generated/hip.rs", block(hip.functions.difference(&cuda.functions))),
        ("tests/abi/constants.rs", names("constants", "pub const ", &cuda.items)),
        ("tests/abi/types.rs", names("layouts", "pub type ", &cuda.items)),
        ("src/generated/items.rs", cuda.items),
    ] {
        fs::write(root.join(path), format!("// @generated from magma_v2.h by magma-sys/generate.\n{content}"))?;
    }
    Ok(())
}

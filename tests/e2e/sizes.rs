//! Right answers with millions of rows or columns, batches past 65,535 and offsets past 2^32. The cases are in tests/sizes.

use std::collections::BTreeSet;

use magma_build_tests::{CPU, Platform, Sandbox, tools};

const CASES: [&str; 3] = ["auxiliary", "blas", "drivers"];
const SETS: [&str; 3] = ["jax", "linalg", "pytorch"];

/// A routine whose name has one of these parts is a step of the routine without it, and has no case of its own.
const STEPS: [&str; 8] = ["_max", "_nocheck", "_core", "_internal", "_work", "_outofplace", "_recursive", "_small"];

/// The routines that have no case, and why.
const UNTRIED: &[(&str, &str)] = &[
    ("magmablas_dnrm2_adjust", "It takes a vector of one block's length."),
    ("magmablas_dnrm2_sm", "No header declares it."),
    ("magmablas_hlaswp2", "No header declares it."),
    ("magmablas_dsymm_mgpu", "It is for several GPUs."),
    ("magmablas_dsymv_mgpu", "It is for several GPUs."),
    ("magmablas_dsymv_mgpu_sync", "It is for several GPUs."),
];

fn text(path: &str) -> String {
    std::fs::read_to_string(tools::repository().join(path)).unwrap()
}

fn words(text: &str) -> BTreeSet<String> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').map(str::to_owned).collect()
}

/// Every function of the dense library.
fn symbols() -> BTreeSet<String> {
    let table = text("magma-build/data/symbols.tsv");
    let defined = table.lines().filter_map(|line| line.split('\t').nth(1)).flat_map(str::split_whitespace);
    defined.filter(|name| name.starts_with("magma")).map(str::to_owned).collect()
}

/// The functions that the cases' sources name.
fn called() -> BTreeSet<String> {
    &words(&CASES.map(|name| text(&format!("tests/sizes/{name}.cpp"))).concat()) & &symbols()
}

/// The routines of the sets and the `magmablas_` routines, each in double precision if it has that.
fn required() -> BTreeSet<String> {
    let (table, symbols) = (text("magma-build/data/routines.toml"), symbols());
    let members = |set| table.split_once(&format!("\n{set} = [")).unwrap().1.split_once(']').unwrap().0;
    let function = |name: &str| {
        let spellings =
            ["magma_d", "magmablas_d", "magma_z", "magmablas_z", "", "magma_"].map(|start| format!("{start}{name}"));
        spellings.into_iter().find(|spelling| symbols.contains(spelling)).unwrap_or_else(|| panic!("{name}"))
    };
    let names = SETS.into_iter().flat_map(|set| members(set).split('"').skip(1).step_by(2));
    let is_other_precision =
        |name: &str| ["magma_s", "magma_c", "magma_z", "scnrm2"].iter().any(|start| name.starts_with(start));
    let of_sets = names.filter(|name| !name.starts_with("get_") && !is_other_precision(name)).map(function);
    let is_own = |name: &&String| {
        ["magmablas_d", "magmablas_h", "magmablas_convert", "magmablas_slag2", "magmablas_slat2"]
            .iter()
            .any(|start| name.starts_with(start))
            && !name.starts_with("magmablas_dznrm2")
            && !name.ends_with("_v1")
    };
    of_sets.chain(symbols.iter().filter(is_own).cloned()).collect()
}

fn without_a_case(cases: &BTreeSet<String>) -> BTreeSet<String> {
    let whole = |name: &String| STEPS.iter().fold(name.clone(), |name, step| name.replace(step, ""));
    required().into_iter().filter(|name| !cases.contains(name) && !cases.contains(&whole(name))).collect()
}

fn untried() -> BTreeSet<String> {
    UNTRIED.iter().map(|(name, _)| (*name).to_owned()).collect()
}

#[test]
fn the_cases_name_every_routine() {
    assert_eq!(without_a_case(&called()), untried());
}

#[test]
#[ignore = "builds most of the double-precision library with a sanitizer, and runs it on millions of columns"]
fn every_routine_is_right_at_large_sizes_and_no_integer_overflows() {
    let sandbox = Sandbox::shared();
    let routines = Vec::from_iter(called()).join(",");
    let flags = ["cxx", "device", "link"].map(|step| format!("--{step}-flag=-fsanitize=signed-integer-overflow"));
    let package = sandbox.build(&format!("{CPU} --shared --routines {routines} {}", flags.join(" ")));
    let prefix = sandbox.unpack(&package, "sanitized");
    assert!(sandbox.shell("nm -D sanitized/lib/libmagma.so").ok().stdout.contains("__ubsan_handle_mul_overflow"));

    let compile = r#"eval "flags=($(pkg-config --define-variable=toolkit="$toolkit" --cflags --libs magma))"
        g++ -std=c++17 -O1 -Wno-deprecated-declarations "$cases"/*.cpp -o sizes "${flags[@]}" -Wl,-rpath,"$PWD/sanitized/lib""#;
    let compile = Platform::Cuda.shell(&sandbox, compile).env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"));
    compile.env("cases", tools::repository().join("tests/sizes")).ok();
    assert_eq!(without_a_case(&words(&sandbox.shell("./sizes --list").ok().stdout)), untried());

    let sizes = sandbox.shell("ulimit -c 0; exec ./sizes").env("UBSAN_OPTIONS", "halt_on_error=1");
    let report = sizes.env("OPENBLAS_NUM_THREADS", "1").ok().stdout;
    assert!(report.ends_with(" trials, 0 wrong\n"), "{report}");
}

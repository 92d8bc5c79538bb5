//! Flags, the environment and `magma-build.toml`, seen through `plan`.

use magma_build_tests::{Sandbox, tools};
use serde_json::{Value, json};

const MATRIX: &str = r#"
[defaults]
routines = "gemm"
arch = "sm_80"

[targets.zebra]
toolkit = 13.0
arch = ["9.0+PTX", 100]

[targets.amd]
toolkit = "6.4"
arch = "gfx942"
build-number = 3

[targets.plain]
toolkit = "12.10"
"#;

fn column(plans: &Value, key: &str) -> Value {
    plans.as_array().unwrap().iter().map(|plan| plan[key].clone()).collect()
}

fn with_file(text: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("magma-build.toml", text);
    sandbox
}

#[test]
fn a_matrix_is_planned_in_order_with_nothing_installed_or_written() {
    let sandbox = with_file(MATRIX);
    let plans = sandbox.magma_build("plan --json").env("PATH", "").ok().json();
    assert_eq!(
        column(&plans, "package"),
        json!([
            "magma-cuda130-gemm-2.9.0-1.tar.bz2",
            "magma-rocm64-gemm-2.9.0-3.tar.bz2",
            "magma-cuda1210-gemm-2.9.0-1.tar.bz2"
        ])
    );
    assert_eq!(column(&plans, "archs"), json!([["sm_90", "sm_100", "compute_90"], ["gfx942"], ["sm_80"]]));
    assert_eq!(column(&plans, "backend"), json!(["cuda", "hip", "cuda"]));
    assert_eq!(column(&plans, "libraries"), json!([["static"], ["shared"], ["static"]]));
    assert!(!sandbox.cache.exists());
}

#[test]
fn flags_outrank_a_target_which_outranks_the_environment_which_outranks_the_defaults() {
    let sandbox = with_file(MATRIX);
    let archs = |arguments| {
        let plan = sandbox.magma_build("plan --json").words(arguments);
        column(&plan.env("TORCH_CUDA_ARCH_LIST", "8.9").env("DESIRED_CUDA", "12.6").ok().json(), "archs")
    };
    assert_eq!(archs("zebra plain"), json!([["sm_90", "sm_100", "compute_90"], ["sm_89"]]));
    assert_eq!(archs("zebra --arch 8.6"), json!([["sm_86"]]));
}

#[test]
fn pytorchs_variables_describe_a_target() {
    let sandbox = Sandbox::empty();
    let plan = || {
        let plan = sandbox.magma_build("plan --json").env("PYTORCH_ROCM_ARCH", "gfx90a;gfx942;");
        plan.env("CUDA_ARCH_LIST", "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_86,code=sm_86")
    };
    let cuda = plan().env("DESIRED_CUDA", "cu126").ok().json();
    assert_eq!(column(&cuda, "package"), json!(["magma-cuda126-2.9.0-1.tar.bz2"]));
    assert_eq!(column(&cuda, "archs"), json!([["sm_80", "sm_86"]]));
    let both = plan().env("DESIRED_CUDA", "12.6").env("DESIRED_ROCM", "6.4.1").ok().json();
    assert_eq!(column(&both, "package"), json!(["magma-cuda126-2.9.0-1.tar.bz2", "magma-rocm64-2.9.0-1.tar.bz2"]));
}

#[test]
fn a_name_says_what_sets_a_package_apart() {
    let name = |arguments| {
        Sandbox::empty().magma_build("plan --json --arch sm_90 --toolkit 13.0").words(arguments).ok().json()[0]["package"].clone()
    };
    assert_eq!(name("--routines all"), "magma-cuda130-2.9.0-1.tar.bz2");
    assert_eq!(
        name("--routines 'GEMM, dlacpy;' --ilp64 --format zst"),
        "magma-cuda130-dlacpy+gemm-ilp64-2.9.0-1.tar.zst"
    );
    assert_eq!(
        name("--name 'my-{backend}-{version}-b{build}' --build-number 7 --format gz"),
        "my-cuda-2.9.0-b7.tar.gz"
    );
}

#[test]
fn a_file_from_windows_reads_as_a_clean_one() {
    let windows = format!("\u{feff}{}", MATRIX.trim_end().replace('\n', "\r\n"));
    assert_eq!(with_file(windows).magma_build("plan").ok().stdout, with_file(MATRIX).magma_build("plan").ok().stdout);
}

#[test]
fn mistakes_are_shown_with_file_line_and_a_suggestion() {
    for (text, words) in [
        ("[defaults]\narch = \"sm_90\"\nroutins = \"gemm\"", ["magma-build.toml:3", "`routines`"]),
        ("[defaults]\nbuild_number = 2", ["magma-build.toml:2", "`build-number`"]),
        ("\n[target.a]\narch = \"sm_90\"", ["magma-build.toml:2", "`targets`"]),
        ("arch = \"sm_90\"", ["magma-build.toml:1", "under [defaults]"]),
        ("[targets.a]\n\narch = \"sm90x\"", ["magma-build.toml:3", "`sm_90"]),
        ("[targets.a]\nshared = \"yes\"", ["magma-build.toml:2", "true or false"]),
        ("[targets.a]\nmagma-version = 2.9.0", ["magma-build.toml:2", "quotes"]),
        ("[targets.cuda12.9]\narch = \"sm_90\"", ["magma-build.toml:1", "needs quotes"]),
    ] {
        with_file(text).magma_build("plan").fails(2, &words);
    }
    with_file(MATRIX).magma_build("plan zebre").fails(2, &["`zebra`"]);
    with_file("#".repeat(1_000_001)).magma_build("plan").fails(2, &["over the limit of 1 MB"]);
}

#[test]
fn two_targets_may_not_write_one_file() {
    let sandbox =
        with_file("[defaults]\ntoolkit = \"13.0\"\n[targets.a]\narch = \"sm_80\"\n[targets.b]\narch = \"sm_90\"");
    for command in ["plan", "build --offline"] {
        sandbox.magma_build(command).fails(2, &["`a` and `b` would both write"]);
    }
    sandbox.magma_build("plan --name magma-{target}").ok();
}

#[test]
fn the_pytorch_example_pins_2_9() {
    let example = tools::repository().join("examples/pytorch/magma-build.toml");
    let plans = Sandbox::empty().magma_build("plan --json --config").arg(example).ok().json();
    let names = ["cuda126-2.9.0", "cuda128-2.9.0", "cuda129-2.9.0", "cuda130-2.9.0", "rocm71-2.9.0", "rocm72-2.9.0"];
    assert_eq!(column(&plans, "package"), json!(names.map(|name| format!("magma-{name}-1.tar.bz2"))));
    assert_eq!(plans[3]["container"], "pytorch/almalinux-builder:cuda13.0");
}

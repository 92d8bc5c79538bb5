//! Building MAGMA with magma-build.

use magma_build::{Builder, Event, Options, Package};

use crate::find::prefix::{Installation, target_platform};
use crate::{Result, fresh_folder, locate, switch, variable};

const ARCH_HINT: &str =
    "Set MAGMA_ARCH to the GPUs to build for: `native`, or a list such as `sm_80,sm_90` or `gfx942`.";
const ROUTINES_HINT: &str = "Set MAGMA_ROUTINES to the routines that you call, such as `gemm,dgetrf_gpu`, or to `all`.\n\
    `all` takes about an hour of processor time for each architecture.";

pub fn build() -> Result<Installation> {
    let (arch, routines) = match (variable("MAGMA_ARCH"), variable("MAGMA_ROUTINES")) {
        (Some(arch), Some(routines)) => (arch, routines),
        (arch, routines) => {
            let hints = [arch.is_none().then_some(ARCH_HINT), routines.is_none().then_some(ROUTINES_HINT)];
            return Err(format!(
                "the feature `vendored` builds MAGMA, and must be told what to build.\n{}\n\
                 To use an installed MAGMA instead, set MAGMA_NO_VENDOR=1.",
                hints.into_iter().flatten().collect::<Vec<_>>().join("\n")
            ));
        }
    };
    let mut options = Options::new().arch(&arch).routines(&routines).out(fresh_folder("dist")?).format("zst");
    options = options.platform(&target_platform());
    if let Some(is_static) = switch("MAGMA_STATIC")? {
        options = options.static_library(is_static).shared(!is_static);
    }
    if let Some(source) = variable("MAGMA_SOURCE") {
        options = options.source(&source);
    }
    if let Some(sha256) = variable("MAGMA_SHA256") {
        options = options.sha256(&sha256);
    }
    if let Some(names) = variable("MAGMA_WITHOUT_PATCH") {
        options = options.without_patch(&names);
    }
    if let Some(blas) = variable("MAGMA_BLAS") {
        options = options.blas(&blas);
    }
    options = options.ilp64(crate::find::abi::integer_bits(None)? == Some("64"));
    if variable("CARGO_NET_OFFLINE").is_some_and(|offline| offline == "true") {
        options = options.offline(true);
    }
    if let Some(jobs) = std::env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()) {
        options = options.jobs(jobs);
    }
    // magma-build reads these itself.
    for name in ["CUDA_HOME", "CUDA_PATH", "ROCM_PATH", "CXX", "DESIRED_CUDA", "DESIRED_ROCM", "MKLROOT"] {
        variable(name);
    }

    magma_build::spell_options_with(spelling);
    let builder = Builder::new().map_err(describe)?.on_event(|_, event| show(event));
    let [target] = &builder.targets(&options).map_err(describe)?[..] else {
        return Err(format!("MAGMA_ARCH={arch} mixes back ends, and a program links one MAGMA; keep one kind"));
    };
    let built = builder.build(target).map_err(describe)?;
    for input in target.local_inputs().iter().chain(built.files_read()) {
        println!("cargo::rerun-if-changed={}", input.display());
    }
    let prefix = fresh_folder("package")?;
    Package::open(built.package()).and_then(|package| package.unpack(&prefix)).map_err(describe)?;
    locate::in_prefix(&prefix)
}

/// Cargo shows standard error as it comes only with `-vv`.
fn show(event: &Event) {
    match event {
        Event::Warning(text) => text.lines().for_each(|line| println!("cargo::warning={line}")),
        Event::Status(text) => eprintln!("{text}"),
        Event::Download { what, license, .. } => eprintln!("downloading {what} (licence: {license})"),
        Event::Progress { done, total, remaining, .. } => {
            eprintln!("{done}/{total} steps, about {} s left", remaining.as_secs())
        }
        _ => {}
    }
}

fn describe(error: magma_build::Error) -> String {
    let hint = error.hint().map(|hint| format!("\nhint: {hint}")).unwrap_or_default();
    let log = error.log().map(|log| format!("\nlog: {}", log.display())).unwrap_or_default();
    format!("building MAGMA failed: {error}{hint}{log}")
}

/// How errors name an option: by its environment variable if this crate has one, and otherwise by its flag.
fn spelling(option: &str) -> String {
    match option {
        "arch" | "routines" | "source" | "sha256" | "without-patch" | "blas" => {
            format!("MAGMA_{}", option.to_uppercase().replace('-', "_"))
        }
        _ => format!("--{option}"),
    }
}

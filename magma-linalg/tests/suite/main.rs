//! magma-linalg's tests, on the MAGMA that it finds. With no MAGMA or no GPU they show as ignored, or fail if
//! `MAGMA_REQUIRE_GPU=1`. A test is also ignored if that MAGMA lacks its routine, but it fails if a fix is missing. Those
//! named `long_…` need `--ignored`.

mod arithmetic;
mod batches;
mod blas;
#[cfg(magma_loaded)]
mod costs;
#[cfg(all(feature = "cudarc", not(magma_hip)))]
mod cudarc;
mod factors;
mod large;
mod neighbours;
mod reference;
mod refusals;
mod spectra;
mod transfers;

use fastrand::Rng;
use libtest_mimic::{Arguments, Completion, Trial};
use magma_linalg::{Backend, Error, Magma, Queue, Result};

type Test = fn(&Queue, &mut Rng) -> Result<()>;

/// Lists tests by name. Those after `each` run in the four precisions.
macro_rules! tests {
    (each: $($generic:ident),*; once: $($plain:ident),*) => {
        pub const TESTS: &[(&str, crate::Test)] = &[
            $(
                (concat!(stringify!($generic), "::f32"), $generic::<f32>),
                (concat!(stringify!($generic), "::f64"), $generic::<f64>),
                (concat!(stringify!($generic), "::c32"), $generic::<magma_linalg::Complex32>),
                (concat!(stringify!($generic), "::c64"), $generic::<magma_linalg::Complex64>),
            )*
            $((stringify!($plain), $plain),)*
        ];
    };
}
pub(crate) use tests;

const MODULES: &[(&str, &[(&str, Test)])] = &[
    ("arithmetic", arithmetic::TESTS),
    ("batches", batches::TESTS),
    ("blas", blas::TESTS),
    #[cfg(magma_loaded)]
    ("costs", costs::TESTS),
    #[cfg(all(feature = "cudarc", not(magma_hip)))]
    ("cudarc", cudarc::TESTS),
    ("factors", factors::TESTS),
    ("large", large::TESTS),
    ("neighbours", neighbours::TESTS),
    ("refusals", refusals::TESTS),
    ("spectra", spectra::TESTS),
    ("transfers", transfers::TESTS),
];

fn main() -> std::process::ExitCode {
    let is_required = std::env::var("MAGMA_REQUIRE_GPU").is_ok_and(|value| value == "1");
    let seed = std::env::var("MAGMA_TEST_SEED").map_or(1, |seed| seed.parse().expect("MAGMA_TEST_SEED is a number"));
    let gpu = Magma::new().and_then(|magma| magma.queue(0));
    let is_emulated = gpu.as_ref().is_ok_and(|gpu| gpu.magma().backend() == Backend::Cpu);
    match &gpu {
        Ok(_) if is_emulated => eprintln!("these tests run on the CPU emulator, and no GPU"),
        Ok(gpu) => eprintln!("these tests run on {:?}'s GPU 0", gpu.magma().backend()),
        Err(error) => eprintln!("nothing to test on: {error}"),
    }
    let mut trials = Vec::new();
    if is_required && is_emulated {
        trials.push(Trial::test("a_gpu_is_used", || Err("MAGMA_REQUIRE_GPU is set, and this is the emulator".into())));
    }
    for &(module, tests) in MODULES {
        for &(name, test) in tests {
            let gpu = gpu.clone();
            let trial = Trial::ignorable_test(format!("{module}::{name}"), move || {
                if module == "costs" && !is_emulated {
                    return Ok(Completion::ignored_with("only the emulator counts bytes"));
                }
                match gpu.and_then(|gpu| test(&gpu, &mut Rng::with_seed(seed))) {
                    Ok(()) => Ok(Completion::Completed),
                    Err(error @ (Error::Load(_) | Error::NoGpu(_))) if !is_required => {
                        Ok(Completion::ignored_with(error))
                    }
                    Err(error @ Error::MissingRoutine(_)) => Ok(Completion::ignored_with(error)),
                    Err(error) => Err(error.into()),
                }
            });
            trials.push(trial.with_ignored_flag(name.starts_with("long_")));
        }
    }
    // One at a time, since some count what the whole process allocates.
    libtest_mimic::run(&Arguments { test_threads: Some(1), ..Arguments::from_args() }, trials).exit_code()
}

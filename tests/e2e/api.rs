//! The Rust API. The examples in the manual are compiled as doctests of this crate's library.

use std::error::Error as _;

use magma_build::{Arch, Builder, Cache, Config, Environment, ErrorKind, Format, Options, Package};
use magma_build_tests::{Platform, Sandbox, tools};

fn builder(sandbox: &Sandbox) -> Builder {
    Builder::with_cache(Cache::at(&sandbox.cache).unwrap()).environment(Environment::default())
}

fn tiny(sandbox: &Sandbox) -> Options {
    Options::new().toolkit("13.0").source(tools::source_archive()).routines("dlacpy").out(sandbox.path("out"))
}

#[test]
fn values_give_the_package_that_the_command_lines_text_does() {
    let sandbox = Sandbox::shared();
    let (builder, arch) = (builder(&sandbox), "sm_90".parse::<Arch>().unwrap());
    let built = builder.build(&builder.targets(&tiny(&sandbox).arch(arch).format(Format::Gz)).unwrap()[0]).unwrap();
    let by_text = sandbox.build(&format!("{} --format gz", Platform::Cuda.tiny()));
    assert_eq!(built.manifest(), Some(&sandbox.manifest(&by_text)));
    assert!(built.files_read().iter().any(|file| file.ends_with("cc1plus")));
    let recipe = Package::open(built.package()).unwrap().recipe().unwrap();
    assert_eq!((recipe.source(), recipe.source_checksum()), ("debian", &*sandbox.sha256(tools::source_archive())));
}

#[test]
fn a_target_that_fails_leaves_the_others_built() {
    let sandbox = Sandbox::shared();
    let (builder, good) = (builder(&sandbox), tiny(&sandbox).arch("sm_90"));
    let bad = good.clone().name("bad").blas("/no/such/liblapack.so");
    let targets = [builder.targets(&bad).unwrap(), builder.targets(&good).unwrap()].concat();
    let builds = builder.build_all(&targets).unwrap();
    assert_eq!(builds.iter().map(|(_, result)| result.is_ok()).collect::<Vec<_>>(), [false, true]);
    assert_eq!(builds.into_result().unwrap_err().kind(), ErrorKind::Toolchain);
}

#[test]
fn errors_name_the_librarys_options_and_keep_their_cause() {
    let sandbox = Sandbox::shared();
    let (builder, options) = (builder(&sandbox), tiny(&sandbox).arch("sm_90"));
    let error = builder.targets(&options.clone().cxx_flag("-fopenmp")).unwrap_err();
    assert_eq!(error.to_string(), r#"`cxx_flag`: the flag "-fopenmp" cannot be used"#);
    assert_eq!(error.hint(), Some("pass `openmp`, which also tells consumers to link the OpenMP library"));
    // A file that has the name of a source stays a file.
    let error = builder.plan(&builder.targets(&options.source("./debian")).unwrap()).unwrap_err();
    assert!(error.to_string().ends_with("/debian does not exist"), "{error}");

    let error = Config::load(sandbox.path("missing.toml")).unwrap_err();
    assert_eq!(error.source().unwrap().downcast_ref::<std::io::Error>().unwrap().kind(), std::io::ErrorKind::NotFound);
}

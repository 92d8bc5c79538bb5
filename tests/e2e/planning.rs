//! `plan`'s estimates.

use magma_build_tests::{Platform, Sandbox};

fn sizes_are_estimated_within_30_percent(platform: Platform) {
    let sandbox = Sandbox::shared();
    let flags = format!("{} --routines gemm --static", platform.flags());
    let estimate = &sandbox.magma_build("plan --json").words(&flags).ok().json()[0]["estimate"];
    let package = sandbox.build(&flags);
    let sizes = [
        ("package_bytes", package.metadata().unwrap().len()),
        ("library_bytes", sandbox.manifest(&package).files["lib/libmagma.a"].size),
    ];
    for (key, size) in sizes {
        let ratio = estimate[key].as_f64().unwrap() / size as f64;
        assert!((0.7..1.3).contains(&ratio), "{key} is {size}: {estimate}");
    }
}

magma_build_tests::on_both_platforms!(sizes_are_estimated_within_30_percent);

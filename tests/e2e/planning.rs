//! `plan`'s estimates.

use magma_build_tests::{PYTORCH_GFX, Platform, Sandbox};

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

#[test]
fn generic_targets_are_offered_with_their_saving_and_never_chosen() {
    let sandbox = Sandbox::empty();
    let plan =
        |archs: &str, more: &str| sandbox.magma_build(&format!("plan --toolkit 7.2 --arch '{archs}' {more}")).ok();
    let own = &plan(PYTORCH_GFX, "--json").json()[0];
    assert_eq!(own["archs"].as_array().unwrap().len(), 14);
    let offered = "gfx908 gfx90a gfx1030 gfx9-generic gfx11-generic gfx12-generic gfx9-4-generic";
    assert_eq!(own["generic"]["archs"], serde_json::json!(offered.split(' ').collect::<Vec<_>>()));
    assert!(plan(PYTORCH_GFX, "").stdout.contains(&format!("--arch '{offered}' covers the same GPUs")));

    let taken = &plan(offered, "--json").json()[0];
    assert_eq!(taken["estimate"], own["generic"]["estimate"]);
    for key in ["cpu_seconds", "package_bytes"] {
        assert!(taken["estimate"][key].as_u64().unwrap() < own["estimate"][key].as_u64().unwrap(), "{key}");
    }
    assert!(taken["generic"].is_null() && !plan(offered, "").stdout.contains("or, generic"));
}

//! One runner fills a bucket on loopback, and a new one builds with a patched kernel. Each has all the cores.

use std::path::Path;

use magma_build_tests::s3::{KEY, S3Server, SECRET};
use magma_build_tests::{Platform, Sandbox};

use crate::ours::{KERNEL_PATCH, Ours};

const ARCH: &str = "sm_90";
const REMOTE: &str = "--remote s3://magma/bench";

pub fn measure(routines: &str, program: &Path) {
    let s3 = S3Server::start();
    let keys = format!("AWS_ENDPOINT_URL={} AWS_ACCESS_KEY_ID={KEY} AWS_SECRET_ACCESS_KEY={SECRET}", s3.endpoint);
    let (first, second) = (Sandbox::cold(), Sandbox::cold());
    let [old, new] = [&first, &second].map(|sandbox| Ours::new(sandbox, Platform::Cuda, program).with_variables(&keys));
    old.calibrate();
    let cold = old.cold("cold, publishing", ARCH, routines, &format!("{REMOTE} --publish"));
    let (installed, steps) = (first.unpack(&cold.package, "ours"), first.cache.join("steps"));
    let [installed, steps] = [installed, steps].map(|folder| crate::measure::bytes_in(&folder) as f64);
    let ratio = cold.usage.disk as f64 / installed;
    println!(
        "  installed {:.0} MB, steps {:.0} MB; peak disk is {ratio:.1} times installed",
        installed / 1e6,
        steps / 1e6
    );

    let third = Sandbox::cold();
    let fresh = Ours::new(&third, Platform::Cuda, program).with_variables(&keys);
    let taken = fresh.build("new runner, all steps in bucket", ARCH, routines, &format!("{REMOTE} --build-number 3"));
    println!("  {:.0}% of the cold build; CPU: {}", 100.0 * taken.usage.cpu / cold.usage.cpu, taken.profile());

    let patched = format!("{KERNEL_PATCH} --build-number 2");
    // A package holds its patches, and one that is written again has other dates.
    std::fs::copy(new.patch_a_kernel(), first.path("kernel.patch")).unwrap();
    let taken = new.build("new runner, one kernel patched", ARCH, routines, &format!("{REMOTE} {patched}"));
    println!("  compiled: {:?}\n  CPU: {}", taken.files(), taken.profile());

    old.build("own cache, nothing changed", ARCH, routines, "");
    let alone = old.build("own cache, one kernel patched", ARCH, routines, &patched);
    assert_eq!(second.sha256(&taken.package), first.sha256(&alone.package), "the bucket's steps gave other bytes");
}

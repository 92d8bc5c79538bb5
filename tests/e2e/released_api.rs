//! A program that uses every public item of release 0.1.0, with each type spelled out. It must go on compiling, so
//! lines are only ever added to it.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use magma_build::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

macro_rules! implement {
    ($($($type:ty),+ => [$($bounds:tt)+];)*) => {$({
        fn check<T: $($bounds)+>() {}
        $(check::<$type>();)+
    })*};
}

/// Each field of a struct, with its type.
macro_rules! fields {
    ($($type:ty { $($field:ident: $field_type:ty),* $(,)? })*) => {
        $($(let _: fn($type) -> $field_type = |value| value.$field;)*)*
    };
}

#[expect(dead_code, reason = "that it compiles is the test")]
fn types() {
    implement! {
        Builder => [Debug + Clone + Send + Sync + Unpin];
        Built, Cache, Cancel, Config, Environment, Error, Event, Image, Install, Options, Package, Remote, SmokeOptions,
            Target, CacheUsage, Comparison, Estimate, Finding, Installed, Plan, BuiltImage, Uploaded, SmokeReport,
            Manifest, Arch, CaseReport, SmokeGpu => [Debug + Clone + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe];
        Cancel, Config, Environment, Options, SmokeOptions => [Default];
        CacheUsage, Comparison, Estimate, Finding, Installed, Plan, BuiltImage, Uploaded, SmokeReport, Outcome, UploadOutcome => [Serialize];
        CaseReport, SmokeGpu, Format, CaseStatus, SmokeOutcome => [Serialize + DeserializeOwned];
        Manifest, Library, FileRecord => [Debug + Clone + PartialEq + Serialize + DeserializeOwned];
        Backend, ErrorKind, Format, Outcome, UploadOutcome, CaseStatus, SmokeOutcome => [Debug + Copy + Eq + Send + Sync];
        Arch, Backend => [Ord + Hash + Display + Serialize + DeserializeOwned];
        Arch => [FromStr<Err = Error> + TryFrom<String, Error = Error> + Into<String>];
        Error => [std::error::Error + From<std::io::Error>];
    }
    fields! {
        CacheUsage { toolchains: u64, sources: u64, trees: u64, steps: u64, logs: u64 }
        Comparison { identical: bool, original_sha256: String, rebuilt_sha256: String, differences: Vec<String> }
        Estimate {
            files: usize, cpu_seconds: u64, calibrated: bool, memory_bytes_per_job: u64, disk_bytes: u64,
            library_bytes: u64, package_bytes: u64,
        }
        Finding { name: String, found: bool, detail: String }
        Installed { package: String, sha256: String, prefix: PathBuf, files: usize, unchecked: Vec<String> }
        Plan {
            target: String, package: String, path: PathBuf, backend: Backend, archs: Vec<Arch>, toolkit_version: String,
            magma_version: String, source: String, patches: Vec<String>, routines: Option<Vec<String>>,
            libraries: Vec<String>, container: Option<String>, estimate: Estimate,
        }
        Manifest {
            format: u32, name: String, magma_version: String, backend: Backend, toolkit_version: String,
            archs: Vec<Arch>, build_number: u32, routines: Option<Vec<String>>, integer_bits: u32, openmp: bool,
            blas: String, needs_lapack: bool, tools: BTreeMap<String, String>, inputs: String, libraries: Vec<Library>,
            link_libraries: Vec<String>, runtime_libraries: Vec<String>, requires: BTreeMap<String, String>,
            files: BTreeMap<String, FileRecord>,
        }
        Library { path: String, device_objects: usize }
        FileRecord { size: u64, sha256: String }
        BuiltImage { id: String, tags: Vec<String>, engine: String, homes: Vec<String> }
        Uploaded { package: String, url: String, sha256: String, outcome: UploadOutcome }
        SmokeReport {
            package: PathBuf, outcome: SmokeOutcome, summary: String, hint: Option<String>,
            magma_version: Option<String>, gpu: Option<SmokeGpu>, cases: Vec<CaseReport>,
        }
        SmokeGpu { name: String, arch: String, driver: String }
        CaseReport {
            name: String, routine: String, status: CaseStatus, reason: Option<String>, error: Option<f64>,
            bound: Option<f64>, vendor_error: Option<f64>, gflops: Option<f64>,
        }
    }
    let _ = |event: Event| match event {
        Event::Status(text) | Event::Warning(text) => drop::<String>(text),
        Event::Download { what, bytes, license, .. } => drop::<(String, Option<u64>, String)>((what, bytes, license)),
        Event::Progress { done, total, fraction, remaining, .. } => {
            let _: (usize, usize, f64, Duration) = (done, total, fraction, remaining);
        }
        Event::Step { file, action, started, wall, cpu, .. } => {
            drop::<(String, String, SystemTime, Duration, Duration)>((file, action, started, wall, cpu));
        }
        _ => {}
    };
}

#[test]
fn variants_keep_their_numbers() {
    use {ErrorKind as E, SmokeOutcome as S};
    let in_order = |numbers: &[u8]| assert!(numbers.iter().copied().eq(0..numbers.len() as u8), "{numbers:?}");
    let kinds = [
        E::Usage,
        E::Source,
        E::Patch,
        E::Network,
        E::Toolchain,
        E::Resources,
        E::Compile,
        E::Audit,
        E::Conflict,
        E::Io,
        E::Cancelled,
    ];
    in_order(&kinds.map(|kind| kind as u8));
    let smoke = [
        S::Passed,
        S::WrongResults,
        S::NoGpu,
        S::DriverTooOld,
        S::GpuNotCovered,
        S::GpuError,
        S::Crashed,
        S::TimedOut,
        S::NothingToRun,
    ];
    in_order(&smoke.map(|outcome| outcome as u8));
    in_order(&[Backend::Cuda, Backend::Hip].map(|backend| backend as u8));
    in_order(&[Format::Bz2, Format::Gz, Format::Zst].map(|format| format as u8));
    in_order(&[Outcome::Made, Outcome::UpToDate, Outcome::Downloaded, Outcome::Shard].map(|outcome| outcome as u8));
    in_order(
        &[UploadOutcome::DryRun, UploadOutcome::Uploaded, UploadOutcome::AlreadyThere].map(|outcome| outcome as u8),
    );
    in_order(&[CaseStatus::Passed, CaseStatus::Failed, CaseStatus::Skipped].map(|status| status as u8));
}

#[expect(dead_code, reason = "that it compiles is the test")]
fn functions(path: &Path, text: &str) -> Result<()> {
    let options =
        Options::new().arch(text).toolkit(text).routines(text).routines_from(text).static_library(true).shared(true);
    let options = options.magma_version(text).allow_untested(true).source(text).sha256(text).patch(path).patch(text);
    let options =
        options.cxx_flag(text).device_flag(text).link_flag(text).blas(text).ilp64(true).openmp(true).sparse(true);
    let options = options.build_number(1_u32).name(text).container(text).out(path).out(text).format(text).jobs(1_usize);
    let options: Options = options.offline(true).launcher(text).shard(text);

    let caches: [Cache; 3] = [Cache::from_env()?, Cache::at(text)?, Cache::at(path)?];
    let _: (&Path, CacheUsage) = (caches[0].path(), caches[0].usage());
    let _: [u64; 3] = [caches[0].limit()?, caches[0].prune(0_u64)?, Cache::parse_size(text)?];
    let (cancel, config): (Cancel, Config) = (Cancel::new(), Config::load(Config::FILE_NAME)?);
    cancel.cancel();
    let _: (bool, Vec<&str>) = (cancel.is_cancelled(), config.target_names().collect());
    let remote: Remote =
        Remote::new(text)?.publish(true).force(true).acl(text)?.instance_role(true).lease(Duration::ZERO);

    let _: Builder = Builder::new()?;
    let builder =
        Builder::with_cache(caches[0].clone()).config(config).environment(Environment::current().with(text, text));
    let builder: Builder =
        builder.on_event(|_: &str, _: &Event| {}).cancel_on(&cancel).fail_fast(true).remote(remote.clone());
    let targets: Vec<Target> = [builder.targets(&options)?, builder.named_targets(&options, &[text])?].concat();
    let _: (Vec<Plan>, String) = (builder.plan(&targets)?, builder.github_matrix(&targets)?);
    let (target, _): (&Target, Vec<Result<Built>>) = (&targets[0], builder.build_all(&targets)?);
    let _: (&str, Backend, &[Arch]) = (target.name(), target.backend(), target.archs());
    let _: (&Path, &[PathBuf]) = (target.out(), target.local_inputs());
    let built: Built = builder.build(target)?;
    let _: (&Path, Outcome, Duration) = (built.package(), built.outcome(), built.elapsed());

    let (package, archs): (Package, Vec<Arch>) = (Package::open(path)?, Arch::parse_list(text)?);
    let _: (&Path, &Manifest, String) = (package.path(), package.manifest(), package.sha256()?);
    let _: [Result<(), Error>; 3] = [package.verify(), package.unpack(text), package.manifest().check_covers(&archs)];
    let _: (Backend, bool, &'static str) = (archs[0].backend(), archs[0].runs_on(&archs[0]), Format::Gz.extension());
    let _: (Vec<Finding>, Comparison) = (builder.doctor(Some(text))?, builder.rebuild(&package, &options)?);
    let _: Installed = builder.install(&Install::new(path, text).sha256(text).instance_role(true))?;
    let _: Vec<Uploaded> = builder.upload(std::slice::from_ref(&package), &remote)?;
    let smoke = SmokeOptions::new().toolkit(path).case(text).timeout(Duration::ZERO).worker(path);
    let _: (SmokeReport, Option<ExitCode>) = (builder.smoke(&package, &smoke)?, smoke_worker());
    let image = Image::new(text).package(package).tag(text).tarball(path, text).label(text, text).offline(true);
    let _: BuiltImage = builder.image(&image)?;
    let error: Error = symbol_index(path).map(drop::<String>).unwrap_err();
    let _: (ErrorKind, Option<&str>, Option<&Path>) = (error.kind(), error.hint(), error.log());
    Ok(())
}

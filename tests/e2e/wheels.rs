//! `--format whl`. The walk-through for JAX users runs one.

use std::path::{Path, PathBuf};

use magma_build_tests::s3::S3Server;
use magma_build_tests::{CPU, Platform, Sandbox, tools, without_gpu};

use crate::sys::prints;

/// It calls the toolkit and LAPACK.
const CUDA: &str = "--toolkit 13.0 --arch sm_90 --routines dlacpy,dgeqrf --format whl";

fn metadata(sandbox: &Sandbox, wheel: &Path) -> String {
    sandbox.command("unzip").arg("-p").arg(wheel).arg("*/METADATA").ok().stdout
}

/// Installs the wheel, runs `then`, and gives the libraries that a Python has mapped once it has loaded MAGMA.
fn loaded(sandbox: &Sandbox, wheel: &Path, pip_flags: &str, then: &str) -> String {
    let load = "import ctypes, magma_lib; ctypes.CDLL(magma_lib.library_path()); print(open('/proc/self/maps').read())";
    let script =
        format!(r#"python3 -m venv venv; venv/bin/pip install -q {pip_flags} "$0"; {then}; venv/bin/python -c "$1""#);
    sandbox.shell(&script).arg(wheel).arg(load).env("LD_LIBRARY_PATH", "").ok().stdout
}

fn assert_from_wheels(maps: &str) {
    for file in ["nvidia/cu13/lib/libcublas.so.13", "nvidia/cu13/lib/libcudart.so.13", "lib/libscipy_openblas.so"] {
        assert!(maps.contains(file), "{file}: {maps}");
    }
    assert!(!maps.contains("libopenblas"), "{maps}");
}

#[test]
fn a_cuda_wheel_finds_other_wheels_and_has_the_tag_that_auditwheel_gives() {
    let sandbox = Sandbox::shared();
    let wheel = sandbox.build(CUDA);
    let text = metadata(&sandbox, &wheel);
    for wanted in ["nvidia-cuda-runtime>=13.0,<14", "nvidia-cublas>=13,<14", "scipy-openblas32>="] {
        assert!(text.contains(&format!("Requires-Dist: {wanted}")), "{text}");
    }
    // NVIDIA's wheels are those that the build installed, which spares downloading them again.
    let link = format!(
        "venv/bin/pip install -q scipy-openblas32; ln -s {} venv/lib/*/site-packages",
        tools::cuda_13().parent().unwrap().display()
    );
    assert_from_wheels(&loaded(&sandbox, &wheel, "--no-deps", &link));

    let opinion = sandbox.command(tools::installed("python/bin/auditwheel")).arg("show").arg(&wheel).ok().stdout;
    let tag = wheel.file_stem().unwrap().to_str().unwrap().rsplit('-').next().unwrap();
    assert!(tag.starts_with("manylinux_2_") && opinion.contains(&format!("\"{tag}\"")), "{tag}: {opinion}");

    assert_eq!(sandbox.magma_build(&format!("build --json {CUDA}")).ok().json()[0]["outcome"], "up-to-date");
    assert_eq!(sandbox.sha256(sandbox.build(&format!("{CUDA} --out again -j1"))), sandbox.sha256(&wheel));
    without_gpu(sandbox.magma_build("smoke").arg(&wheel)).fails(77, &["links and loads"]);
    sandbox.magma_build("install --prefix magma").arg(&wheel).fails(2, &["is a wheel", "with pip"]);
    sandbox.magma_build("image --base a --tag b").arg(&wheel).fails(2, &["is a wheel"]);

    let s3 = S3Server::start();
    s3.environment(sandbox.magma_build(&format!("build {CUDA} --remote s3://magma --publish"))).ok();
    assert!(s3.keys().iter().any(|key| wheel.ends_with(key)), "{:?}", s3.keys());
}

#[test]
#[ignore = "long: downloads NVIDIA's wheels again, and rebuilds with no cache"]
fn pip_brings_all_that_a_cuda_wheel_loads_and_it_rebuilds_the_same() {
    let sandbox = Sandbox::shared();
    let wheel = sandbox.build(CUDA);
    assert_from_wheels(&loaded(&sandbox, &wheel, "", "true"));
    prints(&sandbox.magma_build("rebuild").arg(&wheel).ok(), &["identical"]);
}

#[test]
#[ignore = "long: compiles the emulator again, for 64-bit integers"]
fn a_wheel_with_64_bit_integers_gives_right_answers() {
    let sandbox = Sandbox::shared();
    let wheel = sandbox.build(&format!("{CPU} --routines dgemm,dgetrf_gpu --ilp64 --format whl"));
    prints(&sandbox.magma_build("smoke").arg(&wheel).ok(), &["dgetrf"]);
    assert!(loaded(&sandbox, &wheel, "", "true").contains("scipy_openblas64/lib/libscipy_openblas64_.so"));
}

#[test]
fn a_wheel_that_was_changed_fails_the_audit() {
    let sandbox = Sandbox::shared();
    let wheel = sandbox.build(CUDA);
    let altered = |script: &str| -> PathBuf {
        // RECORD is written again, as whoever changes a wheel would do.
        let pack = "import base64, glob, hashlib, os, zipfile
files, [record] = [f for f in glob.glob('**', recursive=True) if os.path.isfile(f)], glob.glob('*/RECORD')
digest = lambda f: base64.urlsafe_b64encode(hashlib.sha256(open(f, 'rb').read()).digest()).decode().rstrip('=')
lines = [f'{f},,' if f == record else f'{f},sha256={digest(f)},{os.path.getsize(f)}' for f in files]
if not os.path.exists('../keep-record'): open(record, 'w').write('\\n'.join(lines))
with zipfile.ZipFile('../altered.whl', 'w') as z: [z.write(f) for f in files]";
        let script = format!(r#"rm -rf altered; unzip -q "$0" -d altered; cd altered; {script}; python3 -c "$1""#);
        sandbox.shell(&script).arg(&wheel).arg(pack).ok();
        sandbox.path("altered.whl")
    };
    sandbox.magma_build("verify").arg(altered("true")).ok();
    for (script, complaint) in [
        ("echo 'import os' >>magma_lib/__init__.py", "__init__.py has the added line `import os`"),
        ("echo 'Requires-Dist: other' >>$(echo */METADATA)", "METADATA has the added line `Requires-Dist: other`"),
        ("sed -i /cublas/d */METADATA", "METADATA lacks the line `Requires-Dist: nvidia-cublas"),
        ("echo >>magma_lib/__main__.py", "__main__.py was changed"),
        (
            r#"sed -i 's/"libc.so.6"/"a\\nRequires-Dist: other"/' magma_lib/info/manifest.json"#,
            "for the wheel's Requires-External",
        ),
        ("echo 'import os' >start.pth", "start.pth is not in the manifest"),
        ("rm magma_lib/py.typed", "py.typed is missing"),
        ("sed -i 's/manylinux_2_[0-9]*/manylinux_2_5/' */WHEEL", "its library needs `Tag: py3-none-manylinux_2_"),
        ("echo >>magma_lib/lib/libmagma.so", "libmagma.so does not have the size and SHA-256"),
        (
            "echo >>magma_lib/info/manifest.json; touch ../keep-record",
            "manifest.json does not match its entry in RECORD",
        ),
    ] {
        sandbox.magma_build("verify").arg(altered(script)).fails(1, &[complaint]);
    }
    let changed = altered("echo 'import os' >>magma_lib/__init__.py");
    sandbox.magma_build("diff").arg(&wheel).arg(changed).fails(2, &["__init__.py has the added line"]);
    let twice = "import shutil, sys, zipfile
with zipfile.ZipFile(shutil.copy(sys.argv[1], 'twice.whl'), 'a') as z: z.writestr('magma_lib/py.typed', '')";
    sandbox.command("python3").arg("-c").arg(twice).arg(&wheel).ok();
    sandbox.magma_build("verify twice.whl").fails(1, &["duplicate"]);
    sandbox.shell(r#"head -c 5000 "$0" >cut.whl"#).arg(&wheel).ok();
    sandbox.magma_build("verify cut.whl").fails(1, &["damaged", "get the file again"]);
}

/// The fixture was built by release 0.1.1. MAGMA's headers and the patches were taken out of it and its manifest.
#[test]
fn a_wheel_of_the_last_release_passes_the_audit_and_diff_compares_its_own_files() {
    let sandbox = Sandbox::shared();
    let released = tools::repository().join("tests/fixtures/released-0.1.1.whl");
    assert!(metadata(&sandbox, &released).contains("Name: magma-cuda130-dgeqrf-dlacpy\nVersion: 2.9.0\n"));
    sandbox.magma_build("verify").arg(&released).ok();
    let run = sandbox.magma_build("diff").arg(released).arg(sandbox.build(CUDA)).fails(1, &[]);
    prints(&run, &["file .dist-info/METADATA differs", "file .dist-info/WHEEL differs"]);
    assert!(!run.stdout.contains("__init__.py"), "{}", run.stdout);
}

#[test]
fn pip_replaces_one_wheel_by_the_next_even_under_the_same_name_and_build_number() {
    let sandbox = Sandbox::shared();
    let tiny = format!("{} --format whl", Platform::Cuda.tiny());
    let pip = |words: &str| {
        let python = sandbox.command(tools::installed("python/bin/python"));
        python.words("-m pip --disable-pip-version-check --python venv/bin/python").words(words)
    };
    let in_venv = |pattern: &str| sandbox.shell(&format!("find venv -name '{pattern}'")).ok().stdout;
    let install = |wheel: &Path| {
        pip("install --no-deps --no-index").arg(wheel).ok();
        assert_eq!(in_venv("*.dist-info").lines().count(), 1);
        let manifest: magma_build::Manifest =
            serde_json::from_str(&sandbox.read(in_venv("manifest.json").trim())).unwrap();
        assert_eq!(manifest, sandbox.manifest(wheel));
    };
    sandbox.shell("python3 -m venv --without-pip venv").ok();
    let (other_routines, first) = (sandbox.build(CUDA), sandbox.build(&tiny));
    install(&other_routines);
    install(&first);
    let rebuilt = sandbox.magma_build(&format!("build {tiny} --link-flag=-Wl,-O1")).ok().stdout;
    install(&sandbox.path(rebuilt.trim()));
    pip("uninstall --yes magma-lib").ok();
    assert_eq!(in_venv("magma*"), "");

    // The folder keeps only the last build under each name, with its checksum and its provenance.
    assert!(other_routines.exists() && !first.exists());
    assert_eq!(std::fs::read_dir(sandbox.path("dist/linux-64")).unwrap().count(), 6);
}

#[test]
fn a_static_wheel_is_refused_and_one_for_rocm_says_what_the_machine_must_have() {
    let sandbox = Sandbox::shared();
    for kinds in ["--static", "--static --shared"] {
        sandbox.magma_build(&format!("plan {CUDA} {kinds}")).fails(2, &["cannot hold the static", "--shared alone"]);
    }
    let run = sandbox.magma_build(&format!("build {} --format whl", Platform::Rocm.tiny())).ok();
    assert!(run.stderr.contains("no wheel provides libamdhip64.so.6"), "{}", run.stderr);
    assert!(run.stdout.contains("/magma_lib-2.9.0+rocm64.dlacpy.1.h"), "{}", run.stdout);
    assert!(run.stdout.ends_with("-py3-none-linux_x86_64.whl\n"), "{}", run.stdout);
    assert!(metadata(&sandbox, Path::new(run.stdout.trim())).contains("Requires-External: libamdhip64.so.6\n"));
}

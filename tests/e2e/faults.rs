//! Faults, against the real program: work is not lost, and no wrong package gets out.

use std::os::unix::fs::MetadataExt;

use magma_build_tests::server::{Answer, serve};
use magma_build_tests::{Platform, Sandbox, tools};

pub fn reference() -> String {
    let sandbox = Sandbox::shared();
    sandbox.sha256(sandbox.build(&Platform::Cuda.tiny()))
}

#[test]
fn damaged_cache_entries_are_noticed_and_made_again() {
    let sandbox = Sandbox::cold();
    std::fs::remove_file(sandbox.cache.join("sources")).unwrap();
    let url = serve(|_| Answer::File(std::fs::read(tools::source_archive()).unwrap()));
    let build = format!("build {} --source {url}/m.tar.xz --sha256 {}", Platform::Cuda.tiny(), tools::SOURCE_SHA256);
    let package = sandbox.magma_build(&build).ok().stdout.trim().to_owned();
    let damage =
        "for file in cache/steps/v2/*/* cache/sources/* cache/trees-v2/*/magma/control/xerbla.cpp dist/*/*.bz2; do
        printf damage | dd of=$file bs=1 seek=40 conv=notrunc status=none; done";
    sandbox.shell(damage).ok();
    sandbox.magma_build(&build).ok().says(&["source archive is damaged", "source tree was changed"]);
    assert_eq!(sandbox.sha256(&package), reference());
    // This time the records are whole, and lead to damaged outputs.
    let damage = r#"for file in cache/steps/v2/*/*; do
        if zstd -dc $file 2>/dev/null | grep -a ELF >/dev/null; then printf damage | dd of=$file bs=1 seek=40 conv=notrunc status=none; fi
        done; rm -r dist"#;
    sandbox.shell(damage).ok();
    sandbox.magma_build(&build).ok().says(&["dlacpy.o is damaged"]);
    assert_eq!(sandbox.sha256(package), reference());
}

#[test]
fn a_compiler_killed_for_memory_is_tried_again_with_fewer_jobs() {
    let sandbox = Sandbox::shared();
    let build = |name: &str, condition: &str| {
        let launcher = sandbox
            .script(name, &format!(r#"case "$*" in *magma_timer*) {condition} && kill -KILL $$;; esac; exec "$@""#));
        sandbox
            .magma_build(&format!("build {} --routines magma_wtime --jobs 2 --launcher", Platform::Cuda.flags()))
            .arg(launcher)
    };
    build("once", &format!("mkdir {} 2>/dev/null", sandbox.path("killed").display()))
        .ok()
        .says(&["was killed", "1 at a time"]);
    build("always", "true").words("--out other").fails(1, &["control/magma_timer.cpp", "for memory"]);
}

/// The program, with its own view of the file system as `mounts` changes it.
fn confined(sandbox: &Sandbox, mounts: &str) -> magma_build_tests::Cmd {
    let command = sandbox.command("bwrap").words("--dev-bind / /").words(mounts);
    command.arg(tools::magma_build()).arg("build").words(&Platform::Cuda.tiny())
}

#[test]
fn too_little_disk_or_a_read_only_cache_is_said_up_front() {
    let sandbox = Sandbox::cold();
    let cache = sandbox.cache.display();
    let links = ["toolchains", "sources"]
        .map(|area| format!("--symlink {} {cache}/{area}", tools::installed("cache").join(area).display()));
    let run = confined(&sandbox, &format!("--size 30000000 --tmpfs {cache} {}", links.join(" ")))
        .fails(1, &["needs about", "cache prune"]);
    assert!(!run.stderr.contains("compiling"));
    confined(&sandbox, &format!("--ro-bind {cache} {cache}")).fails(1, &["Read-only file system", "MAGMA_BUILD_CACHE"]);
}

/// A file takes all the room once so many steps are in the cache, and later goes again.
#[test]
fn a_disk_that_fills_meanwhile_is_named_and_nothing_is_lost() {
    let sandbox = Sandbox::empty();
    let script = r#"mkdir -p cache; ln -s "$downloads"/{toolchains,sources} cache
        "$@" 2>"$errors" & build=$!
        until [ "$(find cache/steps -type f 2>/dev/null | wc -l)" -ge "$steps" ] && [ -d cache/logs-v2 ]; do sleep 0.02; done
        while kill -0 $build 2>/dev/null; do cat /dev/zero >>filler 2>/dev/null || sleep 0.02; done
        wait $build && exit 9; [ ! -e dist/linux-64/*.bz2 ] || exit 8
        rm filler; sha256sum <"$("$@")""#;
    std::fs::create_dir(sandbox.path("disk")).unwrap();
    for steps in ["0", "4"] {
        let disk = sandbox.path("disk");
        let shell = sandbox.command("bwrap").words("--dev-bind / / --size 400000000 --tmpfs").arg(&disk).arg("--chdir");
        let shell = shell.arg(&disk).words("bash -uc").arg(script).arg("bash").arg(tools::magma_build()).arg("build");
        let shell =
            shell.words(&Platform::Cuda.tiny()).env("MAGMA_BUILD_CACHE", disk.join("cache")).env("steps", steps);
        let run = shell.env("downloads", tools::installed("cache")).env("errors", sandbox.path("errors")).ok();
        assert!(sandbox.read("errors").contains("hint: free some space"), "{steps}: {}", sandbox.read("errors"));
        assert_eq!(run.stdout[..64], reference(), "{steps}");
    }
}

#[test]
fn machine_code_that_ptxas_cut_short_is_never_kept() {
    let sandbox = Sandbox::shared();
    let cut = r#"case $1 in */ptxas) for last; do :; done; [ ! -e "$0.full" ] || truncate -s -100 "$last";; esac"#;
    let launcher = sandbox.script("launcher", &format!("\"$@\" || exit; {cut}"));
    let build = || sandbox.magma_build("build --launcher").arg(&launcher).words(&Platform::Cuda.tiny());
    let full = sandbox.write("launcher.full", "");
    build().fails(1, &["could not write all of obj/magmablas/dlacpy.sm_90.cubin", "free some space"]);
    std::fs::remove_file(full).unwrap();
    assert_eq!(sandbox.sha256(build().ok().stdout.trim()), reference());
}

#[test]
fn a_user_who_is_not_root_and_has_a_tiny_tmpdir_gets_the_same_bytes() {
    const NOBODY: u32 = 65534;
    let sandbox = Sandbox::empty();
    sandbox.command("cp").arg(tools::magma_build()).arg("magma-build").ok();
    sandbox.shell("mkdir -p tiny cache/{toolchains,sources}; chmod -R a+rwX .").ok();
    // Root's downloads lie where no one else may look, and are mounted as a shared machine would.
    let mut command = sandbox.command("bwrap").words("--dev-bind / / --perms 1777 --size 4096 --tmpfs");
    command = command.arg(sandbox.path("tiny")).env("TMPDIR", sandbox.path("tiny"));
    for area in ["toolchains", "sources"] {
        command = command.arg("--ro-bind").arg(tools::installed("cache").join(area)).arg(sandbox.cache.join(area));
    }
    if sandbox.command("id").arg("-u").ok().stdout == "0\n" {
        command = command.words(&format!("--cap-add ALL setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups"));
    }
    let package =
        command.words("./magma-build build").words(&Platform::Cuda.tiny()).env("HOME", "/nowhere").ok().stdout;
    assert_ne!(sandbox.path(package.trim()).metadata().unwrap().uid(), 0);
    assert_eq!(sandbox.sha256(package.trim()), reference());
}

#[test]
fn jobs_are_capped_by_memory() {
    let sandbox = Sandbox::shared();
    let meminfo = sandbox.write("meminfo", "MemTotal: 9000000 kB\nMemAvailable: 4000000 kB\n");
    let build = confined(&sandbox, &format!("--ro-bind {} /proc/meminfo", meminfo.display()));
    build.words("--jobs 64").ok().says(&["running 3 jobs, not 64"]);
}

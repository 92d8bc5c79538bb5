//! `install`: checked first, and then all or nothing.

use std::path::Path;

use magma_build_tests::s3::S3Server;
use magma_build_tests::server::{self, Answer};
use magma_build_tests::{Cmd, Platform, Run, Sandbox, tools};

use crate::audit::altered;
use crate::upload::{NAME, without_keys};

/// What a reader of the folder gets: the hash of each file that opens, the installer's own aside. `magma.pc` is
/// hashed as it was packed, without the toolkit that `install` writes into it.
pub fn contents(sandbox: &Sandbox, folder: &str) -> String {
    let script = r#"[ -d "$0" ] || exit 0; cd "$0"
        find . -name .magma-build-install -prune -o -xtype f ! -name magma.pc -print0 | sort -z | xargs -0r sha256sum
        [ -f lib/pkgconfig/magma.pc ] || exit 0
        sed -e '/^# as installed: /d' -e '/^# as packed: /{N;s/^# as packed: //;s/\n.*//;s/(colon)/:/g}' lib/pkgconfig/magma.pc | sha256sum"#;
    sandbox.shell(script).arg(folder).ok().stdout
}

/// Every name in the folder, with its kind and a link's target.
pub fn names(sandbox: &Sandbox, folder: &str) -> String {
    sandbox.shell(r#"cd "$0"; find . -printf '%p %y %l\n' | sort"#).arg(folder).ok().stdout
}

pub fn install(sandbox: &Sandbox, package: impl AsRef<Path>, prefix: &str) -> Cmd {
    sandbox.magma_build("install").arg(package.as_ref()).arg("--prefix").arg(prefix)
}

#[test]
fn a_package_is_installed_beside_other_files_and_replaces_an_earlier_one() {
    let sandbox = Sandbox::shared();
    let earlier = sandbox.build(&format!("{} --shared --out shared", Platform::Cuda.tiny()));
    let package = sandbox.build(&Platform::Cuda.tiny());
    let unpacked = |package, name| (sandbox.unpack(package, name), contents(&sandbox, name)).1;

    let odd = "new/é 'a' $b";
    let result = install(&sandbox, &earlier, odd).arg("--json").env("PATH", "").ok().json();
    assert_eq!(contents(&sandbox, odd), unpacked(&earlier, "earlier"));
    assert_eq!((&result["sha256"], &result["unchecked"]), (&sandbox.sha256(&earlier).into(), &serde_json::json!([])));

    for folder in [odd, "expected"] {
        sandbox.write(&format!("{folder}/lib/libother.so"), "mine");
        sandbox.write(&format!("{folder}/bin/tool"), "mine too");
    }
    let together: Vec<_> = (0..3).map(|_| install(&sandbox, &package, odd).spawn()).collect();
    together.into_iter().map(Run::of).for_each(|run| assert_eq!(run.code, Some(0), "{}", run.stderr));
    assert_eq!(contents(&sandbox, odd), unpacked(&package, "expected"));
    assert_eq!(names(&sandbox, odd), names(&sandbox, "expected"));
}

#[test]
fn a_refused_package_changes_nothing() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&Platform::Cuda.tiny());
    sandbox.write("prefix/include/magma_v2.h", "mine");
    let refused = |package: &Path, flags: &str, words: &[&str]| {
        let before = (names(&sandbox, "prefix"), contents(&sandbox, "prefix"));
        install(&sandbox, package, "prefix").words(flags).fails(1, words);
        assert_eq!((names(&sandbox, "prefix"), contents(&sandbox, "prefix")), before);
    };
    refused(Path::new("missing.tar.bz2"), "", &["there is no file missing.tar.bz2"]);
    refused(&package, &format!("--sha256 {}", "0".repeat(64)), &[&sandbox.sha256(&package)]);
    refused(&altered(&sandbox, &package, "echo >> lib/libmagma.a", false), "", &["the audit failed"]);
    refused(&altered(&sandbox, &package, "rm info/manifest.json", false), "", &["its manifest is gone"]);
    refused(&sandbox.write("cut.tar.bz2", &std::fs::read(&package).unwrap()[..50_000]), "", &["cut.tar.bz2"]);
    install(&sandbox, "cut.tar.bz2", "never/made").fails(1, &[]);
    assert!(!sandbox.path("never").exists() && !sandbox.path(".magma-build-install").exists());

    sandbox.shell("mkdir outside; ln -s ../outside prefix/lib").ok();
    refused(&package, "", &["prefix/lib is a link that leads outside the prefix"]);
    sandbox.shell("rm prefix/lib; mkdir -p prefix/lib/libmagma.a").ok();
    refused(&package, "", &["libmagma.a is a folder"]);
    sandbox.shell("rm -r prefix/lib; touch prefix/lib").ok();
    refused(&package, "", &["prefix/lib is not a folder"]);

    sandbox.shell("rm prefix/lib; mkdir -p bad/{lib,include}; touch bad/{x,lib/libmagma.a,include/magma.h}").ok();
    for (script, words) in [
        ("tar -P --transform 's,^x$,../../../outside/x,' -cf ../bad.tar *", "lies outside"),
        (r#"tar -P --transform "s,^x\$,${PWD%/*}/outside/x," -cf ../bad.tar *"#, "lies outside"),
        ("ln -s ../../../../outside lib/out; tar -cf ../bad.tar *; rm lib/out", "leads outside"),
        ("ln -s lib up; tar --transform 's,^x$,up/x,' -cf ../bad.tar *; rm up", "both a link and"),
        ("tar -cf ../bad.tar x", "it has no manifest, nor lib/libmagma"),
    ] {
        sandbox.shell(&format!("cd bad; {script}")).ok();
        refused(Path::new("bad.tar"), "", &[words]);
    }
    assert_eq!(names(&sandbox, "outside"), ". d \n");

    // A link that stays inside is an ordinary part of a prefix.
    sandbox.shell("mkdir prefix/lib64; ln -s lib64 prefix/lib").ok();
    sandbox.shell("rm prefix/include/magma_v2.h").ok();
    install(&sandbox, &package, "prefix").ok();
    install(&sandbox, &package, "prefix").ok();
    assert!(sandbox.path("prefix/lib64/libmagma.a").is_file());
}

#[test]
fn sigkill_at_any_moment_leaves_the_old_files_or_the_new() {
    let sandbox = Sandbox::shared();
    let build = |flags: &str| sandbox.build(&format!("{} --format zst {flags}", Platform::Cuda.tiny()));
    let (earlier, package) = (build("--shared --out shared"), build(""));
    sandbox
        .command("gcc")
        .words("-shared -fPIC -o kill-at.so")
        .arg(tools::repository().join("tests/fixtures/kill-at.c"))
        .ok();
    sandbox.write("before/lib/libother.so", "mine");
    install(&sandbox, &earlier, "before").ok();
    sandbox.shell("ln -s libother.so before/lib/libmagma.a; cp -a before after").ok();
    // The link is in the way of the new library.
    let force = |prefix| install(&sandbox, &package, prefix).arg("--force");
    force("after").ok();
    sandbox.write("not-a-package", "text");
    sandbox.unpack(&package, "alone");

    for (start, end, stride) in [("before", "after", 17), ("nothing", "alone", 13)] {
        let states = [start, end].map(|folder| contents(&sandbox, folder));
        let mut seen = [0, 0];
        for moment in (1..).step_by(stride) {
            sandbox.shell(r#"rm -rf prefix; [ ! -d "$0" ] || cp -a "$0" prefix"#).arg(start).ok();
            let doomed = force("prefix").env("LD_PRELOAD", sandbox.path("kill-at.so"));
            let run = doomed.env("KILL_AT", moment.to_string()).run();
            let state = states.iter().position(|state| *state == contents(&sandbox, "prefix"));
            let state = state.unwrap_or_else(|| panic!("a mixture after a kill at {moment}"));
            if run.code.is_some() {
                assert_eq!((run.code, state), (Some(0), 1), "{}", run.stderr);
                break;
            }
            seen[state] += 1;
            if start == "before" {
                // The next install clears up first, even one that then fails.
                install(&sandbox, "not-a-package", "prefix").fails(1, &["not a tar archive"]);
                assert_eq!(names(&sandbox, "prefix"), names(&sandbox, [start, end][state]), "after a kill at {moment}");
            }
            force("prefix").ok();
            assert_eq!(contents(&sandbox, "prefix"), states[1]);
            assert!(!sandbox.path(".magma-build-install").exists());
        }
        assert!(seen[0] > 0 && (seen[1] > 0 || start == "nothing"), "{seen:?}");
    }
}

#[test]
fn a_tarball_in_pytorchs_layout_is_installed_with_a_warning() {
    let sandbox = Sandbox::shared();
    sandbox.unpack(&sandbox.build(&format!("{} --shared --out shared", Platform::Cuda.tiny())), "theirs");
    sandbox
        .shell(
            "cd theirs; rm -r lib/cmake info/manifest.json info/recipe/*; echo make > info/recipe/build.sh
            mv lib/libmagma.so{,.2}; ln -s libmagma.so.2 lib/libmagma.so; ln include/magma.h include/same.h
            tar cjf ../magma-cuda126-2.6.1-1.tar.bz2 include lib info",
        )
        .ok();
    let bytes = std::fs::read(sandbox.path("magma-cuda126-2.6.1-1.tar.bz2")).unwrap();
    let url =
        server::serve(move |path| if path.ends_with(".bz2") { Answer::File(bytes.clone()) } else { Answer::NotFound });
    let file = "magma-cuda126-2.6.1-1.tar.bz2";
    let from_url = install(&sandbox, format!("{url}/{file}"), "prefix").arg("--sha256").arg(sandbox.sha256(file));
    for (command, lacks_checksum) in [(install(&sandbox, file, "prefix"), true), (from_url, false)] {
        let run = command.ok().says(&["architectures", "no manifest"]);
        assert_eq!(run.stderr.contains("could not check the checksum"), lacks_checksum);
        assert_eq!(contents(&sandbox, "prefix"), contents(&sandbox, "theirs"));
        assert_eq!(names(&sandbox, "prefix"), names(&sandbox, "theirs"));
    }
    // With no manifest, nothing says that its files may be replaced or removed.
    let ours = || install(&sandbox, sandbox.build(&Platform::Cuda.tiny()), "prefix");
    ours().fails(1, &["lib/libmagma.so is another MAGMA's", "--force"]);
    ours().arg("--force").ok();
    assert!(!sandbox.path("prefix/lib/libmagma.so").exists() && sandbox.path("prefix/lib/libmagma.so.2").exists());
}

#[test]
fn checksum_files_are_read_as_people_write_them() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&Platform::Cuda.tiny());
    let (bytes, right) = (std::fs::read(&package).unwrap(), sandbox.sha256(&package));
    for (sha256, code) in [(right.clone(), 0), (right.chars().rev().collect(), 1)] {
        for text in [
            format!("\u{feff}{sha256} *{NAME}\r\n").into_bytes(),
            sha256.to_uppercase().into_bytes(),
            format!("{0}  other-{NAME}\n\n{sha256}  linux-64/{NAME}\n{0}  {NAME}.sig\n", "0".repeat(64)).into_bytes(),
            format!("SHA256 ({NAME}) = {sha256}\n").into_bytes(),
            format!("\u{feff}{sha256}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ] {
            sandbox.write(&format!("dist/linux-64/{NAME}.sha256"), &text);
            let bytes = bytes.clone();
            let url =
                server::serve(move |path| Answer::File(if path.contains(".sha256") { &text } else { &bytes }.clone()));
            for source in [package.display().to_string(), format!("{url}/{NAME}?token=1")] {
                let run = install(&sandbox, source, "prefix").run();
                assert_eq!(
                    (run.code, run.stderr.contains("has the SHA-256")),
                    (Some(code), code == 1),
                    "{}",
                    run.stderr
                );
            }
        }
    }
}

#[test]
fn a_package_comes_from_s3_or_https_and_a_missing_one_is_a_failure() {
    let (sandbox, s3) = (Sandbox::shared(), S3Server::start_with_tls());
    let package = sandbox.build(&Platform::Cuda.tiny());
    sandbox.unpack(&package, "expected");
    s3.environment(sandbox.magma_build("upload --to s3://magma/a --publish").arg(&package)).ok();
    let (in_bucket, on_web) = (format!("s3://magma/a/{NAME}"), format!("{}/magma/a/{NAME}", s3.endpoint));
    let fetch = |url: &str, prefix| s3.environment(install(&sandbox, url, prefix));

    fetch(&in_bucket, "private").ok();
    without_keys(fetch(&in_bucket, "none")).fails(1, &[&in_bucket, "403", "AWS_ACCESS_KEY_ID"]);
    s3.make_public();
    without_keys(fetch(&in_bucket, "public")).ok();
    without_keys(fetch(&on_web, "web")).ok();
    for prefix in ["private", "public", "web"] {
        assert_eq!(contents(&sandbox, prefix), contents(&sandbox, "expected"));
    }
    install(&sandbox, &on_web, "none").env("AWS_MAX_ATTEMPTS", "1").fails(1, &["certificate"]);
    for missing in [in_bucket, on_web].map(|url| url.replace("-1.tar", "-2.tar")) {
        fetch(&missing, "none").fails(1, &[&missing]);
    }

    let bytes = std::fs::read(&package).unwrap();
    let url = server::serve(move |path| match path.split('?').next().unwrap() {
        "/cut" => Answer::CutShort(bytes.clone()),
        "/stalled" => Answer::Stalled(bytes.clone()),
        "/lone" => Answer::File(bytes.clone()),
        _ => Answer::NotFound,
    });
    let fetch = |name: &str, prefix| {
        let url = format!("{}/{name}?token=hush", url.replace("://", "://me:hush@"));
        install(&sandbox, url, prefix).env("AWS_MAX_ATTEMPTS", "2")
    };
    let runs = [
        fetch("cut", "none").fails(1, &["cut short", "trying again"]),
        fetch("stalled", "none").env("MAGMA_BUILD_HTTP_TIMEOUT", "1").fails(1, &["timeout"]),
        fetch("lone", "none").fails(1, &["no .sha256 file", "--sha256"]),
        fetch("lone", "lone").words("--json --sha256").arg(sandbox.sha256(&package)).ok(),
    ];
    assert!(!format!("{runs:?}").contains("hush"), "{runs:?}");
    assert!(!sandbox.path("none").exists());
}

#[test]
fn an_install_does_not_wait_for_one_into_a_sibling_prefix() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&Platform::Cuda.tiny());
    let (bytes, sha256) = (std::fs::read(&package).unwrap(), sandbox.sha256(&package));
    let ((asked, is_asked), (release, is_released)) = (std::sync::mpsc::channel(), std::sync::mpsc::channel());
    let url = server::serve(move |_| {
        asked.send(()).unwrap();
        is_released.recv().unwrap();
        Answer::File(bytes.clone())
    });
    let slow = install(&sandbox, format!("{url}/{NAME}"), "first").arg("--sha256").arg(sha256).spawn();
    is_asked.recv().unwrap();
    // The second of these takes the slow one's own prefix from under it.
    for prefix in ["second", "first"] {
        let program = magma_build_tests::tools::magma_build();
        sandbox.command("timeout").arg("50").arg(program).words("install --prefix").arg(prefix).arg(&package).ok();
    }
    release.send(()).unwrap();
    assert_eq!(magma_build_tests::Run::of(slow).code, Some(0));
    assert_eq!(contents(&sandbox, "first"), contents(&sandbox, "second"));
    assert_eq!(sandbox.shell("find . -name '.magma-build-install*'").ok().stdout, "");
}

//! `upload`, against a real S3 server.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex};

use magma_build_tests::s3::{Fault, KEY, S3Server, SECRET};
use magma_build_tests::server::{self, Answer};
use magma_build_tests::{Cmd, Platform, Run, Sandbox, TINY};

use crate::audit::altered;

pub const NAME: &str = "magma-cuda130-dlacpy-2.9.0-1.tar.bz2";

fn upload(sandbox: &Sandbox, s3: &S3Server, package: &Path, flags: &str) -> Cmd {
    s3.environment(sandbox.magma_build("upload").arg(package).words(flags))
}

pub fn without_keys(command: Cmd) -> Cmd {
    command.env("AWS_ACCESS_KEY_ID", "").env("AWS_SECRET_ACCESS_KEY", "")
}

/// The same name and other bytes: only the architecture differs.
fn two_packages(sandbox: &Sandbox) -> [PathBuf; 2] {
    ["sm_90", "sm_80"].map(|arch| sandbox.build(&format!("--toolkit 13.0 --arch {arch} {TINY} --out {arch}")))
}

#[test]
fn nothing_is_sent_in_a_dry_run_nor_of_a_bad_package() {
    let (sandbox, s3) = (Sandbox::shared(), S3Server::start());
    let (package, relay) = (sandbox.build(&Platform::Cuda.tiny()), s3.relay(|_| Fault::None));
    let upload = |flags: &str| upload(&sandbox, &s3, &package, flags).env("AWS_ENDPOINT_URL", &relay.endpoint);

    let dry = without_keys(upload("--to s3://magma/a/")).ok().says(&["dry run", "--publish"]);
    assert_eq!(dry.stdout, format!("would upload s3://magma/a/{NAME}\n"));
    assert_eq!(upload("--to s3://magma --json").env("DRY_RUN", "enabled").ok().json()[0]["outcome"], "dry-run");
    without_keys(upload("--to s3://magma --publish")).fails(2, &["needs credentials", "AWS_ACCESS_KEY_ID"]);
    upload("--to magma/a").fails(2, &["s3://BUCKET/PREFIX"]);
    upload("--to s3://magma --acl public").fails(2, &["unknown ACL"]);
    let bad = altered(&sandbox, &package, "echo >> include/magma_v2.h", false);
    upload("--to s3://magma --publish").arg(&bad).fails(1, &["the audit failed"]);
    upload("--to s3://magma").arg(&bad).fails(1, &["the audit failed"]);
    assert_eq!(relay.seen(""), [""; 0]);

    upload("--to 's3://magma/é $x' --acl public-read").env("DRY_RUN", "disabled").ok();
    assert_eq!(s3.keys(), ["", ".claim", ".sha256"].map(|end| format!("é $x/{NAME}{end}")));
    let writes = relay.seen("put ");
    for (write, (end, is_public)) in writes.iter().zip([(".claim?", false), (".bz2?", true), (".sha256?", true)]) {
        assert!(write.contains(end) && write.contains("x-amz-acl: public-read") == is_public, "{writes:#?}");
    }
    assert_eq!(writes.len(), 3);
    upload("--to s3://no-such-bucket --publish").fails(1, &["NoSuchBucket", "check the bucket's name"]);
}

#[test]
fn a_published_name_keeps_its_bytes_unless_forced() {
    let (sandbox, s3) = (Sandbox::shared(), S3Server::start());
    let [first, second] = two_packages(&sandbox);
    let publish = |package, flags: &str| upload(&sandbox, &s3, package, "--publish --json").words(flags);
    let holds = |key: &str, package: &Path| {
        assert!(s3.get(key) == std::fs::read(package).unwrap());
        assert_eq!(s3.get(&format!("{key}.sha256")), format!("{}  {NAME}\n", sandbox.sha256(package)).as_bytes());
    };
    assert_eq!(publish(&first, "--to s3://magma").ok().json()[0]["outcome"], "uploaded");
    assert_eq!(publish(&first, "--to s3://magma").ok().json()[0]["outcome"], "already-there");
    let relay = s3.relay(|_| Fault::None);
    publish(&first, "--to s3://magma --acl private").env("AWS_ENDPOINT_URL", &relay.endpoint).ok();
    let writes = relay.seen("put ");
    let sets_acl = |head: &String| {
        head.split(['?', '&', '=', ' ']).any(|word| word == "acl") && head.contains("x-amz-acl: private")
    };
    assert!(writes.len() == 2 && writes.iter().all(sets_acl), "{writes:#?}");
    publish(&second, "--to s3://magma").fails(1, &[&format!("s3://magma/{NAME}"), "other bytes", "--build-number"]);
    holds(NAME, &first);
    publish(&second, "--to s3://magma --force").ok();
    holds(NAME, &second);
    publish(&first, "--to s3://magma").fails(1, &["other bytes"]);
    publish(&first, "--to s3://magma/both").arg(&second).fails(2, &["two different packages"]);

    // What another tool put there has neither a claim nor a checksum.
    let mut lookalike = std::fs::read(&first).unwrap();
    lookalike[1000] ^= 1;
    s3.put(&format!("old/{NAME}"), &lookalike);
    publish(&first, "--to s3://magma/old").fails(1, &["other bytes"]);
    assert!(s3.get(&format!("old/{NAME}")) == lookalike);
    s3.put(&format!("old/{NAME}"), std::fs::read(&second).unwrap());
    publish(&second, "--to s3://magma/old").ok();
    holds(&format!("old/{NAME}"), &second);
}

#[test]
fn of_two_uploads_that_race_one_wins() {
    let (sandbox, s3) = (Sandbox::shared(), S3Server::start());
    let packages = two_packages(&sandbox);
    // Both have found the name free before either may write.
    let both = Barrier::new(2);
    let relay = s3.relay(move |head| {
        if head.starts_with("put ") && head.contains(".claim?") {
            both.wait();
        }
        Fault::None
    });
    let start =
        |package| upload(&sandbox, &s3, package, "--to s3://magma --publish").env("AWS_ENDPOINT_URL", &relay.endpoint);
    let runs = packages.each_ref().map(|package| start(package).spawn()).map(Run::of);
    let winner = runs.iter().position(|run| run.code == Some(0)).unwrap_or_else(|| panic!("{runs:?}"));
    let loser = &runs[1 - winner];
    assert!(loser.code == Some(1) && loser.stderr.contains("claimed by another upload"), "{runs:?}");
    assert!(s3.get(NAME) == std::fs::read(&packages[winner]).unwrap());
}

#[test]
fn an_upload_that_is_cut_off_leaves_nothing_to_install_and_a_flaky_one_gets_through() {
    let (sandbox, s3) = (Sandbox::shared(), S3Server::start());
    let small = sandbox.build(&Platform::Cuda.tiny());
    let large = altered(&sandbox, &small, "head -c 17000000 /dev/urandom > info/ballast", true);
    let install = |url: &str| s3.environment(sandbox.magma_build("install --prefix prefix").arg(url));

    for (folder, package, cut, words) in [
        ("whole", &small, ".bz2?", "404"),
        ("parts", &large, "partnumber=2", "404"),
        ("checksum", &small, ".sha256?", "upload did not finish"),
    ] {
        let relay = s3.relay(
            move |head| if head.starts_with("put ") && head.contains(cut) { Fault::CutOff } else { Fault::None },
        );
        let upload = || upload(&sandbox, &s3, package, &format!("--to s3://magma/{folder} --publish"));
        let url = format!("s3://magma/{folder}/{}", package.file_name().unwrap().display());
        upload()
            .env("AWS_ENDPOINT_URL", &relay.endpoint)
            .env("AWS_MAX_ATTEMPTS", "2")
            .fails(1, &[&url, "attempt 2 of 2"]);
        install(&url).fails(1, &[&url, words]);
        assert!(!sandbox.path("prefix").exists());
        assert!(!s3.curl("GET", "?uploads=").ok().stdout.contains("<UploadId>"), "parts were left behind");
        upload().ok();
        install(&url).ok();
        std::fs::remove_dir_all(sandbox.path("prefix")).unwrap();
    }

    let faults = Mutex::new(vec![
        (".claim?", Fault::AnswerLost),
        ("partnumber=1", Fault::Busy),
        ("partnumber=2", Fault::CutOff),
        ("partnumber=3", Fault::Garbled),
        ("uploadid=", Fault::AnswerLost),
    ]);
    let relay = s3.relay(move |head| {
        let mut faults = faults.lock().unwrap();
        let method = |mark: &str| if mark == "uploadid=" { "post " } else { "put " };
        let due = faults.iter().position(|(mark, _)| head.starts_with(method(mark)) && head.contains(mark));
        due.map_or(Fault::None, |index| faults.remove(index).1)
    });
    let run = upload(&sandbox, &s3, &large, "--to s3://magma --publish").env("AWS_ENDPOINT_URL", &relay.endpoint).ok();
    assert_eq!(run.stderr.matches("trying again").count(), 5, "{}", run.stderr);
    assert_eq!(relay.seen("put ").iter().filter(|head| head.contains("partnumber=")).count(), 6);
    assert!(s3.get("altered.tar.gz") == std::fs::read(large).unwrap());
}

#[test]
fn the_instance_role_is_asked_only_on_request_and_no_secret_is_shown() {
    let (sandbox, s3) = (Sandbox::shared(), S3Server::start());
    let package = sandbox.build(&Platform::Cuda.tiny());
    // Temporary keys that the server really checks, token included.
    let session = sandbox
        .command("curl")
        .words(&format!("-fsS --noproxy * --aws-sigv4 aws:amz:us-east-1:sts --user {KEY}:{SECRET} {}/", s3.endpoint))
        .words("--data Action=AssumeRole&Version=2011-06-15")
        .ok()
        .stdout;
    let field = |name: &str| session.split(&format!("<{name}>")).nth(1).unwrap().split('<').next().unwrap().to_owned();
    let secrets = ["AccessKeyId", "SecretAccessKey", "SessionToken"].map(field);
    let keys = serde_json::json!({ "AccessKeyId": secrets[0], "SecretAccessKey": secrets[1], "Token": secrets[2], "Expiration": "2100-01-01T00:00:00Z" });
    let asked = Arc::new(AtomicUsize::new(0));
    let counter = asked.clone();
    let metadata = server::serve(move |path| {
        counter.fetch_add(1, Ordering::SeqCst);
        match path {
            "/latest/api/token" => Answer::File("session".into()),
            "/latest/meta-data/iam/security-credentials/" => Answer::File("builder\n".into()),
            "/latest/meta-data/iam/security-credentials/builder" => Answer::File(keys.to_string().into()),
            _ => Answer::NotFound,
        }
    });
    let publish = |flags: &str| {
        without_keys(upload(&sandbox, &s3, &package, "--to s3://magma --publish").words(flags))
            .env("AWS_EC2_METADATA_SERVICE_ENDPOINT", &metadata)
    };
    let with_session = |secret: &str| {
        publish("--force")
            .env("AWS_ACCESS_KEY_ID", &secrets[0])
            .env("AWS_SECRET_ACCESS_KEY", secret)
            .env("AWS_SESSION_TOKEN", &secrets[2])
    };
    let mut runs = vec![publish("").fails(2, &["--instance-role"])];
    assert_eq!(asked.load(Ordering::SeqCst), 0);
    runs.push(publish("--instance-role").ok());
    assert_eq!((asked.load(Ordering::SeqCst), s3.keys().len()), (3, 3));

    runs.push(with_session(&secrets[1]).ok());
    runs.push(with_session("a-wrong-secret").fails(1, &["403 SignatureDoesNotMatch", "check the credentials"]));
    let busy = s3.relay(|_| Fault::Busy);
    let endpoint = busy.endpoint.replace("://", "://me:a-wrong-secret@");
    runs.push(
        with_session(&secrets[1]).env("AWS_ENDPOINT_URL", endpoint).env("AWS_MAX_ATTEMPTS", "2").fails(1, &["503"]),
    );
    let shown = format!("{runs:?}");
    for secret in secrets.iter().map(String::as_str).chain(["a-wrong-secret", "X-Amz-"]) {
        assert!(!shown.contains(secret), "{secret} in {shown}");
    }
}

//! An image with Python packages and a checkout, from an index on loopback and a local repository.

use std::io::{BufRead, BufReader};
use std::process::Child;

use magma_build_tests::{Platform, Sandbox};

use crate::images::Images;
use crate::workflows::{outputs, step};

/// Serves `cu130/`, an index with one small real package.
struct Index(Child, String);

impl Index {
    fn start(sandbox: &Sandbox) -> Self {
        sandbox.shell("python3 -m pip download -q --no-deps idna==3.10 -d index/cu130/idna").ok();
        let mut server =
            sandbox.command("python3").words("-u -m http.server --bind 127.0.0.1 --directory index 0").spawn();
        let banner = BufReader::new(server.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self(server, banner.split(['(', ')']).nth(1).unwrap().to_owned())
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Debian's Python, with the libraries that it and its modules load.
const WITH_PYTHON: &str = r#"cp -a base python
    tar -cP /usr/bin/python3{,.??} /usr/lib/python3.?? /usr/share/python-wheels | tar -x -C python
    ldd /usr/bin/python3 /usr/lib/python3.??/lib-dynload/*.so | awk '$3 ~ /^\// { print $3 }' | sort -u | xargs cp -L --parents -t python
    tar -C python -c . | podman import --quiet --change USER=1000 --change ENV=PATH=/usr/bin:/bin - "$0:python""#;

const REPOSITORY: &str = r#"git init -q -b main source; cd source; git config user.name test; git config user.email test@localhost
    echo old >version; git add version; git commit -qm old
    git clone -q . ../part; git checkout -qb nightly; git -c protocol.file.allow=always submodule -q add ../part
    echo new >version; git commit -qam new; git checkout -qf main; git rev-parse nightly main"#;

#[test]
fn podman_tags_the_image_by_its_checkout_once_its_modules_import() {
    let sandbox = Sandbox::shared();
    let (images, index) = (Images::on_cuda_base(&sandbox), Index::start(&sandbox));
    sandbox.shell(WITH_PYTHON).arg(&images.name).ok();
    let (package, commits) = (sandbox.build(&Platform::Cuda.tiny()), sandbox.shell(REPOSITORY).ok().stdout);
    let (nightly, main) = commits.trim().split_once('\n').unwrap();
    let (url, [bare, base]) = (
        format!("file://{}", sandbox.path("source").display()),
        ["base", "python"].map(|tag| format!("{}:{tag}", images.name)),
    );
    let script = || {
        let variables = [
            ("BASE", base.as_str()),
            ("IMAGE", &images.name),
            ("GIT_ALLOW_PROTOCOL", "file"),
            ("PIP", "idna>=3"),
            ("IMPORT", "idna idna.codec"),
            ("GITHUB_SHA", "0123abcdef"),
            ("GITHUB_SERVER_URL", "https://forge.example"),
            ("GITHUB_REPOSITORY", "team/magma"),
        ];
        let step = images.environment(step(&sandbox, "scripts/nightly-image.sh")).env("PACKAGE", &package);
        let step =
            step.env("INDEX", format!("{}{{toolkit}}", index.1)).env("SOURCE", format!("{url}#nightly:/opt/source"));
        variables.iter().fold(step, |step, (name, value)| step.env(name, value))
    };
    script().env("INDEX", "").fails(2, &["MAGMA_PIP_INDEX"]);
    script().env("BASE", &bare).fails(1, &["no python3 with venv"]);
    script().env("SOURCE", format!("{url}#weekly:/opt/source")).fails(1, &["cannot get weekly"]);
    script().env("PIP", "").env("IMPORT", "json torch").fails(1, &["No module named 'torch'", "nothing was tagged"]);
    assert_eq!(images.tags(), ["base", "python"]);

    script().ok();
    let dated = images.tags().swap_remove(0);
    assert_eq!(
        (&dated[8..], &outputs(&sandbox)["dated"]),
        (&*format!("-{}", &nightly[..7]), &format!("{}:{dated}", images.name))
    );
    let config = images.config("latest");
    for (label, value) in [("checkout.commit", nightly), ("checkout.url", &url), ("python.installed", "idna==3.10")] {
        assert_eq!(config["Labels"][format!("magma-build.{label}")], value);
    }
    let inside = r#"read -r text </opt/source/version; read -r head </opt/source/.git/HEAD; read -r part </opt/source/part/version
        python -c 'import idna, os; print(idna.__file__[:10], os.getuid(), end=" ")'; echo "$text $part $head""#;
    assert_eq!(images.shell("latest", inside), format!("/opt/venv/ 1000 new old {nightly}\n"));

    let make = |words: &str| images.make(&package, &bare, "old").words(words);
    assert_eq!(make(&format!("--json --git source#{}:/src", &main[..8])).ok().json()["commit"], main);
    for (words, complaint) in [
        ("--pip=--target=/", "is not a requirement"),
        ("--import 'os; x'", "is not a module's name"),
        ("--pip a --pip-index http://me:hidden@127.0.0.1:1/", "would stay in the image"),
        ("--pip-pre", "name one with --pip"),
        ("--tag a:{commit}", "there is no checkout"),
        ("--git=--upload-pack=x:/src", "names no commit"),
        ("--git file:///source", "write it like URL#main"),
    ] {
        assert!(!make(words).fails(2, &[complaint]).stderr.contains("hidden"));
    }
}

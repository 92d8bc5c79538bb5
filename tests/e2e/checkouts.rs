//! Sources that hold only templates, as a git checkout does. Debian's archive without its copies stands in for one.

use magma_build_tests::sources::{self, TRIMMED};
use magma_build_tests::{Platform, Sandbox};

const CUDA: &str = "--arch sm_90 --toolkit 13.0";
const GIT: &str = "git -c user.name=test -c user.email=test@example.invalid";

/// A sandbox whose cache has no sources, with some of the release's templates as the git repository `magma`.
fn checkout(sandbox: Sandbox, tar_flags: &str) -> Sandbox {
    std::fs::remove_file(sandbox.cache.join("sources")).unwrap();
    sources::release(&sandbox, "magma", tar_flags);
    sources::delete_copies(&sandbox, "magma");
    commit(&sandbox, "git init -qb main");
    sandbox
}

/// Commits what `edits` changes, and gives the commit.
fn commit(sandbox: &Sandbox, edits: &str) -> String {
    let script = format!("cd magma; {edits}; git add -Af; {GIT} commit -qm edit; git rev-parse HEAD");
    sandbox.shell(&script).ok().stdout.trim().to_owned()
}

fn url(sandbox: &Sandbox) -> String {
    format!("git+file://{}", sandbox.path("magma").display())
}

const DENSE: &str =
    "--exclude='*/sparse*/[bcst]*' --exclude='*/testing/[lm]*' --exclude='*/results' --exclude='*/docs'";
/// What every package needs, and `dlacpy`.
const LEAST: &str = "--wildcards '*/include/magma_types.h' '*/interface_cuda/*' '*/control/*' \
    '*/magmablas/'{zlacpy.cu,Makefile.src}";

fn a_checkout_builds_the_library_that_the_release_does(platform: Platform) {
    let (sandbox, tiny) = (checkout(Sandbox::warm(), DENSE), platform.tiny());
    let head = sandbox.shell(&format!("cd magma; {GIT} tag -am tag v1; git rev-parse HEAD")).ok().stdout;
    let ours = sandbox.unpack(&sandbox.build(&format!("{tiny} --source {}#v1", url(&sandbox))), "ours");
    let recipe: serde_json::Value = serde_json::from_str(&sandbox.read(ours.join("info/recipe/recipe.json"))).unwrap();
    assert_eq!(recipe["source_checksum"], head.trim());

    let shared = Sandbox::shared();
    let release = shared.unpack(&shared.build(&tiny), "release");
    let same = r#"diff <(ls $0/info/recipe/patches) <(ls $1/info/recipe/patches)
        diff -r -I '@generated from' $0/include $1/include
        cmp <(nm -gj --defined-only $0/lib/libmagma.* | sort) <(nm -gj --defined-only $1/lib/libmagma.* | sort)"#;
    sandbox.shell(same).arg(ours).arg(release).ok();
}

magma_build_tests::on_both_platforms!(a_checkout_builds_the_library_that_the_release_does);

#[test]
fn a_tag_a_branch_and_a_commit_each_give_their_own_version() {
    let sandbox = checkout(Sandbox::cold(), LEAST);
    let set_version = |micro: u32| {
        commit(&sandbox, &format!("sed -i 's/VERSION_MICRO .*/VERSION_MICRO {micro}/' include/magma_types.h"))
    };
    let plan = |source: &str| {
        sandbox.magma_build(&format!("plan --json {CUDA} {TRIMMED} --routines dlacpy --source {source}"))
    };
    let at = |revision: &str| plan(&format!("{}#{revision}", url(&sandbox)));
    let package = |run: magma_build_tests::Cmd| run.ok().json()[0]["package"].as_str().unwrap().to_owned();
    let named = |micro: u32| format!("magma-cuda130-dlacpy-2.9.{micro}-1.tar.bz2");

    let first = set_version(1);
    sandbox.shell("cd magma; git tag v1; git tag both").ok();
    set_version(2);
    sandbox.shell("cd magma; git branch both").ok();
    for (revision, micro) in [("v1", 1), (&first, 1), (&first[..8], 1), ("main", 2), ("refs/heads/both", 2)] {
        assert_eq!(package(at(revision)), named(micro), "{revision}");
    }
    set_version(3);
    assert_eq!([package(at("main")), package(plan("magma"))], [named(3), named(3)]);
    assert_eq!(sandbox.shell("git -C magma status --porcelain --ignored").ok().stdout, "");

    at("v2").fails(1, &["has no tag, branch or commit `v2`", "did you mean `v1`?"]);
    at(&"1".repeat(40)).fails(1, &["has no tag, branch or commit `1111"]);
    at("both").fails(2, &["both a tag and a branch", "#refs/tags/both"]);
    commit(&sandbox, "git rm -q '*/Makefile.src'");
    at("main").fails(1, &["has no CMake.src.cuda, and no Makefile.src"]);
    commit(&sandbox, "git rm -q include/magma_types.h");
    at("main").fails(1, &["is not MAGMA's source: it has no include/magma_types.h"]);
    plan("magma").fails(1, &["magma is not MAGMA's source"]);
}

#[test]
fn plan_and_routines_know_what_only_this_tree_has() {
    let sandbox = checkout(Sandbox::cold(), LEAST);
    let template = "// @precisions normal z -> d\nextern \"C\" void\nmagma_zmine()\n{\n    magmablas_zlacpy();\n}\n";
    sandbox.write("magma/magmablas/zmine.cpp", template);
    sandbox.shell("echo 'libmagma_src += magmablas/zmine.cpp' >>magma/magmablas/Makefile.src").ok();
    let plan = |routine: &str| {
        sandbox.magma_build(&format!("plan --json {CUDA} {TRIMMED} --source magma --routines {routine}"))
    };
    let files = |routine: &str| plan(routine).ok().json()[0]["estimate"]["files"].as_u64().unwrap();

    let in_release = sandbox.magma_build("routines --json dlacpy").ok().json()[0]["files"].as_u64().unwrap();
    assert_eq!([files("dlacpy"), files("dmine")], [in_release, in_release + 1]);
    plan("smine").fails(2, &["no routine `smine`", "`dmine`"]);
    plan("dlaset").fails(2, &["no routine `dlaset`"]);

    let listed = sandbox.magma_build("routines --json mine --source magma").ok().json();
    let row = |routine: &serde_json::Value| format!("{} {}", routine["symbols"][0], routine["files"]);
    let rows: Vec<_> = listed.as_array().unwrap().iter().map(row).collect();
    assert_eq!(rows, ["d", "z"].map(|letter| format!("\"magma_{letter}mine\" {}", in_release + 1)));
    sandbox.magma_build("routines mine").fails(2, &["no routine `mine`"]);
}

#[test]
fn a_trees_own_table_decides_its_names_and_is_not_run() {
    let sandbox = checkout(Sandbox::cold(), LEAST);
    sandbox.write("magma/magmablas/zmine.cpp", "// @precisions mine z -> q\nvoid magma_zmine() {}\n");
    sandbox.shell("echo 'libmagma_src += magmablas/zmine.cpp' >>magma/magmablas/Makefile.src").ok();
    let tables = "subs = {'normal': [('s', 'd', 'c', 'z')], 'mine': [('q', 'z')] + lower([('QUAD', 'ZMINE')])}\n";
    let routines = |tables: &str| {
        sandbox.write("magma/tools/magmasubs.py", tables);
        sandbox.magma_build("routines --json quad --source magma")
    };
    assert_eq!(routines(tables).ok().json()[0]["symbols"][0], "magma_quad");
    routines(&format!("{tables}open('ran', 'w')\n")).fails(1, &["tools/magmasubs.py: line 2", "does not run it"]);
}

//! What a package shows of itself: its bill of materials, its provenance and its hardening.

use std::path::Path;

use magma_build_tests::{CPU, Platform, Sandbox, TINY, tools};
use serde_json::{Value, json};

use crate::audit::refused;

/// The bill of materials, once CycloneDX's own validator has passed it.
fn valid_sbom(sandbox: &Sandbox, package: &Path) -> Value {
    let text = sandbox.command("tar").arg("-xOf").arg(package).arg("info/sbom.cdx.json").ok().stdout;
    let check = "import sys\nfrom cyclonedx.schema import SchemaVersion\n\
        from cyclonedx.validation.json import JsonStrictValidator\n\
        valid = JsonStrictValidator(SchemaVersion.V1_6).validate_str\n\
        assert valid(sys.argv[1].replace('\"library\"', '\"thing\"'))\nsys.exit(valid(sys.argv[1]))";
    sandbox.command(tools::installed("python/bin/python")).arg("-c").arg(check).arg(&text).ok();
    serde_json::from_str(&text).unwrap()
}

fn with_role<'a>(sbom: &'a Value, role: &str) -> Vec<&'a Value> {
    sbom["components"].as_array().unwrap().iter().filter(|part| part["properties"][0]["value"] == role).collect()
}

fn names(sbom: &Value, role: &str) -> Vec<String> {
    with_role(sbom, role).iter().map(|part| part["name"].as_str().unwrap().to_owned()).collect()
}

fn statement(sandbox: &Sandbox, package: &Path) -> Value {
    serde_json::from_str(&sandbox.read(format!("{}.intoto.json", package.display()))).unwrap()
}

#[test]
fn the_bill_of_materials_is_valid_and_true() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&format!("{} --shared", Platform::Cuda.tiny()));
    let (sbom, root) = (valid_sbom(&sandbox, &package), sandbox.unpack(&package, "magma"));
    assert_eq!(with_role(&sbom, "source")[0]["hashes"][0]["content"], sandbox.sha256(tools::source_archive()));
    let patches = with_role(&sbom, "patch");
    assert_eq!(patches.len(), root.join("info/recipe/patches").read_dir().unwrap().count());
    for patch in patches {
        assert_eq!(patch["hashes"][0]["content"], sandbox.sha256(root.join(patch["bom-ref"].as_str().unwrap())));
    }
    let needed =
        sandbox.shell(r"readelf -d magma/lib/libmagma.so | sed -n 's/.*NEEDED.*\[\(.*\)]/\1/p' | LC_ALL=C sort").ok();
    assert_eq!(names(&sbom, "run-time"), needed.stdout.lines().collect::<Vec<_>>());
    assert!(with_role(&sbom, "run-time").iter().all(|library| library["licenses"][0].is_object()), "{sbom:#}");
    let tools = sbom["metadata"]["tools"]["components"].as_array().unwrap();
    assert!(tools.iter().any(|tool| tool["name"] == "nvcc" && tool["version"].as_str().unwrap().contains("13.0")));

    let archive = "/usr/lib/x86_64-linux-gnu/libopenblas.a --link-flag=-lgfortran";
    let linked = valid_sbom(&sandbox, &sandbox.build(&format!("{CPU} --routines dgemm --shared --blas {archive}")));
    assert_eq!(names(&linked, "linked-in"), ["magma-build's CPU emulator", "libopenblas.a"]);
    let left = valid_sbom(&sandbox, &sandbox.build(&format!("{CPU} --routines dgemm --out static")));
    assert!(names(&left, "run-time").contains(&"openblas".to_owned()), "{left:#}");
}

#[test]
fn the_statement_names_the_bytes_and_the_run_which_are_not_in_the_package() {
    let sandbox = Sandbox::shared();
    let build = |out: &str, run: &str| {
        let variables = [
            ("SERVER_URL", "https://forge.example"),
            ("WORKFLOW_REF", "a/b/w.yml@main"),
            ("REPOSITORY", "a/b"),
            ("RUN_ATTEMPT", "1"),
            ("RUN_ID", run),
        ];
        let command = sandbox.magma_build(&format!("build {} --out {out}", Platform::Cuda.tiny()));
        let command =
            variables.iter().fold(command, |command, (name, value)| command.env(&format!("GITHUB_{name}"), value));
        sandbox.path(command.ok().stdout.trim())
    };
    let (package, other) = (build("dist", "7"), build("other", "8"));
    assert_eq!(sandbox.sha256(&package), sandbox.sha256(other));
    let said = statement(&sandbox, &package);
    let subject =
        json!([{ "name": package.file_name().unwrap().to_str(), "digest": { "sha256": sandbox.sha256(&package) } }]);
    assert_eq!((&said["subject"], &said["predicateType"]), (&subject, &json!("https://slsa.dev/provenance/v1")));
    let (definition, run) = (&said["predicate"]["buildDefinition"], &said["predicate"]["runDetails"]);
    assert_eq!(definition["resolvedDependencies"][0]["digest"]["sha256"], sandbox.sha256(tools::source_archive()));
    assert_eq!(definition["externalParameters"]["recipe"]["archs"], json!(["sm_90"]));
    assert_eq!(run["metadata"]["invocationId"], "https://forge.example/a/b/actions/runs/7/attempts/1");

    // A run that finds the package there did not build it.
    assert_eq!(statement(&sandbox, &build("dist", "9")), said);
}

#[test]
fn podmans_image_is_in_the_statement_by_its_digest() {
    let (sandbox, image) = (Sandbox::shared(), "localhost/magma-build-tests-rocm");
    let package = sandbox.build(&format!("--arch gfx942 {TINY} --container {image}"));
    let id = sandbox.command("podman").words("image inspect --format {{.Id}}").arg(image).ok().stdout;
    let said = statement(&sandbox, &package);
    let container = said["predicate"]["buildDefinition"]["resolvedDependencies"].as_array().unwrap().last().unwrap();
    assert_eq!(
        (&container["digest"]["sha256"], &container["annotations"]["image"]),
        (&json!(id.trim()), &json!(image))
    );
}

#[test]
fn a_shared_library_is_hardened_whatever_the_flags_and_the_audit_checks_it() {
    let sandbox = Sandbox::shared();
    let flags = "--shared --link-flag=-Wl,-z,lazy,-z,norelro,-z,execstack";
    let package = sandbox.build(&format!("{} {flags}", Platform::Cuda.tiny()));
    sandbox.unpack(&package, "magma");
    let script = "readelf -Wld magma/lib/libmagma.so >headers; grep GNU_RELRO headers; grep BIND_NOW headers; grep 'GNU_STACK.* RW ' headers";
    sandbox.shell(script).ok();

    let replace = |flags: &str| format!("echo 'int x;' | gcc -x c -shared -fPIC - -Wl,{flags} -o lib/libmagma.so");
    refused(&sandbox, &package, &replace("-z,relro,-z,lazy"), &["libmagma.so lacks full RELRO"]);
    refused(&sandbox, &package, &replace("-z,norelro,-z,now"), &["libmagma.so lacks full RELRO"]);
    refused(&sandbox, &package, &replace("-z,execstack"), &["libmagma.so needs an executable stack"]);
    refused(&sandbox, &package, "rm info/sbom.cdx.json", &["info/sbom.cdx.json is missing"]);
}

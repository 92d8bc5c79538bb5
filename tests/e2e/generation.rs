//! MAGMA's generated copies, made from its templates. Debian's archive has the right answer for each.

use std::fs;
use std::path::{Path, PathBuf};

use magma_build::Cache;
use magma_build_tests::{Platform, Sandbox, sources, tools};

use crate::audit::altered;

#[test]
fn every_generated_file_of_the_release_is_made_again_and_an_edit_makes_only_its_own() {
    let sandbox = Sandbox::empty();
    let (release, checkout) = (sources::release(&sandbox, "release", ""), sandbox.path("checkout"));
    // A few templates have Windows line ends, which a build changes as it unpacks them.
    sandbox.shell(r"grep -rlIZ $'\r$' release | xargs -0 sed -i 's/\r$//'").ok();
    let digests = fs::read_to_string(tools::repository().join("magma-build/data/copies.txt")).unwrap();
    assert!(magma_build::maintenance::released_copies(&release).unwrap() == digests, "data/copies.txt is out of date");
    sandbox.shell("cp -rl release checkout").ok();
    sources::delete_copies(&sandbox, "checkout");
    sandbox.shell("cp -rl checkout edited").ok();

    let cache = Cache::at(&sandbox.cache).unwrap();
    assert_eq!(magma_build::maintenance::generate_copies(&checkout, &cache).unwrap(), 3574);
    let undate =
        r"grep -rlZ '@generated from' release | xargs -0 sed -Ei 's/(@generated from .* -> [a-z]+), .* 2025/\1/'";
    let differences = sandbox.shell(&format!("{undate}; LC_ALL=C diff -rq release checkout")).fails(1, &[]).stdout;
    // The first two are rules for make. The release has the HIP copies of three files, but not their templates.
    let without_templates = [
        ": Makefile.gen.cuda",
        ": Makefile.gen.hip",
        "/sparse_hip/blas: zilut.cpp",
        "/sparse_hip/testing: testing_zparilu_weight.cpp",
        "/sparse_hip/testing: testing_zsolver_energy.cpp",
    ];
    assert_eq!(differences, without_templates.map(|file| format!("Only in release{file}\n")).concat());

    sandbox.shell("sed -i '$a // zlaset was edited' edited/magmablas/zlaset.cu").ok();
    assert_eq!(magma_build::maintenance::generate_copies(&sandbox.path("edited"), &cache).unwrap(), 7);
    let changed = sandbox.shell("diff -rq checkout edited").fails(1, &[]).stdout;
    assert_eq!(changed.lines().count(), 8, "{changed}");
    assert!(sandbox.read("edited/magmablas_hip/slaset.hip.cpp").ends_with("// slaset was edited\n"));
}

/// A tree with `zlaset.cu`, its copies and what makes a folder MAGMA's. It is enough to patch, though not to compile.
fn small_tree() -> Sandbox {
    let sandbox = Sandbox::cold();
    let files = "'*/include/magma_types.h' '*/magmablas*/?laset.*' '*/magmablas*/Makefile.src' '*/CMake.src.*' \
        '*/interface_*/'{alloc.cpp,copy_v2.cpp,error.cpp,interface.cpp,Makefile.src} '*/control/'{auxiliary,constants}.cpp";
    sources::release(&sandbox, "stock", &format!("--wildcards {files}"));
    sandbox
}

/// Plans a build of the folder `magma`, which is `stock` after `edits`.
fn plan(sandbox: &Sandbox, edits: &str, flags: &str) -> magma_build_tests::Cmd {
    sandbox.shell(&format!("rm -rf magma cache/trees-v2; cp -r stock magma; cd magma; {edits}")).ok();
    sandbox.magma_build(&format!("plan --source magma --routines dlaset {} {flags}", sources::TRIMMED))
}

const CUDA: &str = "--arch sm_90 --toolkit 13.0";
const HIP: &str = "--arch gfx942 --toolkit 6.4";

/// Writes a patch that makes `edits` to `stock`.
fn patch(sandbox: &Sandbox, name: &str, edits: &str) {
    let script = format!("rm -rf a b; cp -r stock a; cp -r stock b; (cd b; {edits}); diff -ruN a b >{name}");
    sandbox.shell(&script).fails(1, &[]);
}

/// The one tree that is in the cache.
fn tree(sandbox: &Sandbox) -> PathBuf {
    let mut trees = fs::read_dir(sandbox.cache.join("trees-v2")).unwrap();
    trees.next().unwrap().unwrap().path().join("magma")
}

/// `BLK_X` in the precisions s, d, c and z, for CUDA and then for HIP.
fn block_sizes(tree: &Path) -> String {
    let size = |file: String| {
        let text = fs::read_to_string(tree.join(file)).unwrap();
        text.lines().find_map(|line| line.strip_prefix("#define BLK_X ")).unwrap().to_owned()
    };
    let files = ["magmablas/?laset.cu", "magmablas_hip/?laset.hip.cpp"];
    files.map(|file| ["s", "d", "c", "z"].map(|letter| size(file.replace('?', letter))).join(" ")).join(", ")
}

fn set(size: u32, files: &str) -> String {
    format!("sed -i 's/define BLK_X .*/define BLK_X {size}/' {files};")
}

#[test]
fn a_patch_and_an_edit_reach_the_same_copies() {
    let sandbox = small_tree();
    let (template, copy) = ("magmablas/zlaset.cu", "magmablas/slaset.cu");
    for (edits, sizes) in [
        (set(16, template), "16 16 16 16, 16 16 16 16"),
        (set(16, copy), "16 64 64 64, 64 64 64 64"),
        (set(16, "magmablas_hip/zlaset.hip.cpp"), "64 64 64 64, 16 16 16 16"),
        // As the docs of release 0.1 asked, with one comment that no generator would write.
        (set(16, "magmablas/?laset.cu") + "echo '// zlaset' | tee -a magmablas/?laset.cu", "16 16 16 16, 16 16 16 16"),
    ] {
        patch(&sandbox, "p.patch", &edits);
        for (edits, flags) in [(edits.as_str(), ""), ("", "--patch p.patch")] {
            plan(&sandbox, edits, &format!("{HIP} {flags}")).ok();
            assert_eq!(block_sizes(&tree(&sandbox)), sizes, "{edits} {flags}");
        }
    }
    // For the emulator, the copies are made first and then translated.
    plan(&sandbox, &set(16, template), "--arch cpu --toolkit 13.0").ok();
    let copy = sandbox.read(tree(&sandbox).join(copy));
    assert!(copy.contains("#define BLK_X 16") && !copy.contains("<<<"), "{copy}");
}

#[test]
fn a_template_and_a_copy_that_were_both_changed_and_disagree_stop_the_build() {
    let sandbox = small_tree();
    let (template, copy) = (set(16, "magmablas/zlaset.cu"), set(32, "magmablas/slaset.cu"));
    let both = format!("{template} {copy}");
    let names = ["magmablas/zlaset.cu", "magmablas/slaset.cu", "line 26"];
    plan(&sandbox, &both, CUDA).fails(1, &names).says(&["were both edited", "delete the copy"]);
    patch(&sandbox, "both.patch", &both);
    plan(&sandbox, "", &format!("{CUDA} --patch both.patch")).fails(1, &names).says(&["`Copies: as written`"]);
    sandbox.write("meant.patch", format!("Copies: as written\n\n{}", sandbox.read("both.patch")));
    plan(&sandbox, "", &format!("{CUDA} --patch meant.patch")).ok();
    assert_eq!(block_sizes(&tree(&sandbox)), "32 16 16 16, 16 16 16 16");

    // A patch to the template meets a copy that was edited: on the same line, and on another.
    patch(&sandbox, "template.patch", &template);
    let flags = format!("{CUDA} --patch template.patch");
    plan(&sandbox, &copy, &flags).fails(1, &names).says(&["template.patch", "a change of its own"]);
    plan(&sandbox, "echo 'int mine;' >>magmablas/slaset.cu", &flags).ok();
    assert_eq!(block_sizes(&tree(&sandbox)), "16 16 16 16, 16 16 16 16");
    assert!(sandbox.read(tree(&sandbox).join("magmablas/slaset.cu")).ends_with("int mine;\n"));

    // Without its `@generated` line a copy stays as it was edited, and still gets each patch to its template.
    patch(&sandbox, "end.patch", "echo 'int theirs;' >>magmablas/zlaset.cu");
    let unstamped = format!("{both} sed -i /@generated/d magmablas/slaset.cu");
    plan(&sandbox, &unstamped, &format!("{HIP} --patch end.patch")).ok();
    assert_eq!(block_sizes(&tree(&sandbox)), "32 16 16 16, 16 16 16 16");
    assert!(sandbox.read(tree(&sandbox).join("magmablas/slaset.cu")).ends_with("int theirs;\n"));

    // A HIP copy is no obstacle to a build that does not compile it.
    let for_hip = template + &set(32, "magmablas_hip/zlaset.hip.cpp");
    plan(&sandbox, &for_hip, HIP).fails(1, &["magmablas_hip/zlaset.hip.cpp", "were both edited"]);
    plan(&sandbox, &for_hip, CUDA).ok();
}

#[test]
fn in_another_version_the_other_copies_show_what_was_edited() {
    let sandbox = small_tree();
    // No file is the release's any more.
    let other =
        "sed -i 's/VERSION_MICRO 0/VERSION_MICRO 7/' include/magma_types.h; sed -i '$a // 7' magmablas*/?laset.*";
    sandbox.shell(&format!("cd stock; {other}")).ok();
    let (template, copy) = (set(16, "magmablas/zlaset.cu"), set(32, "magmablas/slaset.cu"));
    let rename = "sed -i 's/zlaset_full_device/zlaset_whole_device/' magmablas/zlaset.cu";
    plan(&sandbox, &format!("{template} {rename}"), HIP).ok();
    assert!(sandbox.read(tree(&sandbox).join("magmablas/claset.cu")).contains("claset_whole_device"));
    assert_eq!(block_sizes(&tree(&sandbox)), "16 16 16 16, 16 16 16 16");
    plan(&sandbox, &copy, HIP).ok();
    assert_eq!(block_sizes(&tree(&sandbox)), "32 64 64 64, 64 64 64 64");
    plan(&sandbox, &(template + &copy), HIP).fails(1, &["either may have been edited", "magmablas/slaset.cu"]);
}

#[test]
fn a_template_with_an_unknown_precisions_line_is_refused() {
    let sandbox = small_tree();
    let edit = "sed -i 's/@precisions normal z -> s d c/@precisions normal z -> s q/' magmablas/zlaset.cu";
    let words = ["magmablas/zlaset.cu: line 11", "has no precision `q`"];
    plan(&sandbox, edit, CUDA).fails(1, &words);
    patch(&sandbox, "p.patch", edit);
    plan(&sandbox, "", &format!("{CUDA} --patch p.patch")).fails(1, &words).says(&["p.patch"]);
}

/// A patch that adds one template to the release, and names it in the folder's `Makefile.src` alone.
fn patch_with_a_new_template(sandbox: &Sandbox) -> &'static str {
    sandbox.patch("new.patch", "magmablas/Makefile.src", |text| {
        text.replacen("libmagma_src += \\\n", "libmagma_src += \\\n\t$(cdir)/zmine.cu \\\n", 1)
    });
    let template = r#"// @precisions normal z -> s d c
#include "magma_internal.h"
__global__ void magma_zmine_kernel(magmaDoubleComplex *x) { *x = MAGMA_Z_ONE; }
extern "C" void magma_zmine(magmaDoubleComplex *x, magma_queue_t queue) {
    magmablas_zlacpy(MagmaFull, 1, 1, x + 1, 1, x + 2, 1, queue);
    magma_zmine_kernel<<<1, 1, 0, queue->cuda_stream()>>>(x);
}
"#;
    sandbox.write("b/magmablas/zmine.cu", template);
    sandbox.shell("diff -uN a/magmablas/zmine.cu b/magmablas/zmine.cu >>new.patch").fails(1, &[]);
    "--patch new.patch"
}

fn a_patch_that_adds_a_template_adds_its_other_precisions(platform: Platform) {
    let sandbox = Sandbox::shared();
    let flags = format!("{} --routines dmine {}", platform.tiny(), patch_with_a_new_template(&sandbox));
    let prefix = sandbox.unpack(&sandbox.build(&flags), "p");
    let symbols = sandbox.shell("nm --defined-only $0/lib/libmagma.*").arg(prefix).ok().stdout;
    assert!(symbols.contains(" T magma_dmine\n") && !symbols.contains("magma_zmine"), "{symbols}");
}

magma_build_tests::on_both_platforms!(a_patch_that_adds_a_template_adds_its_other_precisions);

#[test]
fn a_recipe_of_an_earlier_release_changes_only_the_files_that_its_patches_name() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&Platform::Cuda.tiny());
    sandbox.unpack(&package, "new");
    sandbox.patch("99-z.patch", "magmablas/zlacpy.cu", |text| format!("{text}#error in z\n"));
    let mut recipe: serde_json::Value = serde_json::from_str(&sandbox.read("new/info/recipe/recipe.json")).unwrap();
    recipe["patches"].as_array_mut().unwrap().push("99-z.patch".into());
    assert_eq!(recipe.as_object_mut().unwrap().remove("generates_copies"), Some(true.into()));
    sandbox.write("recipe.json", recipe.to_string());
    let old = altered(&sandbox, &package, "cp ../recipe.json info/recipe; cp ../99-z.patch info/recipe/patches", true);
    // Had the patch reached dlacpy.cu, there would be no package to compare.
    let comparison = sandbox.magma_build("rebuild --json").arg(old).fails(1, &[]).json();
    assert_eq!(comparison["identical"], false, "{comparison}");
}

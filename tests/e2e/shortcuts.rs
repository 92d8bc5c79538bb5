//! A shortcut is taken where it is harmless, and not where a patch would make it change the result.

use std::path::PathBuf;

use magma_build_tests::{CPU, Platform, Sandbox, TINY, kernels};

/// With those of every package, enough host files that a header is precompiled for them.
const HOST_FILES: &str = "magma_wtime,magma_zmake_lwork";

fn front_end_runs(steps: &[String]) -> Vec<&str> {
    let mut runs: Vec<_> = steps.iter().filter_map(|step| step.strip_prefix("dlacpy.cu (compute_")).collect();
    runs.sort_unstable();
    runs
}

#[test]
fn each_architecture_sees_its_own_number() {
    let sandbox = Sandbox::shared();
    let added = "\n__global__ void number(int* p) {\n#ifdef __CUDA_ARCH__\n*p = __CUDA_ARCH__;\n#endif\n}\n";
    sandbox.patch("number.patch", "magmablas/dlacpy.cu", |text| format!("{text}{added}"));
    for archs in [&[90][..], &[80, 90]] {
        let list: String = archs.iter().map(|arch| format!(" --arch {arch}")).collect();
        let package = sandbox.build(&format!("--toolkit 13.0 {list} {TINY} --patch number.patch"));
        let code = kernels::read(&sandbox, Platform::Cuda, &sandbox.unpack(&package, "p").join("lib/libmagma.a"));
        for arch in archs {
            let kernel = &code[&("dlacpy".into(), format!("sm_{arch}"), "_Z6numberPi".into())];
            let holds = |number: u32| kernel.chunks(4).any(|word| word == number.to_le_bytes());
            assert_eq!([holds(800), holds(900)], [*arch == 80, *arch == 90], "sm_{arch} of {archs:?}");
        }
    }
}

#[test]
fn a_file_that_tests_the_architecture_shares_where_the_answer_is_the_same() {
    let sandbox = Sandbox::shared();
    let added = "\n__global__ void tests(int* p) {\n#if __CUDA_ARCH__ >= 900\n*p = 1;\n#endif\n}\n";
    sandbox.patch("tests.patch", "magmablas/dlacpy.cu", |text| format!("{text}{added}"));
    let (_, steps) = sandbox.build_traced(&format!("--toolkit 13.0 --arch 80,86,90 {TINY} --patch tests.patch"));
    assert_eq!(front_end_runs(&steps), ["80)", "90)"]);
}

#[test]
fn a_file_needs_no_check_of_its_own_unless_a_header_shows_it_the_architecture() {
    let sandbox = Sandbox::shared();
    let steps = |more: &str, patches: &str| {
        sandbox.patch("more.patch", "magmablas/dlacpy.cu", |text| format!("{text}\n{more}\n"));
        sandbox.build_traced(&format!("--toolkit 13.0 --arch 80,86 {TINY} --patch more.patch {patches}")).1
    };
    let plain = steps("int magma_needs_no_check;", "");
    assert!(front_end_runs(&plain) == ["80)"] && !plain.contains(&"dlacpy.cu (check sm_86)".into()), "{plain:?}");
    // Only the compiler can tell that this header is included.
    let header = "+__global__ void number(int* p) {\n+#if __CUDA_ARCH__ == 860\n+*p = 1;\n+#endif\n+}\n";
    sandbox.write("new.patch", format!("--- /dev/null\n+++ b/magmablas/number.h\n@@ -0,0 +1,5 @@\n{header}"));
    let hidden = steps("#define HEADER \"number.h\"\n#include HEADER", "--patch new.patch");
    assert!(front_end_runs(&hidden).contains(&"86)"), "{hidden:?}");
}

#[test]
fn host_code_sees_the_whole_list_of_architectures() {
    let sandbox = Sandbox::shared();
    let added = "\n#define TEXT(...) #__VA_ARGS__\n#define LIST(...) TEXT(__VA_ARGS__)\n\
        const char* magma_list() { return \"list \" LIST(__CUDA_ARCH_LIST__); }\n";
    sandbox.patch("list.patch", "magmablas/dlacpy.cu", |text| format!("{text}{added}"));
    sandbox.unpack(&sandbox.build(&format!("--toolkit 13.0 --arch 80,90 {TINY} --patch list.patch")), "p");
    sandbox.shell("grep -q 'list 800,900' p/lib/libmagma.a").ok();
}

#[test]
fn headers_are_left_out_only_of_a_file_that_cannot_tell() {
    let sandbox = Sandbox::shared();
    let nvcc_line = |more: &str| {
        sandbox.patch("lean.patch", "magmablas/dlacpy.cu", |text| format!("{text}\n{more}\n"));
        let package = sandbox.build(&format!("{} --patch lean.patch", Platform::Cuda.tiny()));
        sandbox.unpack(&package, "p");
        let log = format!("logs-v2/cuda-{}.log", &sandbox.manifest(&package).declared_inputs.unwrap()[..12]);
        let log = sandbox.read(sandbox.cache.join(log));
        log.rsplit_once("dlacpy.cu (compute_90)").unwrap().1.lines().nth(2).unwrap().to_owned()
    };
    assert!(nvcc_line("int magma_indifferent;").contains("-Ilean"));
    // Without the header each of these still compiles, to something else.
    let asks = "#ifdef CUSPARSE_VERSION\nconst char* magma_asked() { return \"has cusparse\"; }\n#endif";
    assert!(!nvcc_line(asks).contains("-Ilean"));
    sandbox.shell("grep -q 'has cusparse' p/lib/libmagma.a").ok();
    let defines = "#define NAME(p) magmablas_##p##lacpy_conj\n\
        void NAME(z)(magma_int_t, magmaDoubleComplex*, magma_int_t, magmaDoubleComplex*, magma_int_t, magma_queue_t) {}";
    assert!(!nvcc_line(defines).contains("-DMAGMABLAS_Z_H"));
    sandbox.shell("nm p/lib/libmagma.a | grep ' T magmablas_zlacpy_conj$'").ok();
}

#[test]
fn headers_are_left_out_of_a_file_that_includes_cuda_h_first() {
    let sandbox = Sandbox::shared();
    sandbox.patch("first.patch", "magmablas/dlacpy.cu", |text| format!("#include <cuda.h>\n{text}"));
    let package = sandbox.build(&format!("{} --patch first.patch", Platform::Cuda.tiny()));
    let log = format!("logs-v2/cuda-{}.log", &sandbox.manifest(&package).declared_inputs.unwrap()[..12]);
    let log = sandbox.read(sandbox.cache.join(log));
    assert!(log.rsplit_once("dlacpy.cu (compute_90)").unwrap().1.lines().nth(2).unwrap().contains("-Ilean"));
}

#[test]
fn a_header_that_only_the_compiler_finds_has_the_last_word() {
    let sandbox = Sandbox::shared();
    let asks = "+#ifdef CUBLAS_VER_MAJOR\n+const char* magma_asked() { return \"has cublas\"; }\n+#endif\n";
    sandbox.write("new.patch", format!("--- /dev/null\n+++ b/magmablas/asks.h\n@@ -0,0 +1,3 @@\n{asks}"));
    sandbox.patch("use.patch", "magmablas/dlacpy.cu", |text| {
        format!("{text}\n#define HEADER \"asks.h\"\n#include HEADER\n")
    });
    sandbox.unpack(&sandbox.build(&format!("{} --patch new.patch --patch use.patch", Platform::Cuda.tiny())), "p");
    sandbox.shell("grep -q 'has cublas' p/lib/libmagma.a").ok();
}

fn a_header_is_precompiled_only_if_a_second_copy_adds_nothing(platform: Platform) {
    let sandbox = Sandbox::shared();
    // Twice, this would be a second definition.
    let unguarded = "\nstatic inline int magma_unguarded() { return 1; }\n";
    sandbox.patch("after.patch", "control/magma_internal.h", |text| format!("{text}{unguarded}"));
    let (_, steps) = sandbox.build_traced(&format!("{},{HOST_FILES} --patch after.patch", platform.tiny()));
    assert!(steps.contains(&"auxiliary.cpp (host)".into()), "{steps:?}");
    assert!(steps.iter().all(|step| !step.contains("precompile")), "{steps:?}");
}

magma_build_tests::on_both_platforms!(a_header_is_precompiled_only_if_a_second_copy_adds_nothing);

#[test]
fn a_header_beside_a_file_wins_over_the_precompiled_one() {
    let sandbox = Sandbox::shared();
    let own = "+#ifdef MAGMA_INTERNAL_H\n+#error the precompiled header came first\n+#endif\n\
        +#include \"../control/magma_internal.h\"\n";
    sandbox.write("own.patch", format!("--- /dev/null\n+++ b/interface_cuda/magma_internal.h\n@@ -0,0 +1,4 @@\n{own}"));
    let (_, steps) =
        sandbox.build_traced(&format!("{} --routines magma_wtime --patch own.patch", Platform::Cuda.flags()));
    assert!(steps.contains(&"copy_v2.cpp (host)".into()), "{steps:?}");
}

/// A header is precompiled for three files and not for one, so the same file is compiled both ways.
fn a_precompiled_header_changes_no_byte(flags: &str, passes: &[&str]) {
    let (many, one) = (Sandbox::cold().prepared(), Sandbox::shared());
    let (package, steps) = many.build_traced(&format!("{flags} --static {TINY},slacpy,dlaset,{HOST_FILES}"));
    for pass in passes {
        assert!(steps.iter().any(|step| step.ends_with(pass)), "{steps:?}");
    }
    let objects = |sandbox: &Sandbox, package: PathBuf| {
        sandbox.unpack(&package, "p");
        sandbox.shell("ar x p/lib/libmagma.a; sha256sum auxiliary.o copy_v2.o dlacpy.o").ok().stdout
    };
    assert_eq!(objects(&many, package), objects(&one, one.build(&format!("{flags} --static {TINY}"))));
}

#[test]
fn a_precompiled_header_changes_no_byte_on_rocm() {
    let passes = ["hip-hipcc.h (precompile gfx942)", "hip-hipcc.h (precompile host)", "plain.h (precompile host)"];
    a_precompiled_header_changes_no_byte(&Platform::Rocm.flags(), &passes);
}

#[test]
fn a_precompiled_header_changes_no_byte_on_the_cpu() {
    a_precompiled_header_changes_no_byte(CPU, &["(precompile cpu)", "plain.h (precompile host)"]);
}

/// The emulator's files have flags of their own, with which they read more headers.
#[test]
fn a_launcher_changes_neither_debug_information_nor_the_list_of_inputs() {
    let sandbox = Sandbox::shared();
    let flags = format!("{CPU} --routines {HOST_FILES} --cxx-flag=-g");
    let [plain, launched] =
        ["", "--launcher env"].map(|more| sandbox.sha256(sandbox.build(&format!("{flags} {more}"))));
    assert_eq!(plain, launched);
}

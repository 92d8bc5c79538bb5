//! `--routines`: exactly the files that are needed.

use std::path::Path;

use magma_build_tests::{Platform, Sandbox};

fn members(sandbox: &Sandbox, package: &Path) -> Vec<String> {
    let root = sandbox.unpack(package, "p");
    sandbox.command("ar").arg("t").arg(root.join("lib/libmagma.a")).ok().stdout.lines().map(String::from).collect()
}

#[test]
fn gemm_is_both_kinds_in_all_precisions_and_nothing_more() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&format!("{} --routines gemm", Platform::Cuda.flags()));
    let expected = "magma_build_info magma_build_errors magma_build_archs auxiliary constants xerbla alloc blas_c_v2 \
        blas_d_v2 blas_s_v2 blas_z_v2 copy_v2 error interface cgemm dgemm sgemm zgemm";
    assert_eq!(members(&sandbox, &package).join(" ").replace(".o", ""), expected);
    assert!(!sandbox.manifest(&package).needs_lapack);
    let link = r#"g++ -shared -Wl,-z,defs,--whole-archive p/lib/libmagma.a -Wl,--no-whole-archive -L"$toolkit/lib" \
        -lcudart -lcublas -lcusparse -o all.so; nm -D --defined-only all.so | grep -cE ' magma(blas)?_[sdcz]gemm$'"#;
    assert_eq!(Platform::Cuda.shell(&sandbox, link).ok().stdout, "8\n");
}

fn a_patch_that_adds_a_call_brings_in_its_file(platform: Platform) {
    let sandbox = Sandbox::shared();
    // magma_wtime is in the index; magma_added is in a file that only the patch knows to define it.
    let caller = "\nextern \"C\" int magma_added();\nextern \"C\" double magma_caller()\n{ return magma_wtime() + magma_added(); }\n";
    sandbox.patch("caller.patch", "control/xerbla.cpp", |text| format!("{text}{caller}"));
    let callee = sandbox.patch("callee.patch", "control/abs.cpp", |text| {
        format!("{text}\nextern \"C\" int magma_added()\n{{ return 1; }}\n")
    });
    // As an editor on Windows would save it.
    sandbox.write("callee.patch", format!("\u{feff}{}", sandbox.read(callee).trim_end().replace('\n', "\r\n")));

    let flags = format!("{} --static", platform.tiny());
    let before = members(&sandbox, &sandbox.build(&flags));
    let after = members(&sandbox, &sandbox.build(&format!("{flags} --patch caller.patch --patch callee.patch")));
    assert_eq!(after.iter().filter(|member| !before.contains(member)).collect::<Vec<_>>(), ["abs.o", "magma_timer.o"]);
    assert!(sandbox.shell("cat p/info/recipe/patches/??-callee.patch").ok().stdout.contains("magma_added()\n"));
    sandbox
        .magma_build("build --patch caller.patch")
        .words(&flags)
        .fails(1, &["cannot link", "undefined reference to `magma_added'"]);
}

magma_build_tests::on_both_platforms!(a_patch_that_adds_a_call_brings_in_its_file);

#[test]
fn routines_come_from_what_a_consumer_imports() {
    let sandbox = Sandbox::shared();
    sandbox.write(
        "user.c",
        "void magmablas_dlacpy(void), magma_wtime(void); void f(void) { magmablas_dlacpy(); magma_wtime(); }",
    );
    sandbox.shell("gcc -fPIC -c user.c; gcc -shared -s user.o -o libuser.so; ar q libuser.a user.o").ok();
    for file in ["user.o", "libuser.so", "libuser.a"] {
        let plan =
            sandbox.magma_build(&format!("plan --json {} --routines-from {file}", Platform::Cuda.flags())).ok().json();
        assert_eq!(plan[0]["routines"], serde_json::json!(["magma_wtime", "magmablas_dlacpy"]));
    }
    let members = members(&sandbox, &sandbox.build(&format!("{} --routines-from libuser.so", Platform::Cuda.flags())));
    assert!(
        ["dlacpy.o", "magma_timer.o"].iter().all(|name| members.iter().any(|member| member == name)),
        "{members:?}"
    );
    sandbox
        .magma_build("plan --arch sm_90 --routines-from /bin/sh")
        .fails(2, &["no call of a MAGMA function was found"]);
}

fn planned(sandbox: &Sandbox, flags: &str) -> String {
    let plan = sandbox.magma_build(&format!("plan --json {} {flags}", Platform::Cuda.flags())).ok().json();
    plan[0]["routines"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn routines_come_from_folders_of_sources_and_from_several_objects() {
    let sandbox = Sandbox::shared();
    sandbox
        .write("app/a.CPP", "\u{feff}#include <magma_v2.h>\r\n// magma_sgemm\r\nvoid magma_mine() { magma_dgemm(); }");
    sandbox.write("app/kernels/b.hip", "magmablas_dlacpy(); magma_int_t n = magma_roundup(1, 2);");
    sandbox.write("app/c.F", "C     call magmaf_sgesv()\n      CALL MAGMAF_DGESV()\n");
    for left_out in
        [".git/d.c", "notes.md", "build/CMakeFiles/e.c", "build/f.c", "magma/include/magma_v2.h", "magma/g.c"]
    {
        sandbox.write(&format!("app/{left_out}"), "magma_zgemm();");
    }
    assert_eq!(
        planned(&sandbox, "--routines-from app --routines sgemm"),
        "magma_dgemm magmablas_dlacpy magmaf_dgesv_ sgemm"
    );

    sandbox.write("calls.c", "void magma_wtime(void), magma_mine(void); void f(void) { magma_wtime(); magma_mine(); }");
    sandbox.write("mine.c", "void magma_mine(void) {}");
    sandbox.write("loads.c", "#include <dlfcn.h>\nint main(void) { return !dlsym(0, \"magma_dgeev\"); }");
    sandbox.shell("gcc -c calls.c mine.c; gcc -s loads.c -o loads").ok();
    assert_eq!(planned(&sandbox, "--routines-from calls.o --routines-from mine.o"), "magma_wtime");
    assert_eq!(planned(&sandbox, "--routines-from loads"), "magma_dgeev");
    for (path, message) in
        [("app/notes.md", "not a 64-bit ELF file"), ("absent", "No such file"), ("mine.c", "no call")]
    {
        sandbox.magma_build("plan --arch sm_90 --routines-from").arg(path).fails(2, &[message, "give source files"]);
    }
}

#[test]
fn a_source_may_call_a_routine_that_only_the_users_patch_has() {
    let sandbox = Sandbox::shared();
    sandbox.patch("my.patch", "control/abs.cpp", |text| {
        format!("{text}\nextern \"C\" int\nmagma_added()\n{{ return 1; }}\n")
    });
    sandbox.write("user.c", "int main() { magma_int_t n = magma_init() + magma_added(); }");
    assert_eq!(planned(&sandbox, "--routines-from user.c"), "magma_init");
    assert_eq!(planned(&sandbox, "--routines-from user.c --patch my.patch"), "magma_added magma_init");
}

#[test]
fn a_fortran_wrapper_brings_only_its_own_routine() {
    let sandbox = Sandbox::shared();
    sandbox.write("user.f90", "subroutine f(a)\nn = magmaf_dmalloc(a, 1)\ncall magmablasf_dlaset(a)\nend");
    sandbox.shell("gfortran -c user.f90").ok();
    assert_eq!(planned(&sandbox, "--routines-from user.o"), "magmablasf_dlaset_ magmaf_dmalloc_");
    for flags in ["--routines-from user.o", "--routines dlaset --fortran"] {
        let package = sandbox.build(&format!("{} {flags}", Platform::Cuda.flags()));
        sandbox.magma_build("verify --routines-from user.o").arg(&package).ok();
        assert!(!members(&sandbox, &package).contains(&"dlacpy.o".to_owned()), "{flags}");
    }
}

#[test]
fn verify_names_the_routines_that_a_shared_library_would_miss() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&Platform::Cuda.tiny());
    let code = "void magmablas_dlacpy(void), magma_dgeev(void); void f(void) { magmablas_dlacpy(); magma_dgeev(); }";
    sandbox.write("user.c", code);
    sandbox.write("user.f90", "use magma2\nend");
    sandbox
        .shell("gcc -fPIC -shared user.c -o libuser.so; gcc -fPIC -shared -Dmagma_dgeev=magma_init user.c -o ok.so")
        .ok();
    let verify = |file: &str| sandbox.magma_build("verify --routines-from").arg(file).arg(&package);
    verify("libuser.so").fails(1, &["lacks magma_dgeev\n", "--routines magma_dgeev added"]);
    verify("user.f90").fails(1, &["lacks MAGMA's Fortran modules", "--fortran"]);
    assert!(verify("ok.so").ok().stdout.ends_with("has the 2 routines that are called\n"));
}

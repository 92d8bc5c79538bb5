//! What a cluster's users expect beside the library: Fortran modules, a modulefile, and a word about this machine.

use magma_build_tests::{CPU, Platform, Sandbox, tools};

#[test]
fn a_fortran_program_solves_a_system_once_the_module_is_loaded() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&format!("{CPU} --routines dgesv_gpu --fortran --shared"));
    assert!(sandbox.manifest(&package).fortran);
    // Lua, Lmod and the shell must all take this for text.
    let prefix = sandbox.path(r#"a "b" ]] \ é"#);
    sandbox.magma_build("install --modulefile modules/magma/2.9.0.lua --prefix").arg(&prefix).arg(&package).ok();
    let script = r#"eval "$(MODULEPATH=$PWD/modules /usr/share/lmod/lmod/libexec/lmod bash load magma)"
        [ "$MAGMA_DIR" = "$prefix" ]
        gfortran -std=f2008 -Wall -Werror -I"$MAGMA_DIR/include" "$source" -lmagma -o solve; ./solve"#;
    let run = sandbox.shell(script).env("source", tools::repository().join("examples/fortran/solve.F90"));
    assert_eq!(run.env("prefix", &prefix).ok().stdout, "  1.000  2.000  3.000\n");

    let again = Sandbox::warm();
    let rebuilt = again.build(&format!("{CPU} --routines dgesv_gpu --fortran --shared"));
    assert_eq!(again.sha256(rebuilt), sandbox.sha256(&package));
    let build = sandbox.magma_build(&format!("build {CPU} --routines dgesv_gpu --fortran"));
    build.env("FC", "gcc").fails(1, &["needs gfortran", "set FC"]);
}

#[test]
fn a_fortran_program_starts_with_a_cuda_package() {
    let sandbox = Sandbox::shared();
    sandbox.unpack(&sandbox.build("--toolkit 13.0 --arch sm_90 --routines dlacpy --fortran --shared"), "magma");
    let program = "program start\nuse magma\ncall magmaf_init()\nprint '(a)', 'started'\nend";
    sandbox.write("start.f90", program);
    let script = r#"export LD_LIBRARY_PATH=magma/lib:$toolkit/lib
        gfortran -Imagma/include start.f90 -Lmagma/lib -lmagma -o start; ./start"#;
    assert!(Platform::Cuda.shell(&sandbox, script).ok().stdout.contains("started"));
}

#[test]
fn a_modulefile_that_cannot_serve_leaves_nothing_installed() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&Platform::Cuda.tiny());
    sandbox.write("file", "");
    let install = |file: &str| sandbox.magma_build("install --prefix magma --modulefile").arg(file).arg(&package);
    install("modules/magma").fails(2, &["ends in .lua"]);
    install("file/magma.lua").fails(1, &["file"]);
    assert!(!sandbox.path("magma").exists());
}

#[test]
fn install_points_pkg_config_at_this_machines_toolkit_and_warns_of_what_is_missing() {
    let sandbox = Sandbox::shared();
    let package = sandbox.build(&Platform::Cuda.tiny());
    std::os::unix::fs::symlink(tools::cuda_13(), sandbox.path("my cuda")).unwrap();
    let install = |package| sandbox.magma_build("install --prefix magma").arg(package);
    let run = install(&package).env("CUDA_PATH", sandbox.path("my cuda")).ok();
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    // With no -DADD_, and no word to pkg-config about the toolkit.
    sandbox.write(
        "a.c",
        "#include <magma_lapack.h>\n#include <magma_v2.h>\nint main(void) { return magma_num_gpus() < 0; }",
    );
    sandbox.shell("gcc -fsyntax-only -w a.c -Imagma/include -I'my cuda/include'").ok();
    let compile = r#"eval "gcc -w a.c $(PKG_CONFIG_PATH=magma/lib/pkgconfig pkg-config --cflags --libs magma)""#;
    sandbox.shell(compile).ok();

    install(&package).env("MAGMA_BUILD_CACHE", "/nowhere").ok().says(&["needs libcudart.so.13", "CUDA_HOME"]);
}

#[test]
fn a_folder_or_a_conda_package_is_told_from_a_tarball() {
    let sandbox = Sandbox::shared();
    sandbox.unpack(&sandbox.build(&Platform::Cuda.tiny()), "unpacked");
    sandbox.shell("python3 -m zipfile -c magma.conda unpacked/info").ok();
    for command in ["verify", "install --prefix magma"] {
        let run = |path: &str| sandbox.magma_build(command).arg(path);
        run("magma.conda").fails(1, &["a conda package", "micromamba"]);
        run("dist").fails(1, &["a folder", "one tarball"]);
    }
    sandbox.magma_build("install --prefix magma unpacked").fails(1, &["an unpacked package"]);
    sandbox.magma_build("verify unpacked").ok();
}

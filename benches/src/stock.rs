//! MAGMA's own CMake build, mended only as far as it needs to work.

use std::collections::BTreeSet;

use magma_build_tests::{Platform, Sandbox, tools};

/// Sets up the source with only `files` in its library, and gives the script that builds it.
pub fn prepare(sandbox: &Sandbox, platform: Platform, archs: &str, files: &BTreeSet<&str>) -> String {
    // The same source patches as ours; CMake 4 has no old behaviour of that policy; and the script
    // that tells ROCm's version only looks in /opt/rocm.
    let mend = r#"tar -xf "$archive"; cd magma-2.9.0
        for name in ../ours/info/recipe/patches/*; do patch -sp1 <"$name"; done
        sed -i /CMP0037/d CMakeLists.txt
        printf '#!/bin/sh\necho 60400\n' >tools/get-rocm-version.sh"#;
    sandbox.shell(mend).env("archive", tools::source_archive()).ok();

    let list = format!("magma-2.9.0/CMake.src.{}", if platform == Platform::Cuda { "cuda" } else { "hip" });
    let text = sandbox.read(&list);
    let (library, rest) = text.split_once("\n)\n").unwrap();
    let kept: Vec<_> = library.lines().filter(|line| line.starts_with("set(") || files.contains(line)).collect();
    sandbox.write(&list, format!("{}\n)\n{rest}", kept.join("\n")));

    let options = match platform {
        Platform::Cuda => format!(
            "-DCMAKE_CUDA_COMPILER=$toolkit/bin/nvcc -DCUDAToolkit_ROOT=$toolkit -DCMAKE_CUDA_ARCHITECTURES='{}' \
             -DCMAKE_CUDA_FLAGS='--compress-mode=size -Xfatbin=-compress-all'",
            archs.split(' ').map(|arch| format!("{}-real", &arch[3..])).collect::<Vec<_>>().join(";")
        ),
        // MAGMA's GPU_TARGET drops most gfx names; HIP's own CMake package takes them as GPU_TARGETS.
        Platform::Rocm => format!(
            "-DMAGMA_ENABLE_HIP=ON -DCMAKE_CXX_COMPILER=hipcc -DGPU_TARGETS='{}' -DCMAKE_CXX_FLAGS=--offload-compress",
            archs.replace(' ', ";")
        ),
    };
    format!(
        "cmake -S magma-2.9.0 -B stock -G Ninja -DCMAKE_BUILD_TYPE=Release -DUSE_FORTRAN=OFF -DBUILD_SHARED_LIBS=OFF \
         -DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON {options} && ninja -C stock -j$(nproc) magma"
    )
}

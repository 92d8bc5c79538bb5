//! MAGMA's own CMake build, changed only as far as it needs to work.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use magma_build_tests::{Platform, Sandbox};

use crate::cold::Row;
use crate::ours::Ours;

/// Stock cannot choose routines. It is given the files and the patches that a build of ours had.
pub struct Sources<'a> {
    program: &'a Path,
    /// By the routines and the usual architecture: the files, and a sandbox whose cache has the patched source.
    known: HashMap<(&'static str, &'static str), (BTreeSet<String>, Sandbox)>,
}

impl<'a> Sources<'a> {
    pub fn new(program: &'a Path) -> Self {
        Self { program, known: HashMap::new() }
    }

    /// Sets up the source in `sandbox`, and gives the script that builds it. `more` are options for CMake.
    pub fn prepare(&mut self, sandbox: &Sandbox, row: &Row, more: &str) -> String {
        let arch = if row.platform == Platform::Cuda { "sm_90" } else { "gfx942" };
        let (files, first) = self.known.entry((row.routines, arch)).or_insert_with(|| {
            let first = Sandbox::cold();
            let build =
                Ours::new(&first, row.platform, self.program).build("finding the files", arch, row.routines, "");
            (build.files().into_iter().map(str::to_owned).collect(), first)
        });
        unpack(sandbox, row.platform, files, &first.cache);
        script(row.platform, row.archs, more)
    }
}

/// The source, with only `files` in its library.
fn unpack(sandbox: &Sandbox, platform: Platform, files: &BTreeSet<String>, our_cache: &Path) {
    // The same patched source as ours; CMake 4 has no old behaviour of that policy; and the script
    // that tells ROCm's version only looks in /opt/rocm.
    let adapt = r#"cp -r "$0"/trees-v2/*/magma magma-2.9.0; cd magma-2.9.0
        sed -i /CMP0037/d CMakeLists.txt
        printf '#!/bin/sh\necho 60400\n' >tools/get-rocm-version.sh"#;
    sandbox.shell(adapt).arg(our_cache).ok();

    let list = format!("magma-2.9.0/CMake.src.{}", if platform == Platform::Cuda { "cuda" } else { "hip" });
    let text = sandbox.read(&list);
    let (library, rest) = text.split_once("\n)\n").unwrap();
    let kept: Vec<_> = library.lines().filter(|line| line.starts_with("set(") || files.contains(*line)).collect();
    sandbox.write(&list, format!("{}\n)\n{rest}", kept.join("\n")));
}

fn script(platform: Platform, archs: &str, more: &str) -> String {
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
         -DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON {options} {more} && ninja -C stock -j1 magma"
    )
}

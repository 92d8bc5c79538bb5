//! A seeded series of edits: after each, a build with the cache of all before it gives the bytes of a cold one.

use std::collections::HashMap;

use magma_build_tests::sources::TRIMMED;
use magma_build_tests::{Sandbox, tools};

/// What can be edited, and how many states each has.
const EDITS: [(&str, u64); 11] = [
    ("host source", 3),
    ("kernel source", 3),
    ("source header", 2),
    ("outside header", 3),
    ("shadowing header", 2),
    ("optional header", 2),
    ("flag", 3),
    ("patch", 3),
    ("wrapper", 3),
    ("architectures", 3),
    ("format", 2),
];

type State = [u64; EDITS.len()];

/// MAGMA's own files, with one kernel and the host files that every package has.
fn set_up(sandbox: &Sandbox) {
    let script = r#"mkdir stock mine first
        tar -xf "$archive" -C stock --strip-components=1 --wildcards '*/include/*.h' '*/control/*.h' '*/magmablas/dlacpy.cu' \
            '*/control/'{auxiliary,constants,xerbla}.cpp '*/interface_cuda/'{alloc.cpp,copy_v2.cpp,interface.cpp,error.*}
        rm -r stock/sparse*; cd stock; echo "set(libmagma_all $(echo */*.cpp */*.cu))" >CMake.src.cuda
        cp -r . ../magma"#;
    sandbox.shell(script).env("archive", tools::source_archive()).ok();
}

/// Makes the files those of `state`, and gives the flags that build it. Each state puts a text of its own in the library.
fn enter(sandbox: &Sandbox, state: State) -> String {
    let [host, kernel, header, outside, shadow, optional, flag, patch, wrapper, archs, format] = state;
    let append = |file: &str, more: String| {
        sandbox.write(&format!("magma/{file}"), sandbox.read(format!("stock/{file}")) + &more);
    };
    let reads = |name: &str, own: u64| {
        format!(
            "\n#include <outside.h>\n#if __has_include(<optional.h>)\n#define OPTIONAL 1\n#else\n#define OPTIONAL 0\n#endif\n\
             extern const int magma_{name}[] = {{ {own}, HEADER, OUTSIDE, OPTIONAL, FLAG, WRAPPER }};\n"
        )
    };
    append("control/auxiliary.cpp", reads("host", host));
    append("magmablas/dlacpy.cu", reads("kernel", kernel));
    let guarded = format!("#ifndef MAGMA_INTERNAL_H\n#define HEADER {header}\n#endif\n");
    sandbox.write("magma/control/magma_internal.h", guarded + &sandbox.read("stock/control/magma_internal.h"));
    sandbox.write("mine/outside.h", format!("#define OUTSIDE {outside}\n"));
    for (file, exists) in [("first/outside.h", shadow), ("first/optional.h", optional)] {
        let path = sandbox.write(file, "#define OUTSIDE 9\n");
        if exists == 0 {
            std::fs::remove_file(path).unwrap();
        }
    }
    let added = format!("+#include <outside.h>\n+#undef OUTSIDE\n+#define OUTSIDE {}\n", 10 + patch);
    let target = if patch == 2 { "control/outside.h" } else { "control/unused.h" };
    sandbox.write(
        "my.patch",
        format!("--- /dev/null\n+++ b/{target}\n@@ -0,0 +1,3 @@\n{}", added.replace("include", "include_next")),
    );
    sandbox.script("c++", &format!("exec g++ -DWRAPPER={wrapper} \"$@\""));

    let folders = ["first", "mine"].map(|folder| format!("-I{}", sandbox.path(folder).display()));
    let host_flags =
        folders.iter().cloned().chain([format!("-DFLAG={}", flag % 2)]).map(|flag| format!(" --cxx-flag={flag}"));
    let device_flags =
        folders.iter().cloned().chain([format!("-DFLAG={}", flag / 2)]).map(|flag| format!(" --device-flag={flag}"));
    format!(
        "build --force --toolkit 13.0 --source magma {TRIMMED} --format {} --arch {} {} {}",
        ["dir", "zst"][format as usize],
        ["90", "80", "80,90"][archs as usize],
        if patch == 0 { "" } else { "--patch my.patch" },
        host_flags.chain(device_flags).collect::<String>()
    )
}

/// MAGMA_BUILD_TEST_EDITS=200 makes this the long run, and MAGMA_BUILD_TEST_SEED another one.
#[test]
fn a_warm_build_gives_the_bytes_of_a_cold_one_after_any_edit() {
    let number = |name: &str, default: u64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (edits, mut random) =
        (number("MAGMA_BUILD_TEST_EDITS", 6), fastrand::Rng::with_seed(number("MAGMA_BUILD_TEST_SEED", 11)));
    let warm = Sandbox::cold();
    set_up(&warm);
    let (mut history, mut cold_results) = (vec![State::default()], HashMap::new());
    let build = |state: State, cache: &Sandbox| {
        let build = warm.magma_build(&enter(&warm, state)).env("CXX", warm.path("c++"));
        let build = build.env("MAGMA_BUILD_CACHE", &cache.cache).arg("--out").arg(cache.path("dist"));
        // For a folder, this is the name and the checksum of each file in it.
        let checksums = r#"cd "$(dirname "$0")"; find "$(basename "$0")" -type f | sort | xargs sha256sum"#;
        warm.shell(checksums).arg(build.ok().stdout.trim()).ok().stdout
    };
    cold_results.insert(history[0], build(history[0], &warm));
    for round in 1..=edits {
        let mut state = *history.last().unwrap();
        // Going back is where an old entry in the cache looks most like the right one.
        let what = if round % 3 == 0 {
            state = history[random.usize(history.len().saturating_sub(6)..history.len() - 1)];
            "back"
        } else {
            let edit = random.usize(..EDITS.len());
            state[edit] = (state[edit] + random.u64(1..EDITS[edit].1)) % EDITS[edit].1;
            EDITS[edit].0
        };
        history.push(state);
        let cold = cold_results.entry(state).or_insert_with(|| {
            let cold = Sandbox::cold();
            // Only the toolchain's probe is spared.
            cold.command("cp").arg("-r").arg(warm.cache.join("notes-v2")).arg(&cold.cache).ok();
            build(state, &cold)
        });
        assert_eq!(build(state, &warm), *cold, "edit {round}: {what}, to {state:?}");
        println!("edit {round}: {what}, to {state:?}");
    }
    let different: std::collections::HashSet<_> = cold_results.values().collect();
    assert!(different.len() * 2 > cold_results.len(), "the edits changed too little");
}

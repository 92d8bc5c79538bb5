//! The emulator reports the classic mistakes of a GPU program, and lets the sound twin of each pass.

use magma_build_tests::{Cmd, Platform, Sandbox, TINY, on_both_platforms, tools};

/// Each mistake in tests/fixtures/mistakes.cu, and what its report must say. `%` stands for `cuda` or `hip`.
const REPORTED: [(&str, &[&str]); 20] = [
    ("host-reads-device", &["the host touches memory at offset 0 of device allocation 1 (32 bytes"]),
    ("kernel-reads-host", &["kernel mistake_copy, thread (0, 0, 0)", "reads 4 bytes", "ordinary host memory"]),
    ("kernel-reads-heap", &["kernel mistake_copy", "ordinary host memory"]),
    ("device-variable", &["kernel mistake_use_variable", "a null pointer"]),
    ("one-past-the-end", &["mistake_fill, thread (8, 0, 0)", "up to 4 bytes past the end of device allocation 1"]),
    ("one-before-the-start", &["kernel mistake_fill", "from 4 bytes before the start of device allocation 1"]),
    ("past-pinned", &["mistake_copy, thread (7, 0, 0)", "past the end of pinned allocation 3"]),
    ("misaligned", &["kernel mistake_wide", "not a multiple of 8"]),
    ("past-static-shared", &["kernel mistake_static_shared", "offset 32 of the shared variable `first`, which has 32"]),
    ("past-dynamic-shared", &["kernel mistake_dynamic_shared", "offset 32 of dynamic shared memory, which has 32"]),
    ("use-after-free", &["kernel mistake_copy", "device allocation 2", "which has been freed"]),
    ("host-uses-freed-pinned", &["the host touches", "pinned allocation 3", "which has been freed"]),
    ("copy-past-the-end", &["%Memcpy uses its destination up to 4 bytes past the end of device allocation 1"]),
    ("copy-in-wrong-direction", &["%Memcpy uses its source", "ordinary host memory"]),
    ("blas-on-host-memory", &["blasScopy uses its x", "ordinary host memory"]),
    ("streams-race", &["mistake_fill on stream 1 writes and mistake_copy on stream 2 reads", "allocation 2"]),
    ("streams-overlap", &["%MemsetAsync on stream 2 writes and mistake_fill on stream 1 writes", "offset 12"]),
    ("streams-count", &["two streams race", "mistake_count on stream 2", "mistake_fill on stream 1 writes"]),
    ("non-blocking-stream", &["two streams race", "on the default stream", "mistake_fill on stream 3 writes"]),
    ("shared-race", &["mistake_shared_race has a race on shared memory: thread (127, 0, 0)", "`value`"]),
];

/// These read a result before it is there.
const STALE: [&str; 3] = ["read-before-sync", "managed-before-sync", "source-changed-before-sync"];

const MAIN: &str = "#include <stdio.h>\nint mistake(const char*, _Bool);\n\
    int main(int count, char** words) { printf(\"%d\", mistake(words[1], count > 2)); }\n";

/// A program that makes the mistake which its first argument names, or with a second argument does not.
fn program(sandbox: &Sandbox, platform: Platform) -> impl Fn(&str) -> Cmd {
    let kernels = std::fs::read_to_string(tools::repository().join("tests/fixtures/mistakes.cu")).unwrap();
    let (file, kernels) = match platform {
        Platform::Cuda => ("magmablas/dlacpy.cu", kernels),
        Platform::Rocm => ("magmablas_hip/dlacpy.hip.cpp", kernels.replace("cuda", "hip").replace("cublas", "hipblas")),
    };
    sandbox.patch("mistakes.patch", file, |text| format!("{text}{kernels}"));
    sandbox
        .unpack(&sandbox.build(&format!("{} {TINY} --static --patch mistakes.patch", platform.emulated())), "prefix");
    sandbox.write("main.c", MAIN);
    platform
        .shell(sandbox, "gcc main.c -o program $(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --libs magma)")
        .ok();
    move |words| platform.shell(sandbox, &format!("ulimit -c 0; exec env {words}"))
}

fn each_mistake_is_caught_and_its_twin_passes(platform: Platform) {
    let sandbox = Sandbox::shared();
    let run = program(&sandbox, platform);
    let prefix = if platform == Platform::Cuda { "cuda" } else { "hip" };
    for name in REPORTED.map(|(name, _)| name).into_iter().chain(STALE).chain(["warp-race"]) {
        assert_eq!(run(&format!("MAGMA_CPU_RACES=1 ./program {name} sound")).ok().stdout, "7", "{name}");
    }
    for (name, parts) in REPORTED {
        let races = u8::from(name == "shared-race");
        let found = run(&format!("MAGMA_CPU_RACES={races} ./program {name}")).run();
        let is_named = parts.iter().all(|part| found.stderr.contains(&part.replace('%', prefix)));
        assert!(found.code != Some(0) && is_named, "{name}: {found:?}");
    }
    for name in STALE {
        assert_eq!(run(&format!("./program {name}")).ok().stdout, "0", "{name}");
    }
    // The answer is right whichever thread has its turn first, so only the slower check sees the race.
    assert_eq!(run("./program shared-race").ok().stdout, "7");

    // A wavefront runs in step, and a warp need not.
    let within_a_warp = run("MAGMA_CPU_RACES=1 ./program warp-race").run();
    assert_eq!(within_a_warp.stderr.contains("has a race on shared memory"), platform == Platform::Cuda);

    let widths: &[_] = match platform {
        Platform::Cuda => &[("", "32"), ("rtx-4090", "32")],
        Platform::Rocm => &[("", "64"), ("MI250X", "64"), ("RX7900XTX", "32")],
    };
    for (gpu, lanes) in widths {
        assert_eq!(run(&format!("MAGMA_CPU_GPU={gpu} ./program warp-size")).ok().stdout, *lanes, "{gpu}");
    }
    let unknown = run("MAGMA_CPU_GPU=H101 ./program warp-size").run();
    assert_ne!(unknown.code, Some(0));
    unknown.says(&["MAGMA_CPU_GPU is `H101`", "H100, A100, RTX4090, T4", "MI300X, MI250X, RX7900XTX"]);
}

on_both_platforms!(each_mistake_is_caught_and_its_twin_passes);

//! Each kernel's machine code in an object file, extracted with the vendors' own tools.

use std::collections::BTreeMap;
use std::path::Path;

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::{Platform, Sandbox};

/// By the object's stem, the architecture and the function's name.
pub type Kernels = BTreeMap<(String, String, String), Vec<u8>>;

const EXTRACT_CUDA: &str = r#"
for member in *.o; do
    grep -qF .nv_fatbin "$member" || continue
    mkdir one; (cd one; cuobjdump -xelf all "../$member" >/dev/null)
    for cubin in one/*.cubin; do arch=${cubin%.cubin}; mv "$cubin" "code/${member%%.*}@${arch##*.}"; done
    rmdir one
done"#;

const EXTRACT_HIP: &str = r#"
bundler=$(hipcc -print-prog-name=clang-offload-bundler)
for member in *.o; do
    grep -qF .hip_fatbin "$member" || continue
    objcopy -O binary -j .hip_fatbin "$member" bundle
    for target in $("$bundler" -list -type=o -input=bundle | grep gfx); do
        "$bundler" -unbundle -type=o -input=bundle -targets="$target" -output="code/${member%%.*}@${target##*--}"
    done
done"#;

/// Every function in the device code of a static library in the sandbox.
pub fn read(sandbox: &Sandbox, platform: Platform, archive: &Path) -> Kernels {
    // One at a time, since a host file and a kernel file may share a name.
    let unpack = r#"rm -rf members; mkdir -p members/code; cd members; ar x "$archive"
        for name in $(ar t "$archive" | sort | uniq -d); do
            for count in 1 2; do ar xN "$count" "$archive" "$name"; mv "$name" "${name%.o}.$count.o"; done
        done"#;
    let extract = if platform == Platform::Cuda { EXTRACT_CUDA } else { EXTRACT_HIP };
    platform.shell(sandbox, &format!("{unpack}{extract}")).env("archive", archive).ok();
    let mut kernels = Kernels::new();
    for entry in std::fs::read_dir(sandbox.path("members/code")).unwrap().flatten() {
        let (name, bytes) = (entry.file_name().into_string().unwrap(), std::fs::read(entry.path()).unwrap());
        let (file, arch) = name.split_once('@').unwrap();
        let code = object::File::parse(bytes.as_slice()).unwrap();
        for symbol in code.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0) {
            // nvcc numbers its helper routines, which lie inside the kernel that calls them.
            let Some(name) = symbol.name().ok().filter(|name| !name.starts_with('$')) else { continue };
            let section = code.section_by_index(symbol.section_index().unwrap()).unwrap();
            let instructions = section.data_range(symbol.address(), symbol.size()).unwrap().unwrap();
            kernels.insert((file.into(), arch.into(), name.into()), instructions.to_vec());
        }
    }
    kernels
}

/// How many functions differ, or are on one side only, in each file and architecture.
pub fn differences(ours: &Kernels, stock: &Kernels) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    let changed = stock.keys().filter(|key| ours.get(*key) != stock.get(*key));
    for (file, arch, _) in changed.chain(ours.keys().filter(|key| !stock.contains_key(*key))) {
        *counts.entry(format!("{file} ({arch})")).or_default() += 1;
    }
    counts
}

//! Prints a table of `data/` from whole-library builds; docs/architecture.md has the commands.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};

const USAGE: &str = "usage: tables symbols CUDA_ARCHIVE | tables copies RELEASE_FOLDER | \
    tables costs CUDA_TRACE CUDA_ARCHIVE HIP_TRACE HIP_ARCHIVE";

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["symbols", archive] => print!("{}", magma_build::maintenance::symbol_index(Path::new(archive))?),
        ["copies", release] => print!("{}", magma_build::maintenance::released_copies(Path::new(release))?),
        ["costs", cuda_trace, cuda_archive, hip_trace, hip_archive] => {
            let columns = [
                seconds(cuda_trace, "compute_")?,
                seconds(cuda_trace, "sm_")?,
                seconds(hip_trace, "gfx")?,
                kilobytes(cuda_archive, |all, device| all - device)?,
                kilobytes(cuda_archive, |_, device| device)?,
                kilobytes(hip_archive, |all, device| all - device)?,
                kilobytes(hip_archive, |_, device| device)?,
            ];
            println!(
                "# Made by the `tables` example, from builds for one architecture. Columns: kernel file, processor"
            );
            println!(
                "# seconds of CUDA's front end, of ptxas and of HIP's device side, then the kB of host code and of"
            );
            println!("# device code in its CUDA object, and the same in its HIP object.");
            for file in columns[0].keys() {
                let cell = |column: &BTreeMap<String, f64>| column.get(file).map(|value| format!("{value:.2}"));
                let cells: Option<Vec<_>> = columns.iter().map(cell).collect();
                println!(
                    "{file}\t{}",
                    cells.ok_or(format!("{file} is not in every input; build with an empty cache"))?.join("\t")
                );
            }
        }
        _ => return Err(USAGE.into()),
    }
    Ok(())
}

fn stem(path: &str) -> String {
    path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default().to_owned()
}

fn seconds(trace: &str, action: &str) -> Outcome<BTreeMap<String, f64>> {
    let trace: serde_json::Value = serde_json::from_slice(&fs_err::read(trace)?)?;
    let steps = trace["traceEvents"].as_array().ok_or("not a trace")?.iter().map(|event| &event["args"]);
    let chosen = steps.filter(|step| step["action"].as_str().is_some_and(|name| name.starts_with(action)));
    Ok(chosen.filter_map(|step| Some((stem(step["file"].as_str()?), step["cpu_seconds"].as_f64()?))).collect())
}

/// `part` is given an object's size, and that of its device code.
fn kilobytes(archive: &str, part: fn(u64, u64) -> u64) -> Outcome<BTreeMap<String, f64>> {
    let bytes = fs_err::read(archive)?;
    let mut sizes = BTreeMap::new();
    for member in ArchiveFile::parse(bytes.as_slice())?.members() {
        let member = member?;
        let object = ElfFile64::<LittleEndian>::parse(member.data(bytes.as_slice())?)?;
        let device = [".nv_fatbin", ".hip_fatbin"].iter().find_map(|name| object.section_by_name(name));
        let size = part(member.size(), device.map_or(0, |section| section.size()));
        *sizes.entry(stem(&String::from_utf8_lossy(member.name()))).or_default() += size as f64 / 1e3;
    }
    Ok(sizes)
}

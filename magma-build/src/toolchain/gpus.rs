//! The GPUs in this machine.

use std::path::Path;

use crate::Result;
use crate::spec::Arch;
use crate::support::runner::{Runner, Tool};

/// Each GPU's name and architecture.
pub(crate) fn detect(host: &Runner) -> Result<Vec<(String, Arch)>> {
    let listing =
        host.answer(&Tool::new("nvidia-smi").args(["--query-gpu=name,compute_cap", "--format=csv,noheader"]))?;
    let mut gpus = nvidia(&listing.unwrap_or_default());
    gpus.extend(amd(Path::new("/sys/class/kfd/kfd/topology/nodes")));
    Ok(gpus)
}

fn nvidia(listing: &str) -> Vec<(String, Arch)> {
    let gpu = |line: &str| {
        let (name, capability) = line.rsplit_once(',')?;
        Some((name.trim().to_owned(), format!("sm_{}", capability.trim().replace('.', "")).parse().ok()?))
    };
    listing.lines().filter_map(gpu).collect()
}

/// The kernel gives major, minor and stepping as two decimal digits each, and 0 for a CPU.
fn amd(nodes: &Path) -> Vec<(String, Arch)> {
    let gpu = |node: std::fs::DirEntry| {
        let properties = std::fs::read_to_string(node.path().join("properties")).ok()?;
        let version: u32 =
            properties.lines().find_map(|line| line.strip_prefix("gfx_target_version "))?.trim().parse().ok()?;
        let name = format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100);
        Some(("AMD GPU".to_owned(), name.parse().ok().filter(|_| version != 0)?))
    };
    std::fs::read_dir(nodes).into_iter().flatten().flatten().filter_map(gpu).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_vendors_listings_are_read() {
        assert_eq!(nvidia("NVIDIA H100, 9.0\nNo devices\n"), [("NVIDIA H100".to_owned(), "sm_90".parse().unwrap())]);
        let nodes = tempfile::tempdir().unwrap();
        crate::support::files::write(&nodes.path().join("0/properties"), "gfx_target_version 0\n").unwrap();
        crate::support::files::write(&nodes.path().join("1/properties"), "simd_count 4\ngfx_target_version 90010\n")
            .unwrap();
        assert_eq!(amd(nodes.path()), [("AMD GPU".to_owned(), "gfx90a".parse().unwrap())]);
    }
}

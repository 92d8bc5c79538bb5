//! Splitting a target into one for each architecture.

use super::{Arch, CudaArch, Target, name};
use crate::support::option_names::PER_ARCH;
use crate::{Error, Result};

/// PTX goes into the package of the machine code with the same number, as `9.0+PTX` means it.
fn groups(archs: &[Arch]) -> Vec<Vec<Arch>> {
    let code = |arch: &Arch| arch.cuda().map(CudaArch::code).unwrap_or_else(|| arch.to_string());
    let mut groups: Vec<Vec<Arch>> = Vec::new();
    for arch in archs {
        match groups.iter_mut().find(|group| code(&group[0]) == code(arch)) {
            Some(group) => group.push(arch.clone()),
            None => groups.push(vec![arch.clone()]),
        }
    }
    groups
}

pub(super) fn split(mut whole: Target) -> Result<Vec<Target>> {
    if whole.backend().is_emulated() {
        return Ok(vec![whole]);
    }
    if whole.name_template == name::DEFAULT_TEMPLATE {
        whole.name_template = name::PER_ARCH_TEMPLATE.into();
    } else if !["{arch}", "{target}"].iter().any(|field| whole.name_template.contains(field)) {
        return Err(Error::usage(format!("with {PER_ARCH}, every package would be named `{}`", whole.name_template))
            .with_hint("put {arch} in the name"));
    }
    let part = |archs: Vec<Arch>| {
        // All of CUDA's architectures share a host object. AMD's share only the optimiser's run for a family.
        let shares = |other: &&Arch| other.optimiser_family() == archs[0].optimiser_family();
        let compiled_with: Vec<_> = whole.archs().iter().filter(shares).cloned().collect();
        let mut target = whole.clone();
        target.name = format!("{}-{}", whole.name, name::arch_label(&archs[..1]));
        target.split_from = Some(whole.name.clone());
        target.recipe.compiled_with = if compiled_with == archs { Vec::new() } else { compiled_with };
        target.recipe.archs = archs;
        target
    };
    Ok(groups(whole.archs()).into_iter().map(part).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ptx_stays_with_its_machine_code_and_each_mode_gets_a_package() {
        let labels =
            |list| groups(&Arch::parse_list(list).unwrap()).iter().map(|g| name::arch_label(g)).collect::<Vec<_>>();
        assert_eq!(labels("8.0 9.0+PTX 9.0a compute_120"), ["sm_80", "sm_90+compute_90", "sm_90a", "compute_120"]);
        assert_eq!(labels("gfx90a:xnack- gfx90a:xnack+"), ["gfx90a_xnack-", "gfx90a_xnack+"]);
    }
}

//! Which patches a target gets.

use std::collections::BTreeSet;

use magma_info::{FIXES, Fix};

use super::Version;
use super::setting::Setting;
use crate::support::text;
use crate::{Error, Result};

const MAX_BYTES: u64 = 64_000_000;
const WITH_FORTRAN: &str = "with --fortran";

macro_rules! builtin {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../patches/", $name, ".patch")))),*] };
}

const BUILTIN: &[(&str, &str)] = builtin!(
    "c-headers",
    "cuda-13-clock-rate",
    "rocm-7",
    "tester-null-workspace",
    "getrs-batched-transpose",
    "batched-solve-long-vector",
    "potrf-batched-upper",
    "blas-beta-zero",
    "gemm-k-zero",
    "hetrs-many-columns",
    "trsv-batched-workspace",
    "trsv-transpose",
    "trsv-stride",
    "gbtrs-batched-strided",
    "heevdx-2stage-upper",
    "shposv-many-columns",
    "trmv-unset-shared",
    "geqrf-batched-wide",
    "geqrf-batched-shared",
    "gesv-rbt-small",
    "getrf-vbatched-tall",
    "geqrf-batched-tall",
    "eigen-range-small",
    "eigen-inner-errors",
    "geqp3-gpu-fixed-columns",
    "geqp3-gpu-workspace",
    "workspace-size",
    "geqrf-batched-fallback",
    "grid-many-columns",
    "gemv-negative-stride",
    "gemv-alpha-zero",
    "geadd2-beta-zero",
    "syrk-other-triangle",
    "potf2-lpin-upper",
    "shposv-status",
    "lu-tiny-pivot",
    "copy-bytes",
    "eigen-interval",
    "eigen-range-nan",
    "gbtrf-rectangular",
    "geev-m-balanced",
    "gels-singular",
    "geqp3-gpu-stale-norms",
    "geqp3-real-fixed-columns",
    "getrf-native-wide",
    "gmres-unchecked",
    "grid-last-part",
    "hetrf-nopiv-pivots",
    "hetrf-other-triangle",
    "mixed-hesv-fallback",
    "orders-zero-and-one",
    "potrf-vbatched-shared",
    "qr-norm-range",
    "refinement-nan",
    "short-workspaces",
    "swapblk-far-pivot",
    "unset-info",
    "wide-offsets",
    "zero-pivot-info",
    "batched-panel-status",
    "blas-alpha-zero",
    "gbtf2-native-tiny-pivot",
    "geqr2x-norms",
    "geqr2x-sizes",
    "hip-complex-division",
    "out-of-core-memory",
    "slag2h-overflow-flag",
    "solve-tiny-pivot",
    "unchecked-allocation",
    "gbtf2-native-rectangular",
    "missing-barriers",
    "potrf-native-early-info",
    "hetrf-pivot-copy",
    "inner-queue-order",
    "potrf-batched-other-triangle",
    "wide-offsets-2-9",
    "gesvd-nan",
    "heevx-huge-matrix",
    "hegst-m-queues",
    "geqp3-dependent-columns",
    "geqr2-batched-generic",
    "lange-norm-range",
    "wide-offsets-drivers",
    "driver-workspace-size",
    "fortran-bindings",
    "fortran-sync-wtime",
    "batched-lu-block-16",
    "no-exceptions"
);

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Patch {
    /// The file's name.
    pub name: String,
    pub text: String,
    /// It is a built-in patch that is applied without being asked for.
    pub automatic: bool,
}

fn header<'a>(patch: &'a str, field: &str) -> &'a str {
    patch.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(": ")).unwrap_or_default()
}

fn lists(patch: &str, field: &str, version: Version) -> bool {
    text::items(header(patch, field)).any(|listed| listed == version.to_string())
}

impl Patch {
    /// Whether a built-in patch is known to fit that release.
    pub fn is_written_for(&self, version: Version) -> bool {
        lists(&self.text, "Versions", version)
    }

    pub fn is_built_in(&self) -> bool {
        BUILTIN.iter().any(|(_, text)| *text == self.text)
    }

    /// The row of the table of fixes, if this is a built-in fix. A user's file of the same name is none.
    pub fn fix(&self) -> Option<&'static Fix> {
        FIXES.iter().find(|fix| self.automatic && self.name.strip_suffix(".patch") == Some(fix.name))
    }

    /// Whether it is the built-in fix of the Fortran modules, which the table of fixes does not list.
    pub fn fixes_fortran(&self) -> bool {
        self.automatic && header(&self.text, "Applied") == WITH_FORTRAN
    }

    /// Whether the copies that it changes are meant to differ from what their templates give.
    pub fn keeps_its_copies(&self) -> bool {
        header(&self.text, "Copies").trim().eq_ignore_ascii_case("as written")
    }

    /// The bug that a built-in patch fixes.
    pub fn reason(&self) -> &str {
        header(&self.text, "Reason")
    }
}

/// Which of MAGMA's known bugs a source is free of, by the names of the fixes.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
pub(crate) struct Fixes {
    /// These were applied, or the source does not need them.
    pub present: Vec<String>,
    /// These could not be applied.
    pub unapplied: Vec<String>,
}

/// Whether a release is known not to have the bug that a fix is for.
pub(crate) fn is_unneeded(fix: &Fix, version: Version) -> bool {
    BUILTIN.iter().any(|(name, text)| *name == fix.name && lists(text, "Unneeded", version))
}

fn builtin((name, text): &(&str, &str), automatic: bool) -> Patch {
    Patch { name: format!("{name}.patch"), text: (*text).to_owned(), automatic }
}

/// Takes the name as `--patch` and as `plan` write it too.
fn find(name: &str) -> Result<&'static (&'static str, &'static str)> {
    let lower = name.to_lowercase();
    let bare = lower.trim_start_matches("builtin:").trim_end_matches(".patch");
    BUILTIN.iter().find(|(known, _)| *known == bare).ok_or_else(|| {
        Error::usage(format!("no built-in patch is called `{name}`"))
            .with_hint(text::did_you_mean(bare, BUILTIN.iter().map(|(known, _)| known)))
    })
}

/// The names in a list of built-in patches, sorted.
pub(super) fn builtin_names(list: &str) -> Result<Vec<String>> {
    let names: Result<BTreeSet<_>> = text::items(list).map(|name| Ok(find(name)?.0.to_owned())).collect();
    Ok(names?.into_iter().collect())
}

/// The built-in patches that this version may need, then the user's in the order given.
pub(super) fn select(
    version: Version,
    fortran: bool,
    without: &[String],
    chosen: Option<&Setting>,
) -> Result<Vec<Patch>> {
    let is_due = |when| when == "always" || when == WITH_FORTRAN && fortran;
    // A release under `Unfixed` has the bug in other code, which the patch does not fit. Its build record lacks the fix.
    let is_for_it = |text| !lists(text, "Unneeded", version) && !lists(text, "Unfixed", version);
    let always = BUILTIN.iter().filter(|(_, text)| is_due(header(text, "Applied")) && is_for_it(text));
    let mut patches: Vec<_> = always.map(|entry| builtin(entry, true)).collect();
    for (value, setting) in chosen.iter().flat_map(|setting| setting.values.iter().map(move |value| (value, setting))) {
        let patch = load(value, setting).map_err(|error| error.at(&setting.origin))?;
        if patches.iter().all(|earlier| earlier.text != patch.text) {
            patches.push(patch);
        }
    }
    for name in without {
        let (_, left_out) = find(name)?;
        patches.retain(|patch| patch.text != *left_out);
    }
    Ok(patches)
}

fn load(value: &str, setting: &Setting) -> Result<Patch> {
    if let Some(name) = value.strip_prefix("builtin:") {
        return Ok(builtin(find(name)?, false));
    }
    let path = setting.path(value)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy().replace(|c| !super::plain::is_plain_char(c), "_");
    Ok(Patch { name, text: text::read_clean(&path, MAX_BYTES)?, automatic: false })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_automatic_patch_is_a_fix_or_only_makes_magma_compile() {
        let automatic = select(crate::spec::data::MAGMA.default, false, &[], None).unwrap();
        let (fixes, others): (Vec<_>, Vec<_>) = automatic.iter().partition(|patch| patch.fix().is_some());
        let names = fixes.iter().map(|patch| patch.name.trim_end_matches(".patch"));
        assert!(names.eq(FIXES.iter().map(|fix| fix.name)));
        let others: Vec<_> = others.iter().map(|patch| &patch.name).collect();
        assert_eq!(
            others,
            ["c-headers.patch", "cuda-13-clock-rate.patch", "rocm-7.patch", "tester-null-workspace.patch"]
        );
    }

    #[test]
    fn a_release_that_has_a_bug_in_other_code_gets_neither_the_patch_nor_the_credit() {
        let (version, fix) =
            ("2.10.0".parse().unwrap(), FIXES.iter().find(|fix| fix.name == "wide-offsets-2-9").unwrap());
        let patches = select(version, false, &[], None).unwrap();
        assert!(patches.iter().all(|patch| patch.name != "wide-offsets-2-9.patch") && !is_unneeded(fix, version));
    }

    #[test]
    fn every_patch_file_is_embedded_and_states_its_reason_and_versions() {
        let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/patches")).unwrap();
        assert_eq!(files.count(), BUILTIN.len());
        for (name, text) in BUILTIN {
            // Errors quote the reason after a sentence of their own.
            assert!(header(text, "Reason").ends_with('.'), "{name}");
            assert!(
                crate::spec::data::MAGMA.releases.keys().any(|version| lists(text, "Versions", *version)),
                "{name}"
            );
            assert!(["always", WITH_FORTRAN, "on request"].contains(&header(text, "Applied")), "{name}");
        }
    }
}

//! Comparing the unoptimised IR that clang makes of one file for two AMD processors.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde::{Deserialize, Serialize};

use crate::support::digest;
use crate::support::text::{self, pattern};

/// The device libraries' constant for the processor. `assert` brings it into every file, whether it is used or not.
const ISA_VERSION: &str = "@__oclc_ISA_version";

static TARGET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?-u)"target-cpu"="[\w-]+" "target-features"="[\w+,-]*""#));
static FUNCTION_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?-u)@(?:"[^"]*"|[\w.$-]+)"#));
/// The types and operations whose cost differs within a family: gfx950 has instructions for them.
static UNEVEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"bfloat|@llvm\.(?:minimum|maximum)"));

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    /// Of the text, without what only names the processor.
    pub digest: String,
    /// The attributes that name it, in the order in which they first appear.
    targets: Vec<String>,
}

impl Fingerprint {
    pub fn of(ir: &[u8]) -> Self {
        let (items, mut targets) = (items(ir), Vec::new());
        let keeps_version = is_used(ISA_VERSION, &items) || UNEVEN.is_match(ir);
        let mut number = |found: &Captures| {
            let target = String::from_utf8_lossy(&found[0]).into_owned();
            let position = targets.iter().position(|known| *known == target).unwrap_or(targets.len());
            targets.extend((position == targets.len()).then_some(target));
            format!("target {position}")
        };
        let digest = match keeps_version {
            true => digest::of_bytes(ir),
            false => digest::of_fields(items.iter().filter(|item| !defines(item, ISA_VERSION)).map(|item| {
                if item.starts_with(b"attributes #") { TARGET.replace(item, &mut number) } else { (*item).into() }
            })),
        };
        Self { digest, targets }
    }

    /// The sed commands that give this IR the attributes of `other`, which has the same digest.
    pub fn edits_to(&self, other: &Self) -> Vec<String> {
        self.targets.iter().zip(&other.targets).flat_map(|(from, to)| [format!("s/{from}/{to}/"), "t".into()]).collect()
    }
}

/// Each function's definition, and each line outside them.
fn items(ir: &[u8]) -> Vec<&[u8]> {
    static ITEM: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m-u)^define .*\n(?:(?:[^}\n].*)?\n)*\}|.+"));
    ITEM.find_iter(ir).map(|item| item.as_bytes()).collect()
}

fn defines(item: &[u8], global: &str) -> bool {
    item.strip_prefix(global.as_bytes()).is_some_and(|rest| rest.starts_with(b" = internal "))
}

/// Whether anything leads to `global` besides functions that no kernel reaches, which the optimiser deletes.
fn is_used(global: &str, items: &[&[u8]]) -> bool {
    let mut others: Vec<_> = items.iter().filter(|item| !defines(item, global)).collect();
    let mut names = vec![global.to_owned()];
    while !names.is_empty() {
        let Ok(mention) = Regex::new(&text::join(names.drain(..).map(|name| regex::escape(&name)), "|")) else {
            return true;
        };
        for user in others.extract_if(.., |item| mention.is_match(item)) {
            let Some(name) = FUNCTION_NAME.find(user).filter(|_| user.starts_with(b"define ")) else { return true };
            if String::from_utf8_lossy(&user[..name.start()]).contains(" amdgpu_") {
                return true;
            }
            names.push(String::from_utf8_lossy(name.as_bytes()).into_owned());
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(gfx: u32, kernel: &str, more: &str) -> Fingerprint {
        let ir = format!(
            "@__oclc_ISA_version = internal constant i32 {gfx}\n{more}\n\
             define weak void @outer() #0 {{\n  call i32 @inner()\n}}\n\n\
             define protected amdgpu_kernel void @kernel() #0 {{\n1:\n\n  {kernel}\n}}\n\
             define internal i32 @inner() #0 {{\n  load i32, ptr @__oclc_ISA_version\n}}\n\
             attributes #0 = {{ nounwind \"target-cpu\"=\"gfx{gfx}\" \"target-features\"=\"+dpp,+of-{gfx}\" }}\n"
        );
        Fingerprint::of(ir.as_bytes())
    }

    #[test]
    fn only_the_processors_name_may_differ() {
        let (first, second) = (of(942, "ret void", ""), of(950, "ret void", ""));
        assert_eq!(first.digest, second.digest);
        assert_eq!(
            first.edits_to(&second)[0],
            r#"s/"target-cpu"="gfx942" "target-features"="+dpp,+of-942"/"target-cpu"="gfx950" "target-features"="+dpp,+of-950"/"#
        );
        assert_ne!(first.digest, of(950, "unreachable", "").digest);
    }

    #[test]
    fn code_that_can_tell_the_processors_apart_differs() {
        for (kernel, more) in [
            ("load i32, ptr @__oclc_ISA_version", ""),
            ("call void @outer()", ""),
            ("ret void", "@table = global ptr @outer"),
            ("fptrunc float %0 to bfloat", ""),
        ] {
            assert_ne!(of(942, kernel, more).digest, of(950, kernel, more).digest, "{kernel}{more}");
        }
    }
}

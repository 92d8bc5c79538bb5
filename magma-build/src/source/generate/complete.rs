//! Making the copies that a user's own tree lacks, and bringing those that it has up to date with its templates.
//!
//! Such a tree has no history that we can read. Where a copy is not what its template gives, one of the two was edited, and
//! only evidence may decide which: the digests of the release, or else the template's other copies.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::lists::MAKEFILE;
use super::memo::Memo;
use super::{Generator, Named, Tables, hip, merge, precisions, released};
use crate::support::cache::Cache;
use crate::support::option_names::PATCH;
use crate::support::{digest, files, text};
use crate::{Cancel, Error, ErrorKind, Result};

/// A copy as its template gives it, and as the tree has it.
struct Pair {
    path: String,
    made: Vec<u8>,
    found: Option<Vec<u8>>,
}

/// What a template's copies say about it.
#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    /// They were all made from one other text, so it is the template that was edited.
    Edited,
    /// At least one copy matches the template, so the other copies were edited.
    Unedited,
    None,
}

/// What became of one template's copies.
#[derive(Default)]
struct Report {
    evidence: BTreeMap<String, Evidence>,
    /// Copies that were taken to have changes of their own.
    kept: Vec<String>,
    conflicts: Vec<String>,
}

impl Report {
    fn join(mut self, other: Self) -> Result<Self> {
        self.evidence.extend(other.evidence);
        self.kept.extend(other.kept);
        self.conflicts.extend(other.conflicts);
        Ok(self)
    }
}

/// `in_one_precision` hides the differences that any two copies have.
fn evidence(pairs: &[Pair], in_one_precision: impl Fn(&[u8]) -> Vec<u8>) -> Evidence {
    let existing =
        || pairs.iter().filter_map(|pair| Some((precisions::without_date(pair.found.as_ref()?), &pair.made)));
    if existing().any(|(found, made)| *found == **made) {
        return Evidence::Unedited;
    }
    let differences = existing().map(|(found, made)| {
        let each = merge::differences(&found, made).into_iter();
        each.map(|(place, text)| (place, in_one_precision(&text))).collect::<Vec<_>>()
    });
    match &differences.collect::<Vec<_>>()[..] {
        [first, others @ ..] if !others.is_empty() && others.iter().all(|other| other == first) => Evidence::Edited,
        _ => Evidence::None,
    }
}

pub(in crate::source) struct Completed {
    /// The number of copies that had to be made, as opposed to taken from the cache.
    #[cfg_attr(
        not(feature = "maintenance"),
        expect(dead_code, reason = "only the tests and the benchmark count them")
    )]
    pub made: usize,
    pub warning: Option<String>,
}

/// One run over a tree.
struct Run<'a> {
    generator: &'a Generator<'a>,
    tables: &'a Tables,
    memo: &'a Memo,
    cancel: &'a Cancel,
    /// Whether the tree started as the release whose digests we have.
    is_released: bool,
}

impl Generator<'_> {
    /// A working folder also holds libraries and data, which are not worth reading.
    fn may_be_templates<'f>(&self, files: &'f [String], named: &BTreeSet<String>) -> Vec<&'f String> {
        let is_small = |path: &str| self.root.join(path).metadata().is_ok_and(|file| file.len() < 1_000_000);
        files.iter().filter(|path| named.contains(*path) || is_small(path)).collect()
    }

    pub fn complete(&self, cache: &Cache, cancel: &Cancel) -> Result<Completed> {
        let read = |path: &str| self.read(path);
        let tables = self.tables(&read)?;
        let memo = Memo::open(cache, &tables.digest);
        let is_released = tables.are_ours && self.version.to_string() == released::VERSION;
        let run = Run { generator: self, tables: &tables, memo: &memo, cancel, is_released };

        let files: Vec<_> = self.files()?.into_iter().filter(|path| !hip::is_for_hip(path)).collect();
        let named = Named::read(&read)?.files;
        let cuda = run.each(self.may_be_templates(&files, &named), |path, text| run.precisions(path, text, &named))?;
        let with_hip_copy = files.iter().filter(|path| hip::path_of_copy(path).is_some()).collect();
        let renamed = run.each(with_hip_copy, |path, text| run.hip(path, text, cuda.evidence.get(path).copied()))?;
        // The HIP folders' `Makefile.src` files are copies too.
        let named = Named::read(&read)?;
        let files: Vec<_> = self.files()?.into_iter().filter(|path| hip::is_for_hip(path)).collect();
        let hip = run
            .each(self.may_be_templates(&files, &named.files), |path, text| run.precisions(path, text, &named.files))?;
        run.lists(&named)?;
        let made = memo.close()?;

        let report = cuda.join(renamed)?.join(hip)?;
        if !report.conflicts.is_empty() {
            let cause = if is_released {
                "were both edited, and disagree"
            } else {
                "disagree, and either may have been edited"
            };
            let message = format!("a template and its copy {cause}: {}", some_of(&report.conflicts));
            return Err(Error::new(ErrorKind::Source, message).with_hint(
                format!("delete the copy from your source, and it is generated from the template; to keep a copy in another precision \
                 as it is, delete its `@generated` line; to change a HIP copy alone, pass that change as a {PATCH}"),
            ));
        }
        let warning = (!report.kept.is_empty()).then(|| {
            format!(
                "these copies differ from their templates, and are built as they are; delete one from your source to have \
                 it generated again: {}",
                some_of(&report.kept)
            )
        });
        Ok(Completed { made, warning })
    }
}

fn some_of(items: &[String]) -> String {
    const SHOWN: usize = 12;
    let more = (items.len() > SHOWN).then(|| format!("and {} more", items.len() - SHOWN));
    text::join(items.iter().take(SHOWN).cloned().chain(more).map(|item| format!("\n  {item}")), "")
}

impl Run<'_> {
    /// Does `work` for each file that is not a copy in another precision.
    fn each(&self, files: Vec<&String>, work: impl Fn(&str, &[u8]) -> Result<Report> + Sync) -> Result<Report> {
        let one = |path: &&String| {
            self.cancel.check()?;
            match self.generator.read(path).filter(|text| !precisions::is_stamped(text)) {
                Some(text) => work(path, &text),
                None => Ok(Report::default()),
            }
        };
        // In order, so that the first error is always the same one.
        files.par_iter().map(one).collect::<Vec<_>>().into_iter().try_fold(Report::default(), |all, one| all.join(one?))
    }

    fn precisions(&self, path: &str, text: &[u8], named: &BTreeSet<String>) -> Result<Report> {
        let is_named = named.contains(path);
        let copies = match self.tables.precisions.of(path, text) {
            // MAGMA keeps templates that nothing uses, and documents that mention the line.
            Err(_) if !is_named => return Ok(Report::default()),
            copies => copies?,
        };
        let (mut pairs, mut digest) = (Vec::new(), None);
        for copy in &copies {
            let found = self.generator.read(&copy.path);
            if found.as_ref().map_or(is_named, |found| precisions::is_stamped(found)) {
                let digest = digest.get_or_insert_with(|| digest::of_bytes(text));
                let made = self.memo.get(&copy.path, [path, digest], || Ok(copy.make(text)))?;
                pairs.push(Pair { path: copy.path.clone(), made, found });
            }
        }
        let evidence = match self.is_released {
            true => Evidence::None,
            false => evidence(&pairs, |text| copies[0].in_one_precision(text)),
        };
        self.settle(path, evidence, pairs)
    }

    fn hip(&self, path: &str, text: &[u8], evidence: Option<Evidence>) -> Result<Report> {
        let Some(copy) = hip::path_of_copy(path) else { return Ok(Report::default()) };
        let found = self.generator.read(&copy);
        if found.as_deref().is_some_and(precisions::is_stamped) {
            return Ok(Report::default());
        }
        let made = self.memo.get(&copy, [path, &digest::of_bytes(text)], || self.tables.hip.make(path, text))?;
        let pair = Pair { found, path: copy, made };
        // Copies that agree with the template may have been edited along with it, while the HIP folders were not.
        self.settle(
            path,
            evidence.filter(|evidence| *evidence == Evidence::Edited).unwrap_or(Evidence::None),
            vec![pair],
        )
    }

    fn settle(&self, template: &str, evidence: Evidence, pairs: Vec<Pair>) -> Result<Report> {
        let mut report = Report { evidence: BTreeMap::from([(template.to_owned(), evidence)]), ..Report::default() };
        for Pair { path, made, found } in pairs {
            let write = |text: &[u8]| files::write(&self.generator.root.join(&path), text);
            let Some(found) = found else {
                write(&made)?;
                continue;
            };
            if *precisions::without_date(&found) == made || released::has(&path, &made) && self.is_released {
                continue;
            }
            if released::has(&path, &found) || evidence == Evidence::Edited {
                write(&precisions::with_date_of(&found, &made))?;
            } else if let Some(line) =
                merge::first_difference(&found, &made).filter(|_| self.generator.is_needed(&path))
            {
                if evidence == Evidence::Unedited {
                    report.kept.push(path);
                } else {
                    report.conflicts.push(format!("{template} and {path}, at line {line} of the copy"));
                }
            }
        }
        Ok(report)
    }

    /// A list that the tree has may have been edited by hand, so it only gains files, unless it is the release's.
    fn lists(&self, named: &Named) -> Result<()> {
        let Generator { root, .. } = self.generator;
        let exists = |file: &str| root.join(file).is_file();
        for (path, list) in named.lists(self.tables, &|path| self.generator.read(path)) {
            let text = match self.generator.read(path) {
                _ if list.is_empty() => continue,
                Some(_) if released::has(path, list.text().as_bytes()) => continue,
                Some(found) if released::has(path, &found) => {
                    let is_gone = |file: &str| !exists(file) || root.join(file).with_file_name(MAKEFILE).exists();
                    list.update(&String::from_utf8_lossy(&found), |_| true, is_gone)
                }
                Some(found) => list.update(&String::from_utf8_lossy(&found), exists, |_| false),
                None => list.text(),
            };
            fs_err::write(root.join(path), text)?;
        }
        Ok(())
    }
}

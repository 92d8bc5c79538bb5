//! The copies of a template in its other precisions.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{NoExpand, Regex};
use serde::Deserialize;

use super::python;
use super::rules::{self, Rule, Rules};
use crate::support::text::{self, pattern};
use crate::{Error, ErrorKind, Result};

pub(super) const OUR_TABLES: &str = include_str!("../../../data/precisions.toml");
/// Where a checkout keeps its own tables.
pub(super) const OWN_TABLES: &str = "tools/magmasubs.py";

static HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)@precisions +(\w+) +(\w+) +-> +(\w+(?: +\w+)*)"));
static ANY_HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)@precisions\b.*"));
static STAMP: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)(@generated from \S+ \w+ \w+ -> \w+)(?:, [\w :]+\d)?"));

/// MAGMA's files in half precision say this, and have no copies.
const NO_TEMPLATE: &str = "@precisions magmaHalf";

/// Whether a file says that it was generated. One that does not is somebody's own, even if it has a copy's name.
pub(super) fn is_stamped(text: &[u8]) -> bool {
    STAMP.is_match(text)
}

/// MAGMA's generator writes the time into the `@generated` line. We do not, so that packages are reproducible.
pub(super) fn without_date(text: &[u8]) -> Cow<'_, [u8]> {
    STAMP.replace(text, b"$1")
}

/// Gives a new copy the date of the one that it replaces, since a later patch may have that line as context.
pub(super) fn with_date_of(old: &[u8], new: &[u8]) -> Vec<u8> {
    match (STAMP.captures(old), STAMP.find(new)) {
        (Some(old), Some(stamp)) if old[1] == *stamp.as_bytes() => STAMP.replace(new, NoExpand(&old[0])).into_owned(),
        _ => new.to_vec(),
    }
}

struct Table {
    columns: Vec<String>,
    /// For each precision that a template may have, the rules that turn it into each other precision.
    rules: Vec<Vec<Rule>>,
    compiled: Vec<OnceLock<Result<Rules, regex::Error>>>,
}

impl Table {
    /// An empty cell is never searched for.
    fn new(
        columns: Vec<String>,
        rows: &[Vec<String>],
        keep: &[&str],
        as_pattern: fn(&str) -> String,
        as_text: fn(&str) -> String,
    ) -> Self {
        let from = |column: usize| {
            let rule = |row: &Vec<String>| Rule {
                pattern: as_pattern(&row[column]),
                replacements: row.iter().map(|cell| rules::literally(&as_text(cell))).collect(),
            };
            rules::keeping(keep, columns.len(), rows.iter().filter(|row| !row[column].is_empty()).map(rule).collect())
        };
        let (rules, compiled) = (0..columns.len()).map(|column| (from(column), OnceLock::new())).unzip();
        Self { columns, rules, compiled }
    }

    fn rules_from(&self, column: usize) -> &Result<Rules, regex::Error> {
        self.compiled[column].get_or_init(|| Rules::new(self.rules[column].clone()))
    }
}

/// A table as `data/precisions.toml` writes it; that file explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    columns: Vec<String>,
    keep: String,
    steps: Vec<Step>,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Step {
    rows: Vec<Vec<String>>,
    names: String,
    letters: Option<Vec<String>>,
    cases: Option<Vec<Case>>,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "lowercase")]
enum Case {
    Lower,
    Upper,
    Title,
}

impl Step {
    fn rows(&self, columns: &[String]) -> Vec<Vec<String>> {
        let spell = |name: &str, column: &str, letter: &str| {
            let choice = name.split_once('{').and_then(|(start, rest)| {
                let (choices, end) = rest.split_once('}')?;
                let (real, complex) = choices.split_once('|')?;
                Some([start, if column.starts_with(['c', 'z']) { complex } else { real }, end].concat())
            });
            choice.as_deref().unwrap_or(name).replace('?', letter)
        };
        let letters = self.letters.as_deref().unwrap_or(columns);
        let row = |name| columns.iter().zip(letters).map(|(column, letter)| spell(name, column, letter)).collect();
        let rows: Vec<Vec<_>> = self.rows.iter().cloned().chain(self.names.split_whitespace().map(row)).collect();
        let Some(cases) = &self.cases else { return rows };
        let change = |cell: &String, case| match case {
            Case::Lower => cell.clone(),
            Case::Upper => cell.to_uppercase(),
            Case::Title => cell[..1].to_uppercase() + &cell[1..],
        };
        let in_case = |case| rows.iter().map(move |row| row.iter().map(|cell| change(cell, case)).collect());
        cases.iter().copied().flat_map(in_case).collect()
    }
}

/// One copy that a template asks for.
pub(super) struct Precision<'a> {
    pub path: String,
    table: &'a Table,
    rules: &'a Rules,
    column: usize,
    stamp: String,
}

impl Precision<'_> {
    /// Spells the names of every precision as those of the first, so that lines of different copies can be compared.
    pub fn in_one_precision(&self, text: &[u8]) -> Vec<u8> {
        let all = (1..self.table.columns.len()).filter_map(|column| self.table.rules_from(column).as_ref().ok());
        all.fold(text.to_vec(), |text, rules| rules.apply(&text, 0))
    }

    pub fn make(&self, template: &[u8]) -> Vec<u8> {
        HEADER.replace_all(&self.rules.apply(template, self.column), NoExpand(self.stamp.as_bytes())).into_owned()
    }
}

pub(super) struct Precisions {
    tables: BTreeMap<String, Table>,
    are_ours: bool,
}

impl Precisions {
    pub fn ours() -> Self {
        let table = |written: Written| {
            let rows: Vec<_> = written.steps.iter().flat_map(|step| step.rows(&written.columns)).collect();
            let keep: Vec<_> = written.keep.split_whitespace().collect();
            let as_pattern = |cell: &str| regex::escape(cell).replace(r"\\b", r"\b");
            Table::new(written.columns, &rows, &keep, as_pattern, |cell| cell.replace(r"\b", ""))
        };
        let written: BTreeMap<String, Written> = toml::from_str(OUR_TABLES).expect("the built-in tables are valid");
        Self { tables: written.into_iter().map(|(name, written)| (name, table(written))).collect(), are_ours: true }
    }

    /// The tables in the text of a tree's [`OWN_TABLES`], whose cells are regular expressions.
    pub fn own(text: &str) -> Result<Self> {
        let as_text = |cell: &str| {
            let unescape = |cell: String, c: &str| cell.replace(&format!("\\{c}"), c);
            ["*", "(", ")", ".", "^"].into_iter().fold(cell.replace(r"\b", ""), unescape)
        };
        let mut tables = BTreeMap::new();
        for (name, rows) in python::tables(text).map_err(|(line, cause)| unreadable(format!("line {line}: {cause}")))? {
            let Some((columns, rows)) = rows.split_first() else { continue };
            if let Some(row) = rows.iter().find(|row| row.len() != columns.len()) {
                return Err(unreadable(format!("the row {row:?} of `{name}` does not have {} cells", columns.len())));
            }
            tables.insert(name, Table::new(columns.clone(), rows, &[], str::to_owned, as_text));
        }
        Ok(Self { tables, are_ours: false })
    }

    /// The copies that a file asks for, which is none unless it is a template.
    pub fn of(&self, path: &str, text: &[u8]) -> Result<Vec<Precision<'_>>> {
        let Some(any) = ANY_HEADER.find(text) else { return Ok(Vec::new()) };
        let said = String::from_utf8_lossy(any.as_bytes());
        let refuse = |cause: String| {
            let line = memchr::memchr_iter(b'\n', &text[..any.start()]).count() + 1;
            Error::new(ErrorKind::Source, format!("{path}: line {line}: cannot use `{}`: {cause}", said.trim_end()))
                .with_hint("write `@precisions normal z -> s d c`, or `@precisions mixed zc -> ds`")
        };
        let Some(header) = HEADER.captures(text) else {
            let cause = "it does not name a table, the template's precision and those of its copies";
            return if said.trim_end() == NO_TEMPLATE { Ok(Vec::new()) } else { Err(refuse(cause.into())) };
        };
        let [name, from, wanted] = header.extract().1.map(String::from_utf8_lossy);
        let table = self.tables.get(&*name).ok_or_else(|| {
            refuse(format!("there is no table `{name}`, only {}", text::join(self.tables.keys(), ", ")))
        })?;
        let column = |precision: &str| {
            table.columns.iter().position(|column| column == precision).ok_or_else(|| {
                refuse(format!("the table `{name}` has no precision `{precision}`, only {}", table.columns.join(", ")))
            })
        };
        let source = column(&from)?;
        let rules = table.rules_from(source).as_ref().map_err(|error| unreadable(format!("in `{name}`: {error}")))?;
        let mut copies = Vec::new();
        for to in wanted.split_whitespace() {
            let column = column(to)?;
            let mut copy = String::from_utf8_lossy(&rules.apply(path.as_bytes(), column)).into_owned();
            // Nobody can add a name to our table, so a new file may simply start with its precision.
            if self.are_ours && copy == path {
                copy = path.replacen(&format!("/{from}"), &format!("/{to}"), 1);
            }
            if copy.rsplit_once('/').map(|(folder, _)| folder) != path.rsplit_once('/').map(|(folder, _)| folder) {
                return Err(refuse(format!("its copy would be {copy}, in another folder")));
            }
            // MAGMA's generator skips a file whose name does not change.
            if copy != path {
                let stamp = format!("@generated from {path}, {name} {from} -> {to}");
                copies.push(Precision { path: copy, table, rules, column, stamp });
            }
        }
        Ok(copies)
    }
}

fn unreadable(cause: String) -> Error {
    Error::new(ErrorKind::Source, format!("{OWN_TABLES}: {cause}"))
        .with_hint("magma-build reads that file as data and does not run it, so write the tables as lists of strings")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn copies(precisions: &Precisions, path: &str, text: &str) -> Result<Vec<String>> {
        let show = |copy: Precision| format!("{}: {}", copy.path, String::from_utf8_lossy(&copy.make(text.as_bytes())));
        Ok(precisions.of(path, text.as_bytes())?.into_iter().map(show).collect())
    }

    #[test]
    fn a_new_template_gets_the_names_of_blas_and_lapack() {
        let text = "@precisions normal z -> s c\nmagma_zmine(magmaDoubleComplex, double) ZHERK dznrm2 magma_device_t";
        let made = [
            "src/smine.cpp: @generated from src/zmine.cpp, normal z -> s\n\
             magma_smine(float, float) SSYRK snrm2 magma_device_t",
            "src/cmine.cpp: @generated from src/zmine.cpp, normal z -> c\n\
             magma_cmine(magmaFloatComplex, float) CHERK scnrm2 magma_device_t",
        ];
        assert_eq!(copies(&Precisions::ours(), "src/zmine.cpp", text).unwrap(), made);
    }

    #[test]
    fn a_trees_own_table_is_used_alone() {
        let own = Precisions::own(r"subs = {'t': [('a', 'b'), (r'\bone\*', r'\btwo\*$'), ('', 'x'), ('f_a', 'f_b')]}");
        let made = copies(&own.unwrap(), "src/f_a.h", "@precisions t a -> b\none* done* double").unwrap();
        assert_eq!(made, ["src/f_b.h: @generated from src/f_a.h, t a -> b\ntwo*$ done* double"]);
    }

    #[test]
    fn an_unknown_precisions_line_is_refused_with_its_place() {
        let ours = Precisions::ours();
        let refusal = |line: &str| copies(&ours, "src/z.cpp", &format!("/*\n  {line}\n*/")).unwrap_err().to_string();
        let message =
            "src/z.cpp: line 2: cannot use `@precisions odd z -> s`: there is no table `odd`, only mixed, normal";
        assert_eq!(refusal("@precisions odd z -> s"), message);
        assert!(refusal("@precisions normal z -> s q").ends_with("has no precision `q`, only s, d, c, z"));
        assert!(refusal("@precisions z -> s d c").ends_with("the template's precision and those of its copies"));
        assert_eq!(copies(&ours, "src/h.cu", NO_TEMPLATE).unwrap(), [""; 0]);
    }
}

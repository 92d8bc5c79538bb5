//! What a source file includes, read from its text, so that its cache key is known before any
//! compiler runs. Conditions are ignored: too many inputs can only cost a recompilation.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::bytes::Regex;

use super::shortcuts::{self, TextFacts};
use super::unit::Shortcuts;
use crate::Result;
use crate::support::digest;
use crate::support::text::pattern;

static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m-u)^[ \t]*#[ \t]*include[ \t]*(?:["<]([^">\n]+)|\w)"#));

struct File {
    digest: String,
    includes: Vec<String>,
    /// It includes a file that a macro names, which may be any.
    has_computed_include: bool,
    clues: TextFacts,
}

pub(super) struct Scan {
    /// Of the file and of all that it may include from the build folder.
    pub digest: String,
    pub traits: Shortcuts,
}

pub(super) struct Scanner {
    folder: PathBuf,
    search: Vec<String>,
    files: HashMap<PathBuf, Arc<File>>,
    resolved: HashMap<(PathBuf, String), Option<PathBuf>>,
    whole_tree: Option<String>,
}

impl Scanner {
    pub fn new(folder: &Path, search: Vec<String>) -> Self {
        Self { folder: folder.to_owned(), search, files: HashMap::new(), resolved: HashMap::new(), whole_tree: None }
    }

    pub fn scan(&mut self, source: &str) -> Result<Scan> {
        let mut reached: BTreeMap<PathBuf, Arc<File>> = BTreeMap::new();
        let mut queue = vec![PathBuf::from(source)];
        while let Some(path) = queue.pop() {
            if let Entry::Vacant(entry) = reached.entry(path) {
                let file = self.file(entry.key())?;
                queue.extend(file.includes.iter().filter_map(|name| self.resolve(entry.key(), name)));
                entry.insert(file);
            }
        }
        let computed = reached.values().any(|file| file.has_computed_include);
        if computed && self.whole_tree.is_none() {
            self.whole_tree = Some(digest::of_folder(&self.folder.join("src/"))?);
        }
        let fields =
            reached.iter().flat_map(|(path, file)| [path.as_os_str().as_encoded_bytes(), file.digest.as_bytes()]);
        let digest = digest::of_fields(fields.chain(self.whole_tree.iter().filter(|_| computed).map(String::as_bytes)));
        let clues: Vec<_> = reached.iter().map(|(path, file)| (path.as_path(), &file.clues)).collect();
        let traits = shortcuts::allowed(&reached[Path::new(source)].clues, (!computed).then_some(&clues));
        Ok(Scan { digest, traits })
    }

    fn file(&mut self, path: &Path) -> Result<Arc<File>> {
        if let Some(file) = self.files.get(path) {
            return Ok(file.clone());
        }
        let text = fs_err::read(self.folder.join(path))?;
        let includes: Vec<_> = INCLUDE.captures_iter(&text).map(|found| found.get(1)).collect();
        let file = Arc::new(File {
            digest: digest::of_bytes(&text),
            has_computed_include: includes.contains(&None),
            includes: includes
                .iter()
                .flatten()
                .map(|name| String::from_utf8_lossy(name.as_bytes()).into_owned())
                .collect(),
            clues: TextFacts::read(path, &text),
        });
        self.files.insert(path.to_owned(), file.clone());
        Ok(file)
    }

    /// Nothing for a header of the system or the toolkit, which the toolchain's fingerprint covers.
    fn resolve(&mut self, from: &Path, name: &str) -> Option<PathBuf> {
        let beside = from.parent().unwrap_or(Path::new(""));
        let search = || {
            let folders = std::iter::once(beside).chain(self.search.iter().map(Path::new));
            folders.map(|folder| without_dots(&folder.join(name))).find(|path| self.folder.join(path).is_file())
        };
        self.resolved.entry((beside.to_owned(), name.to_owned())).or_insert_with(search).clone()
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part != std::path::Component::ParentDir || !plain.pop() {
            plain.push(part);
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scan(source: &str, header: &str, unrelated: &str) -> Scan {
        let folder = tempfile::tempdir().unwrap();
        let files = [
            ("a/f.cu", source),
            ("a/near.h", "#if 0\n#include <../b/far.h>\n#endif"),
            ("b/far.h", header),
            ("b/other.h", unrelated),
        ];
        for (path, text) in files {
            crate::support::files::write(&folder.path().join("src").join(path), text).unwrap();
        }
        Scanner::new(folder.path(), vec!["src/b".into()]).scan("src/a/f.cu").unwrap()
    }

    #[test]
    fn the_digest_follows_includes_and_nothing_else() {
        let source = "#include <vector>\n#include \"near.h\"\n";
        assert_ne!(scan(source, "1", "").digest, scan(source, "2", "").digest);
        assert_eq!(scan(source, "1", "x").digest, scan(source, "1", "y").digest);
        assert_ne!(scan("#include NAME\n", "", "x").digest, scan("#include NAME\n", "", "y").digest);
    }
}

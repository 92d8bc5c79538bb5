//! The words in MAGMA's own files.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::bytes::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Result;
use crate::compile::prelude::{Prelude, spliced};
use crate::support::text::pattern;

/// Matches a comment, or a literal. Literals are matched so that a `//` inside one is not taken for a comment.
static COMMENT_OR_LITERAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?-u)//[^\r\n]*|/\*(?:[^*]|\*+[^*/])*\*+/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\w+"));
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?-u)#\s*include\s*["<]([^">\n]+)"#));

pub(super) struct SourceText {
    /// Outside comments.
    pub words: FxHashSet<String>,
    /// Whether it pastes tokens together, and so can make words that are not in its text.
    pub pastes_tokens: bool,
    includes: Vec<String>,
}

impl SourceText {
    pub fn parse(text: &[u8]) -> Self {
        let mut code = spliced(text);
        let holds = |code: &[u8], part: &str| memchr::memmem::find(code, part.as_bytes()).is_some();
        // In a raw string anything may stand, so there the comments count as code.
        if !holds(&code, "R\"") {
            let keep_literal = |found: &Captures| if found[0][0] == b'/' { b" ".to_vec() } else { found[0].to_vec() };
            code = COMMENT_OR_LITERAL.replace_all(&code, keep_literal).into_owned();
        }
        let words = WORD.find_iter(&code).map(|found| String::from_utf8_lossy(found.as_bytes()).into_owned()).collect();
        let includes =
            INCLUDE.captures_iter(&code).map(|found| String::from_utf8_lossy(&found[1]).into_owned()).collect();
        Self { words, pastes_tokens: holds(&code, "##") || holds(&code, "%:%:"), includes }
    }
}

pub(super) struct SourceTexts<'a> {
    pub folder: &'a Path,
    search: Vec<String>,
    texts: FxHashMap<String, Arc<SourceText>>,
}

impl<'a> SourceTexts<'a> {
    pub fn new(folder: &'a Path, search: Vec<String>) -> Self {
        Self { folder, search, texts: FxHashMap::default() }
    }

    pub fn get(&mut self, file: &str) -> Result<Arc<SourceText>> {
        if !self.texts.contains_key(file) {
            self.texts.insert(file.to_owned(), Arc::new(SourceText::parse(&fs_err::read(self.folder.join(file))?)));
        }
        Ok(self.texts[file].clone())
    }

    /// Whether one of those of `files` that are MAGMA's has `word`.
    pub fn any_mentions(&mut self, files: &BTreeSet<String>, word: &str) -> Result<bool> {
        let texts = files.iter().filter(|file| file.starts_with("src/")).map(|file| self.get(file));
        Ok(texts.collect::<Result<Vec<_>>>()?.iter().any(|text| text.words.contains(word)))
    }

    /// A guess at the files of MAGMA that `source` brings in besides `known`. It follows every `#include` that
    /// names its file, whatever the conditions around it.
    pub fn guess_includes(&mut self, source: &str, known: &BTreeSet<String>) -> Result<BTreeSet<String>> {
        let (mut reached, mut queue) = (BTreeSet::new(), vec![source.to_owned()]);
        while let Some(file) = queue.pop() {
            // The length bounds a circle of includes that go through `..`.
            if known.contains(&file) || file.len() > 200 || !reached.insert(file.clone()) {
                continue;
            }
            let beside = file.rsplit_once('/').unwrap_or_default().0;
            for name in &self.get(&file)?.includes {
                let mut places =
                    [beside].into_iter().chain(self.search.iter().map(String::as_str)).map(|f| format!("{f}/{name}"));
                queue.extend(places.find(|path| self.folder.join(path).is_file()));
            }
        }
        Ok(reached)
    }
}

/// Whether the prelude's lines, where they stand in `source`, name the files that they name in the prelude's own
/// file, which read `read`. They may not, since `#include "…"` looks beside the file first.
pub(super) fn finds_the_same(source: &str, prelude: Prelude, read: &BTreeSet<String>, folder: &Path) -> bool {
    prelude.headers().all(|header| {
        let beside = format!("{}/{header}", source.rsplit_once('/').unwrap_or_default().0);
        let namesakes = || read.iter().filter(|file| file.ends_with(&format!("/{header}")));
        !folder.join(&beside).exists() || namesakes().eq([&beside])
    })
}

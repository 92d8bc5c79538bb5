//! Reading a unified diff. Every line is part of a change, or of the message around the changes, or is refused.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::support::text::pattern;

/// A line's number, and what is wrong with it.
pub(super) type Fault = (usize, String);

/// What happens to one file.
#[derive(Debug, Default)]
pub(super) struct Change<'a> {
    pub line: usize,
    /// The mails before it in the same file.
    pub mail: usize,
    /// As written, with any prefix such as `a/`.
    pub old: Option<String>,
    pub new: Option<String>,
    /// The file that it is renamed or copied from, and its new name. These have no prefix.
    pub moved: (Option<String>, Option<String>),
    /// git wrote it with `--no-prefix`.
    pub lacks_prefix: bool,
    pub is_copy: bool,
    pub creates: bool,
    pub deletes: bool,
    pub executable: Option<bool>,
    pub hunks: Vec<Hunk<'a>>,
}

#[derive(Debug, Default)]
pub(super) struct Hunk<'a> {
    pub line: usize,
    /// The number of lines before it in the old file.
    pub position: usize,
    /// With their line ends.
    pub old: Vec<&'a str>,
    pub new: Vec<&'a str>,
    /// The lines of context before its first change, and after its last.
    pub context: (usize, usize),
}

static HUNK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@"));
/// `diff -N` gives a file that does not exist the date 1970-01-01 00:00 UTC, in the local time.
static EPOCH: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\t(?:1970-01-01|1969-12-31) |\t.* (?:1970|1969)\s*$"));
/// What a tool writes before a file's `---` line.
static LEAD_IN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)^(?:diff |Index: |index |={20})"));
static MAIL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)^(?:From \S+ \w{3} |commit [0-9a-f]{7})"));
static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)^[A-Z][\w-]+: "));

/// Lines that stand for a change which cannot be made, even where they come among a message's.
static UNUSABLE: LazyLock<[(Regex, &str); 6]> = LazyLock::new(|| {
    let unified = "this is not a unified diff; make it with `diff -u` or `git diff`";
    [
        (r"^Only in .+: ", "the patch lacks this file's content; make it with `diff -ruN`"),
        (r"^Common subdirectories: ", "the patch leaves this folder out; make it with `diff -ruN`"),
        (
            r"^(?:(?:Binary files|Files|Symbolic links) .+ differ\s*$|File .+ is a .+ while file |GIT binary patch)",
            "only text files can be patched",
        ),
        (r"^(?:\*{15}\s*\n\*\*\* \d|\d+(?:,\d+)?[acd]\d+(?:,\d+)?\n[<>]|diff --(?:cc|combined) )", unified),
        (
            r"^[ \t>X]+(?:@@ -\d+(?:,\d+)? \+\d|diff --git )",
            "the diff is indented or quoted; remove what stands before it",
        ),
        (r"^(?:@@ -\d|\+\+\+ )", "this hunk has no file; look for an empty line or a wrong line count above it"),
    ]
    .map(|(start, cause)| (pattern(&format!("(?-u){start}")), cause))
});

struct Reader<'a> {
    text: &'a str,
    /// The number of the line that `text` starts with.
    line: usize,
}

pub(super) fn parse(text: &str) -> Result<Vec<Change<'_>>, Fault> {
    let (mut reader, mut changes) = (Reader { text, line: 1 }, Vec::new());
    let (mut mail, mut is_in_message) = (0, true);
    while let Some(line) = reader.peek() {
        let matches = |pattern: &Regex| pattern.is_match(line.as_bytes());
        if line.starts_with("diff --git ") || reader.is_at_names() {
            changes.push(Change { mail, ..reader.change()? });
            is_in_message = false;
            continue;
        }
        if let Some((_, cause)) = UNUSABLE.iter().find(|(start, _)| start.is_match(reader.text.as_bytes())) {
            return reader.refuse(cause);
        }
        mail += usize::from(matches(&MAIL));
        let is_signature = mail > 0 && line.trim_end() == "--";
        is_in_message |= matches(&MAIL) || is_signature || matches(&FIELD) && !matches(&LEAD_IN);
        if !is_in_message && !line.trim().is_empty() && !matches(&LEAD_IN) {
            return reader.refuse(match line.starts_with("*** ") {
                true => "this is not a unified diff; make it with `diff -u` or `git diff`",
                false => "this line belongs to no hunk; check the line counts after the `@@` above it",
            });
        }
        reader.advance();
    }
    if changes.is_empty() { Err((1, "it changes no file".into())) } else { Ok(changes) }
}

impl<'a> Reader<'a> {
    /// With its line end.
    fn peek(&self) -> Option<&'a str> {
        self.text.split_inclusive('\n').next()
    }

    fn advance(&mut self) -> &'a str {
        let line = self.peek().unwrap_or_default();
        (self.text, self.line) = (&self.text[line.len()..], self.line + 1);
        line
    }

    fn refuse<T>(&self, cause: &str) -> Result<T, Fault> {
        Err((self.line, cause.to_owned()))
    }

    fn is_at_names(&self) -> bool {
        self.text.starts_with("--- ") && self.text.lines().nth(1).is_some_and(|line| line.starts_with("+++ "))
    }

    fn change(&mut self) -> Result<Change<'a>, Fault> {
        let mut change = Change { line: self.line, ..Change::default() };
        if let Some(names) = self.peek().and_then(|line| line.strip_prefix("diff --git ")) {
            (change.old, change.new) = git_names(names.trim_end_matches('\n')).unzip();
            change.lacks_prefix = change.old.is_some() && change.old == change.new;
            self.advance();
            while self.git_header(&mut change)? {
                self.advance();
            }
            // What follows a change with no hunks may be another tool's diff, of another file.
            let is_whole = change.moved.0.is_some() || change.executable.is_some() || change.deletes;
            if is_whole && !(self.is_at_names() && self.names_belong_to(&change)) {
                return Ok(change);
            }
            if !self.is_at_names() {
                let unusable = UNUSABLE.iter().find(|(start, _)| start.is_match(self.text.as_bytes()));
                return self.refuse(unusable.map_or("a `---` and a `+++` line are missing here", |(_, cause)| cause));
            }
        }
        let [old, new] = [self.advance(), self.advance()].map(|line| &line[4..]);
        while self.text.starts_with("@@ ") {
            change.hunks.push(self.hunk()?);
        }
        let [first, ..] = &change.hunks[..] else { return self.refuse("a hunk is missing here") };
        let is_absent = |name: &str, side: &[&str]| side.is_empty() && EPOCH.is_match(name.as_bytes());
        change.creates |= file_name(old).is_none() || is_absent(old, &first.old);
        change.deletes |= file_name(new).is_none() || is_absent(new, &first.new);
        (change.old, change.new) = (file_name(old).or(change.old), file_name(new).or(change.new));
        Ok(change)
    }

    fn names_belong_to(&self, change: &Change) -> bool {
        let names = self.text.lines().take(2).filter_map(|line| file_name(&line[4..]));
        let own: Vec<_> = [&change.old, &change.new, &change.moved.0, &change.moved.1].into_iter().flatten().collect();
        names.into_iter().all(|name| own.iter().any(|own| name == **own || name.ends_with(&format!("/{own}"))))
    }

    /// Whether the next line is one of git's extended headers.
    fn git_header(&self, change: &mut Change) -> Result<bool, Fault> {
        const FIELDS: [&str; 11] = [
            "old mode ",
            "new mode ",
            "new file mode ",
            "deleted file mode ",
            "rename from ",
            "rename to ",
            "copy from ",
            "copy to ",
            "similarity index ",
            "dissimilarity index ",
            "index ",
        ];
        let line = self.peek().unwrap_or_default().trim_end_matches('\n');
        let Some((field, value)) = FIELDS.iter().find_map(|field| Some((field.trim_end(), line.strip_prefix(field)?)))
        else {
            return Ok(false);
        };
        let mode = if field == "index" { value.split(' ').nth(1) } else { field.ends_with("mode").then_some(value) };
        if mode.is_some_and(|mode| !mode.starts_with("100")) {
            return self.refuse("links and submodules cannot be patched; use a copy of the file");
        }
        match field {
            "rename from" | "copy from" => (change.moved.0, change.is_copy) = (file_name(value), field == "copy from"),
            "rename to" | "copy to" => change.moved.1 = file_name(value),
            "deleted file mode" => change.deletes = true,
            "new mode" | "new file mode" => change.executable = Some(value == "100755"),
            _ => {}
        }
        change.creates |= field == "new file mode";
        Ok(true)
    }

    fn hunk(&mut self) -> Result<Hunk<'a>, Fault> {
        let numbers = HUNK.captures(self.text.as_bytes()).and_then(|found| {
            let number = |group| found.get(group).map_or(Some(1), |n| str::from_utf8(n.as_bytes()).ok()?.parse().ok());
            Some((number(1)?, number(2)?, number(3)?))
        });
        let Some((start, old_count, new_count)): Option<(usize, usize, usize)> = numbers else {
            return self.refuse("this is not a hunk header, such as `@@ -12,7 +12,8 @@`");
        };
        let position = if old_count == 0 { start } else { start.saturating_sub(1) };
        let (mut hunk, mut has_changed) = (Hunk { line: self.line, position, ..Hunk::default() }, false);
        self.advance();
        while hunk.old.len() < old_count || hunk.new.len() < new_count {
            // Editors strip the space from an empty line of context.
            let line = self.peek().unwrap_or("the end");
            let (mark, text) = if line == "\n" { (" ", line) } else { line.split_at_checked(1).unwrap_or_default() };
            let (in_old, in_new) = (matches!(mark, " " | "-"), matches!(mark, " " | "+"));
            if !in_old && !in_new || in_old && hunk.old.len() == old_count || in_new && hunk.new.len() == new_count {
                return self
                    .refuse(&format!("the hunk of line {} does not have the lines that its header counts", hunk.line));
            }
            self.advance();
            // `\ No newline at end of file`, in any language.
            let text = if self.text.starts_with("\\ ") {
                self.advance();
                text.trim_end_matches('\n')
            } else {
                text
            };
            hunk.old.extend(in_old.then_some(text));
            hunk.new.extend(in_new.then_some(text));
            has_changed |= mark != " ";
            hunk.context = match mark {
                " " if has_changed => (hunk.context.0, hunk.context.1 + 1),
                " " => (hunk.context.0 + 1, 0),
                _ => (hunk.context.0, 0),
            };
        }
        Ok(hunk)
    }
}

/// The name at the start of `text`, without its quotes and its date. Nothing for `/dev/null`.
fn file_name(text: &str) -> Option<String> {
    let plain = || text.split(['\t', '\n']).next().unwrap_or_default().trim_end().to_owned();
    Some(unquote(text).map_or_else(plain, |(name, _)| name)).filter(|name| name != "/dev/null")
}

/// A name in C's quotes, and what follows it.
fn unquote(text: &str) -> Option<(String, &str)> {
    let (mut rest, mut name) = (text.strip_prefix('"')?.as_bytes(), Vec::new());
    loop {
        let (byte, length) = match rest {
            [b'"', ..] => return Some((String::from_utf8(name).ok()?, &text[text.len() - rest.len() + 1..])),
            [b'\\', b'0'..=b'3', _, _, ..] => (u8::from_str_radix(str::from_utf8(&rest[1..4]).ok()?, 8).ok()?, 4),
            [b'\\', letter, ..] => {
                (b"\x07\x08\t\n\x0b\x0c\r\"\\"[b"abtnvfr\"\\".iter().position(|known| known == letter)?], 2)
            }
            _ => (*rest.first()?, 1),
        };
        name.push(byte);
        rest = &rest[length..];
    }
}

/// The two names after `diff --git`. Unquoted, they can be told apart only if they are the same file's.
fn git_names(names: &str) -> Option<(String, String)> {
    if let Some((old, rest)) = unquote(names) {
        return Some((old, file_name(rest.trim_start())?));
    }
    let tail = |name: &str| name.split_once('/').map_or(name, |(_, tail)| tail).to_owned();
    let mut halves = names.match_indices(' ').map(|(space, _)| (&names[..space], &names[space + 1..]));
    halves.find(|(old, new)| tail(old) == tail(new)).map(|(old, new)| (old.to_owned(), new.to_owned()))
}

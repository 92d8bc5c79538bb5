//! Reads the tables of a tree's `tools/magmasubs.py` as data. None of the tree's code is run.
//!
//! The file assigns lists, tuples and dictionaries of strings to names, joins lists with `+`, and changes their case with
//! its functions `upper`, `lower` and `title`. Anything else is refused.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

/// The line, and what is wrong there.
pub(super) type Problem = (usize, String);

const MAX_DEPTH: usize = 20;
/// Each `a = a + a` doubles a list.
const MAX_STRINGS: usize = 1_000_000;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let strings = r#"'''(?s:.*?)'''|"""(?s:.*?)"""|'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*""#;
    Regex::new(&format!(r"#.*|r?(?:{strings})|[A-Za-z0-9_]+|\+=|[^ \t\r\n\\]")).expect("the pattern is valid")
});

#[derive(Clone)]
enum Value {
    Text(String),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
}

impl Value {
    fn in_case(self, change: fn(&str) -> String) -> Self {
        match self {
            Self::Text(text) => Self::Text(change(&text)),
            Self::List(items) => Self::List(items.into_iter().map(|item| item.in_case(change)).collect()),
            map => map,
        }
    }

    fn strings(&self) -> usize {
        match self {
            Self::Text(_) => 1,
            Self::List(items) => 1 + items.iter().map(Self::strings).sum::<usize>(),
            Self::Map(entries) => 1 + entries.iter().map(|(_, value)| value.strings()).sum::<usize>(),
        }
    }

    fn list<T>(&self, item: impl Fn(&Self) -> Option<T>) -> Option<Vec<T>> {
        let Self::List(items) = self else { return None };
        items.iter().map(item).collect()
    }

    fn text(&self) -> Option<String> {
        let Self::Text(text) = self else { return None };
        Some(text.clone())
    }
}

/// As Python's `str.title`: a letter is a capital unless it follows a letter.
fn title(text: &str) -> String {
    let follows_letter = std::iter::once(false).chain(text.chars().map(|c| c.is_ascii_alphabetic()));
    let change = |(c, follows): (char, bool)| if follows { c.to_ascii_lowercase() } else { c.to_ascii_uppercase() };
    text.chars().zip(follows_letter).map(change).collect()
}

fn string(token: &str) -> Option<String> {
    let quoted = token.strip_prefix('r').unwrap_or(token);
    let inner =
        ["'''", "\"\"\"", "'", "\""].iter().find_map(|quote| quoted.strip_prefix(quote)?.strip_suffix(quote))?;
    if token.starts_with('r') {
        return Some(inner.to_owned());
    }
    let escapes = [(r"\n", "\n"), (r"\t", "\t"), (r"\b", "\u{8}"), (r"\'", "'"), ("\\\"", "\"")];
    let unescape = |part: &str| escapes.iter().fold(part.to_owned(), |part, (escape, c)| part.replace(escape, c));
    Some(inner.split(r"\\").map(unescape).collect::<Vec<_>>().join("\\"))
}

struct Reader<'a> {
    text: &'a str,
    /// Each with its offset, the last one first.
    tokens: Vec<(usize, &'a str)>,
    names: BTreeMap<&'a str, Value>,
    strings_copied: usize,
}

impl<'a> Reader<'a> {
    fn peek(&self) -> &'a str {
        self.tokens.last().map_or("", |(_, token)| token)
    }

    fn take(&mut self, token: &str) -> bool {
        self.tokens.pop_if(|(_, next)| *next == token).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), Problem> {
        if self.take(token) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn problem(&self, cause: String) -> Problem {
        let offset = self.tokens.last().map_or(self.text.len(), |(offset, _)| *offset);
        (self.text[..offset].matches('\n').count() + 1, cause)
    }

    fn unexpected(&self) -> Problem {
        self.problem(match self.peek() {
            "" => "the file ends too early".into(),
            token => format!("`{}` is not part of a table of strings", token.lines().next().unwrap_or_default()),
        })
    }

    fn statement(&mut self) -> Result<(), Problem> {
        let name = self.peek();
        if ["def", "import", "from", ";"].contains(&name) || string(name).is_some() {
            self.tokens.pop();
            while self.tokens.pop_if(|(offset, _)| !self.text[..*offset].ends_with('\n')).is_some() {}
            return Ok(());
        }
        let unexpected = self.unexpected();
        self.tokens.pop();
        let value = match self.names.get(name).cloned() {
            Some(earlier) if self.take("+=") => self.join(earlier, 0)?,
            _ if self.take("=") => self.sum(0)?,
            _ => return Err(unexpected),
        };
        self.names.insert(name, value);
        Ok(())
    }

    fn sum(&mut self, depth: usize) -> Result<Value, Problem> {
        let first = self.term(depth)?;
        if self.take("+") { self.join(first, depth) } else { Ok(first) }
    }

    fn join(&mut self, mut sum: Value, depth: usize) -> Result<Value, Problem> {
        loop {
            match (&mut sum, self.term(depth)?) {
                (Value::List(items), Value::List(more)) => items.extend(more),
                (Value::Text(text), Value::Text(more)) => *text += &more,
                _ => return Err(self.problem("`+` joins values of different types".into())),
            }
            if !self.take("+") {
                return Ok(sum);
            }
        }
    }

    fn items<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Result<T, Problem>) -> Result<Vec<T>, Problem> {
        let mut items = Vec::new();
        while !self.take(end) {
            items.push(item(self)?);
            if self.peek() != end {
                self.expect(",")?;
            }
        }
        Ok(items)
    }

    fn term(&mut self, depth: usize) -> Result<Value, Problem> {
        if depth > MAX_DEPTH || self.strings_copied > MAX_STRINGS {
            return Err(self.problem("the table is too large or too deeply nested".into()));
        }
        for (start, end) in [("[", "]"), ("(", ")")] {
            if self.take(start) {
                return self.items(end, |reader| reader.sum(depth + 1)).map(Value::List);
            }
        }
        if self.take("{") {
            let entry = |reader: &mut Self| {
                let key = string(reader.peek()).ok_or_else(|| reader.unexpected())?;
                reader.tokens.pop();
                reader.expect(":")?;
                Ok((key, reader.sum(depth + 1)?))
            };
            return self.items("}", entry).map(Value::Map);
        }
        let cases =
            [("upper", str::to_uppercase as fn(&str) -> String), ("lower", str::to_lowercase), ("title", title)];
        if let Some((_, change)) = cases.into_iter().find(|(name, _)| self.take(name)) {
            self.expect("(")?;
            let value = self.sum(depth + 1)?;
            return self.expect(")").map(|()| value.in_case(change));
        }
        let value = string(self.peek()).map(Value::Text).or_else(|| self.names.get(self.peek()).cloned());
        let value = value.ok_or_else(|| self.unexpected())?;
        self.strings_copied += value.strings();
        self.tokens.pop();
        Ok(value)
    }
}

/// The rows of each table in the dictionary `subs`. A table's first row names its columns.
pub(super) fn tables(text: &str) -> Result<BTreeMap<String, Vec<Vec<String>>>, Problem> {
    let tokens = TOKEN.find_iter(text).map(|token| (token.start(), token.as_str()));
    let mut tokens: Vec<_> = tokens.filter(|(_, token)| !token.starts_with('#')).collect();
    tokens.reverse();
    let mut reader = Reader { text, tokens, names: BTreeMap::new(), strings_copied: 0 };
    while !reader.tokens.is_empty() {
        reader.statement()?;
    }
    let table = |(name, rows): &(String, Value)| Some((name.clone(), rows.list(|row| row.list(Value::text))?));
    match reader.names.get("subs") {
        Some(Value::Map(tables)) => tables.iter().map(table).collect(),
        _ => None,
    }
    .ok_or_else(|| reader.problem("the file has no dictionary `subs` that holds lists of rows of strings".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_joined_and_their_case_is_changed() {
        let text = r#"
def title(rows):
    """Its body, with a # and a ', is skipped."""
    return [[name.title() for name in row] for row in rows]
names = [('aone2k', "btwo")]  # it's a comment
names += [[r'\bx\b', '\\y\.']]
subs = {'t': [('a', 'b'),] + title(names) + names,};
"#;
        let rows = [["a", "b"], ["Aone2K", "Btwo"], [r"\Bx\B", r"\Y\."], ["aone2k", "btwo"], [r"\bx\b", r"\y\."]];
        assert_eq!(tables(text).unwrap()["t"], rows);
    }

    #[test]
    fn code_is_refused_with_its_line() {
        let refusal = |text: &str| tables(text).unwrap_err();
        assert_eq!(refusal("import os\nsubs = os.system('x')"), (2, "`os` is not part of a table of strings".into()));
        assert_eq!(refusal("subs = {}\n\nfor x in subs: pass").0, 3);
        assert_eq!(refusal("subs = {'t': [").1, "the file ends too early");
        assert!(refusal("other = []").1.contains("no dictionary `subs`"));
        assert!(refusal(&format!("a = {}", "[".repeat(100_000))).1.contains("too deeply nested"));
        assert!(refusal(&format!("a = ['x']\n{}", "a = a + a\n".repeat(60))).1.contains("too large"));
    }
}

//! Preprocessed C++ as a list of declarations, and what each declares. What is not understood counts as having an
//! effect, so a mistake here costs a shortcut and not a result.

/// A declaration at namespace scope, a macro's definition, or a pragma.
#[derive(Debug)]
pub(super) struct Declaration {
    /// Its tokens, each followed by one space.
    pub text: String,
    /// The `namespace` and `extern "C"` blocks around it.
    pub scope: String,
    /// It is neither the toolkit's nor the system's.
    pub is_own: bool,
}

impl Declaration {
    pub fn is_macro(&self) -> bool {
        self.text.starts_with("# define ") || self.text.starts_with("# undef ")
    }
}

#[derive(Default)]
struct Splitter {
    all: Vec<Declaration>,
    text: Vec<u8>,
    scopes: Vec<String>,
    is_in_own_file: bool,
    is_own: bool,
    depth: usize,
    /// The body that is open is a function's, so no semicolon follows it.
    ends_with_body: bool,
}

/// Nothing for text that cannot be split with certainty.
pub(super) fn parse(preprocessed: &[u8]) -> Option<Vec<Declaration>> {
    let mut splitter = Splitter::default();
    for line in preprocessed.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_start) {
        match line {
            [] => {}
            [b'#', b' ', b'0'..=b'9', ..] => splitter.is_in_own_file = is_own_file(&String::from_utf8_lossy(line)),
            [b'#', ..] => splitter.directive(line),
            _ => tokens(line).try_for_each(|token| splitter.token(token))?,
        }
    }
    (splitter.text.is_empty() && splitter.scopes.is_empty()).then_some(splitter.all)
}

/// `marker` is such as `# 12 "file.h" 1 3`, where 3 marks a system header.
fn is_own_file(marker: &str) -> bool {
    let (file, flags) = marker.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"')).unwrap_or_default();
    file.starts_with("src/")
        || !(file.starts_with("toolkit") || file.starts_with("lean/") || file.starts_with('<') || flags.contains('3'))
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// Words, numbers, literals, and single marks. Operators stay together where their parts would look like brackets.
fn tokens(mut line: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        line = line.trim_ascii_start();
        let (first, mut end) = (*line.first()?, 1);
        if is_word_byte(first) {
            while end < line.len() && (is_word_byte(line[end]) || first.is_ascii_digit() && line[end] == b'\'') {
                end += 1;
            }
            // A raw string's start becomes one token, by which it is refused.
            end += usize::from(line[end - 1] == b'R' && line.get(end) == Some(&b'"'));
        } else if first == b'"' || first == b'\'' {
            while end < line.len() && line[end] != first {
                end += 1 + usize::from(line[end] == b'\\');
            }
            end = line.len().min(end + 1);
        } else if matches!(line, [b':', b':', ..] | [b'-', b'>', ..] | [b'<', b'<', ..] | [b'<' | b'>', b'=', ..]) {
            end = 2;
        } else if !matches!(first, b'(' | b')' | b'[' | b']' | b'{' | b'}' | b';' | b',' | b'<' | b'>') {
            // `+ +` is not `++`.
            while end < line.len() && matches!(line[end], b'+' | b'-' | b'=' | b'|' | b'#') && line[end - 1] != b'=' {
                end += 1;
            }
        }
        let token;
        (token, line) = line.split_at(end);
        Some(token)
    })
}

impl Splitter {
    fn directive(&mut self, line: &[u8]) {
        let mut text = Vec::new();
        // `F(x)` and `F (x)` are different macros.
        let name_end = line.iter().skip(8).position(|byte| !is_word_byte(*byte)).map(|length| line[8 + length]);
        for token in tokens(line).chain((name_end == Some(b'(')).then_some(b"()".as_slice())) {
            text.extend_from_slice(token);
            text.push(b' ');
        }
        if line.starts_with(b"#pragma") && !self.text.is_empty() {
            // Its words belong to the declaration, and its marks must not close anything.
            self.text.extend(text.iter().map(|byte| if is_word_byte(*byte) { *byte } else { b' ' }));
        } else {
            let text = String::from_utf8_lossy(&text).into_owned();
            self.all.push(Declaration { text, scope: String::new(), is_own: self.is_in_own_file });
        }
    }

    fn token(&mut self, token: &[u8]) -> Option<()> {
        if token[0] != b'"' && token.ends_with(b"R\"") {
            return None;
        }
        self.is_own = self.is_in_own_file || self.is_own && !self.text.is_empty();
        if self.depth == 0 && token.len() == 1 {
            let head = || String::from_utf8_lossy(&self.text);
            match token[0] {
                b'}' if self.text.is_empty() => return self.scopes.pop().map(drop),
                b';' if self.text.is_empty() => return Some(()),
                b'{' if opens_scope(&head()) => {
                    self.scopes.push(head().into_owned());
                    self.text.clear();
                    return Some(());
                }
                b'{' => self.ends_with_body = Outline::of(&head()).is_function(),
                _ => {}
            }
        }
        self.text.extend_from_slice(token);
        self.text.push(b' ');
        match token[0] {
            b'(' | b'[' | b'{' => self.depth += 1,
            b')' | b']' | b'}' => self.depth = self.depth.checked_sub(1)?,
            _ => {}
        }
        if self.depth == 0 && (token[0] == b';' || token[0] == b'}' && self.ends_with_body) {
            let text = String::from_utf8_lossy(&self.text).into_owned();
            self.all.push(Declaration { text, scope: self.scopes.concat(), is_own: self.is_own });
            self.text.clear();
        }
        Some(())
    }
}

fn opens_scope(head: &str) -> bool {
    let rest = head.strip_prefix("extern \"C\" ").or(head.strip_prefix("extern \"C++\" "));
    rest == Some("") || rest.unwrap_or(head).trim_start_matches("inline ").starts_with("namespace ")
}

/// A declaration without its attributes, template arguments and all else that is in brackets.
#[derive(Default)]
pub(super) struct Outline<'a> {
    /// Each bracket stands for all that it holds.
    pub tokens: Vec<&'a str>,
    /// What the first round brackets hold.
    pub parameters: Vec<&'a str>,
    /// What the first braces hold.
    pub body: Vec<&'a str>,
    /// It has template parameters, so nothing is compiled until it is used.
    pub is_template: bool,
}

/// Words whose round brackets are no parameter list.
const NOT_FUNCTIONS: [&str; 14] = [
    "__attribute__",
    "__attribute",
    "__declspec",
    "alignas",
    "__align__",
    "asm",
    "__asm",
    "__asm__",
    "decltype",
    "__decltype",
    "__typeof__",
    "__typeof",
    "noexcept",
    "throw",
];

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Self {
        let (mut outline, mut rest) = (Self::default(), text.split(' ').filter(|token| !token.is_empty()));
        while let Some(token) = rest.next() {
            let previous = outline.tokens.last().copied().unwrap_or_default();
            let is_in_head = !outline.tokens.iter().any(|token| matches!(*token, "=" | "operator"));
            match token {
                "<" if is_in_head => {
                    outline.is_template |= !enclosed(&mut rest, true).is_empty() && previous == "template"
                }
                "(" if NOT_FUNCTIONS.contains(&previous) => {
                    enclosed(&mut rest, false);
                    outline.tokens.pop();
                }
                "(" | "{" | "[" => {
                    let inside = enclosed(&mut rest, false);
                    match token {
                        "(" if !outline.has("(") || outline.tokens.ends_with(&["operator", "("]) => {
                            outline.parameters = inside
                        }
                        "{" if !outline.has("{") => outline.body = inside,
                        "[" if inside.first() == Some(&"[") => continue,
                        _ => {}
                    }
                    outline.tokens.push(token);
                }
                _ => outline.tokens.push(token),
            }
        }
        outline
    }

    pub fn has(&self, token: &str) -> bool {
        self.tokens.contains(&token)
    }

    /// Its parameter list comes before any initialiser or body, and does not declare a pointer to a function.
    pub fn is_function(&self) -> bool {
        let first = self.tokens.iter().find(|token| matches!(**token, "(" | "=" | "{" | "operator"));
        let is_pointer = matches!(self.parameters.first(), Some(&"*" | &"&"));
        first == Some(&"operator") || first == Some(&"(") && !is_pointer && !self.has("typedef")
    }
}

/// The tokens up to the bracket that closes the one which was just read.
fn enclosed<'a>(rest: &mut impl Iterator<Item = &'a str>, is_angle: bool) -> Vec<&'a str> {
    let (mut inside, mut brackets, mut angles) = (Vec::new(), usize::from(!is_angle), usize::from(is_angle));
    for token in rest {
        match token {
            "(" | "[" | "{" => brackets += 1,
            ")" | "]" | "}" => brackets = brackets.saturating_sub(1),
            "<" if is_angle && brackets == 0 => angles += 1,
            ">" if is_angle && brackets == 0 => angles -= 1,
            _ => {}
        }
        if brackets == 0 && angles == 0 {
            break;
        }
        inside.push(token);
    }
    inside
}

//! Command lines and shell scripts.

/// Shell commands in which every word is quoted, so that a user's flag stays one word of text.
#[derive(Debug, Default, Clone)]
pub(crate) struct Script(pub String);

impl Script {
    pub fn of(command: &[impl AsRef<str>]) -> Self {
        Self::default().then(command)
    }

    /// Runs `commands` in silence and succeeds. If one of them fails, `result` is deleted.
    pub fn attempt(commands: &[Vec<String>], result: &str) -> Self {
        let all = crate::support::text::join(commands.iter().map(|command| Self::quote(command)), " && ");
        Self::default().then_shell(&format!("{{ {all}; }} >/dev/null 2>&1 || rm -f {}", Self::quote(&[result])))
    }

    pub fn if_exists(file: &str, then: &[String], otherwise: &[String]) -> Self {
        let (file, then, otherwise) = (Self::quote(&[file]), Self::quote(then), Self::quote(otherwise));
        Self::default().then_shell(&format!("if [ -e {file} ]; then {then}; else {otherwise}; fi"))
    }

    pub fn then(self, command: &[impl AsRef<str>]) -> Self {
        self.then_shell(&Self::quote(command))
    }

    /// A line of shell syntax; what it holds of the user's must have been through [`Self::quote`].
    pub fn then_shell(mut self, line: &str) -> Self {
        self.0.extend([line, "\n"]);
        self
    }

    pub fn quote(words: &[impl AsRef<str>]) -> String {
        let quoter = shlex::Quoter::new().allow_nul(true);
        let is_plain =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "+,-./:=_@".contains(c));
        let quote = |word: &'_ str| {
            if is_plain(word) { word.to_owned() } else { quoter.quote(word).unwrap_or_default().into_owned() }
        };
        crate::support::text::join(words.iter().map(|word| quote(word.as_ref())), " ")
    }
}

/// Builds a `Vec<String>` from words, and from lists marked with `..`.
macro_rules! words {
    (@ $all:ident) => {};
    (@ $all:ident ..$list:expr $(, $($rest:tt)*)?) => {
        $all.extend($list.into_iter().map(|word| word.to_string()));
        $crate::support::shell::words!(@ $all $($($rest)*)?);
    };
    (@ $all:ident $word:expr $(, $($rest:tt)*)?) => {
        $all.extend([$word.to_string()]);
        $crate::support::shell::words!(@ $all $($($rest)*)?);
    };
    ($($items:tt)*) => {{
        let mut all = Vec::<String>::new();
        $crate::support::shell::words!(@ all $($items)*);
        all
    }};
}
pub(crate) use words;

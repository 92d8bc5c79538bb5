//! `magma-build.toml`: shared defaults and named targets.

use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::options::{KEYS, Options, Shape};
use super::setting::Setting;
use crate::support::text;
use crate::{Error, Result};

const MAX_BYTES: u64 = 1_000_000;

/// The contents of a `magma-build.toml`. The default is an empty one.
#[derive(Debug, Clone, Default)]
pub struct Config {
    pub(super) defaults: Options,
    /// In the file's order.
    pub(super) targets: Vec<(String, Options)>,
}

impl Config {
    /// The name that the command line looks for in the working directory.
    pub const FILE_NAME: &str = "magma-build.toml";

    /// Reads a configuration file. Relative paths in it start from its folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        File { path, text: &text::read_clean(path, MAX_BYTES)? }.parse()
    }

    /// The names of its targets.
    pub fn target_names(&self) -> impl Iterator<Item = &str> {
        self.targets.iter().map(|(name, _)| name.as_str())
    }
}

struct File<'a> {
    path: &'a Path,
    text: &'a str,
}

impl File<'_> {
    fn place(&self, offset: usize) -> String {
        let line = self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
        format!("{}:{line}", self.path.display())
    }

    fn mistake<T>(&self, at: &Spanned<T>, message: String, hint: impl Into<String>) -> Error {
        Error::usage(message).with_hint(hint).at(self.place(at.span().start))
    }

    fn parse(&self) -> Result<Config> {
        let document = DeTable::parse(self.text).map_err(|error| {
            Error::usage(error.message())
                .with_hint(
                    "this is TOML: text goes in straight quotes, as in arch = \"sm_90\" or magma-version = \"2.9.0\"",
                )
                .at(self.place(error.span().map_or(0, |span| span.start)))
                .caused_by(error)
        })?;
        let mut config = Config::default();
        for (key, value) in document.get_ref() {
            match key.get_ref().as_ref() {
                "defaults" => config.defaults = self.options(value)?,
                "targets" => config.targets = self.targets(value)?,
                name if KEYS.iter().any(|(option, _)| *option == name) => {
                    return Err(self.mistake(
                        key,
                        format!("`{name}` is not inside a table"),
                        "put it under [defaults] or [targets.NAME]",
                    ));
                }
                name => {
                    let hint = text::did_you_mean(name, ["defaults", "targets"]);
                    return Err(self.mistake(key, format!("unknown table `{name}`"), hint));
                }
            }
        }
        Ok(config)
    }

    fn table<'a, 'i>(&self, value: &'a Spanned<DeValue<'i>>) -> Result<&'a DeTable<'i>> {
        let hint = "options go under [defaults] or [targets.NAME]";
        value.get_ref().as_table().ok_or_else(|| self.mistake(value, "a table is expected here".into(), hint))
    }

    fn targets(&self, value: &Spanned<DeValue>) -> Result<Vec<(String, Options)>> {
        let mut tables: Vec<_> = self.table(value)?.iter().collect();
        tables.sort_by_key(|(name, _)| name.span().start);
        let target = |(key, value): (&Spanned<std::borrow::Cow<str>>, _)| {
            let name = key.get_ref().to_string();
            if !super::plain::is_plain(&name) {
                return Err(self.mistake(key, format!("`{name}` cannot name a target"), super::plain::PLAIN_HINT));
            }
            Ok((name, self.options(value)?))
        };
        tables.into_iter().map(target).collect()
    }

    fn options(&self, value: &Spanned<DeValue>) -> Result<Options> {
        let mut options = Options::new();
        for (key, value) in self.table(value)? {
            let written = key.get_ref().as_ref();
            let Some(&(name, shape)) = KEYS.iter().find(|(name, _)| *name == written) else {
                let hint = match value.get_ref() {
                    DeValue::Table(_) => "a target's name that holds a dot needs quotes: [targets.\"cuda12.9\"]".into(),
                    _ => text::did_you_mean(written, KEYS.iter().map(|(name, _)| name)),
                };
                return Err(self.mistake(key, format!("unknown option `{written}`"), hint));
            };
            let setting = Setting {
                values: self.values(name, shape, value)?,
                origin: self.place(key.span().start),
                base: self.path.parent().unwrap_or(Path::new("")).to_owned(),
            };
            options.settings.insert(name, setting);
        }
        Ok(options)
    }

    fn values(&self, name: &str, shape: Shape, value: &Spanned<DeValue>) -> Result<Vec<String>> {
        let wrong =
            |expected| self.mistake(value, format!("`{name}` has the wrong type"), format!("it takes {expected}"));
        Ok(match (shape, value.get_ref()) {
            (Shape::Switch, DeValue::Boolean(on)) => vec![on.to_string()],
            (Shape::Switch, _) => return Err(wrong("true or false, without quotes")),
            (_, DeValue::String(text)) => vec![text.to_string()],
            // As written, so that 12.10 does not turn into 12.1.
            (_, DeValue::Float(_) | DeValue::Integer(_)) => vec![self.text[value.span()].to_owned()],
            (Shape::List, DeValue::Array(items)) if items.is_empty() => return Err(wrong("at least one text")),
            (Shape::Many | Shape::List, DeValue::Array(items)) => {
                items.iter().map(|item| self.values(name, Shape::One, item)).collect::<Result<Vec<_>>>()?.concat()
            }
            (Shape::Many | Shape::List, _) => return Err(wrong("text in quotes, or a list of quoted texts")),
            (Shape::One, _) => return Err(wrong("one text in quotes, or a number")),
        })
    }
}

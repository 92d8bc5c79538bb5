//! One option's value as it was written, and where.

use std::path::PathBuf;

use crate::{Error, Result};

#[derive(Debug, Clone)]
pub(super) struct Setting {
    pub values: Vec<String>,
    /// A flag, a variable or `file:line`, for messages.
    pub origin: String,
    /// The folder that relative paths start from; empty for the working directory.
    pub base: PathBuf,
}

impl Setting {
    pub fn text(&self) -> String {
        self.values.join(",")
    }

    /// Reads the value, and names its origin if that fails.
    pub fn parse<T>(&self, parser: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        parser(self.text().trim()).map_err(|error| error.at(&self.origin))
    }

    pub fn path(&self, text: &str) -> Result<PathBuf> {
        let home = text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        std::path::absolute(home.unwrap_or_else(|| self.base.join(text))).map_err(|_| Error::usage("the path is empty"))
    }
}

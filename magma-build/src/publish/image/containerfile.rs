//! Writing a container file in which a user's text stays text.

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::shell::words;
use crate::{Error, Result};

/// The engines read these in a path even inside JSON, and not alike.
const UNUSABLE_IN_FOLDER: &str = "$\"'\\`";

#[derive(Default)]
pub(super) struct Containerfile {
    base: String,
    steps: Vec<String>,
    labels: BTreeMap<String, String>,
}

pub(super) fn check_image_name(name: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-/:@".contains(c);
    if name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_allowed) {
        return Ok(());
    }
    Err(Error::usage(format!("{name:?} is not an image's name")).with_hint("write it like team/magma:13.0"))
}

pub(super) fn check_folder(folder: &str) -> Result<()> {
    let problem = match folder.chars().find(|c| c.is_control() || UNUSABLE_IN_FOLDER.contains(*c)) {
        Some(character) => format!("holds {character:?}, which a container file cannot take"),
        None if !folder.starts_with('/') || folder.split('/').any(|part| part == "..") => "is not absolute".into(),
        None => return Ok(()),
    };
    Err(Error::usage(format!("the folder {folder:?} {problem}")).with_hint("name a folder such as /opt/rocm"))
}

pub(super) fn check_label(key: &str, value: &str) -> Result<()> {
    if key.is_empty() || !key.chars().all(|c| c.is_ascii_alphanumeric() || "._-/".contains(c)) {
        return Err(Error::usage(format!("{key:?} cannot name a label")).with_hint("use letters, digits and . _ - /"));
    }
    quote(value).map(drop)
}

fn quote(text: &str) -> Result<String> {
    if text.contains(char::is_control) {
        return Err(Error::usage(format!("{text:?} cannot go into a container file")).with_hint("keep it to one line"));
    }
    Ok(format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$")))
}

/// Image names, folders and the keys of labels have been through the checks above.
impl Containerfile {
    pub fn on(base: &str) -> Self {
        Self { base: base.to_owned(), ..Self::default() }
    }

    pub fn copy(&mut self, from: &str, to: &str) {
        self.steps.push(format!("COPY {}", json!([format!("{from}/"), format!("{}/", to.trim_end_matches('/'))])));
    }

    /// Deletes `folders` of the base before all else.
    pub fn remove_first(&mut self, folders: &[String]) {
        self.steps.insert(0, format!("RUN {}", json!(words!["rm", "-rf", ..folders])));
    }

    /// No shell reads the command.
    pub fn run_as_root(&mut self, command: &[String]) {
        self.steps.push(format!("RUN {}", json!(command)));
    }

    pub fn activate(&mut self, venv: &str) {
        self.steps.push(format!("ENV VIRTUAL_ENV={venv} PATH={venv}/bin:$PATH"));
    }

    pub fn set_magma_home(&mut self, folder: &str) {
        self.steps.push(format!("ENV MAGMA_HOME={folder}"));
    }

    pub fn label(&mut self, key: &str, value: &str) {
        self.labels.insert(key.to_owned(), value.to_owned());
    }

    /// `user` is the base's.
    pub fn render(&self, user: &str) -> Result<String> {
        let mut steps = self.steps.clone();
        if !user.is_empty() && steps.iter().any(|step| step.starts_with("RUN")) {
            steps.insert(0, "USER 0".into());
            steps.push(format!("USER {}", quote(user)?));
        }
        let mut labels = String::new();
        for (key, value) in &self.labels {
            labels += &format!(" {key}={}", quote(value)?);
        }
        Ok(format!("FROM {}\n{}\nLABEL{labels}\n", self.base, steps.join("\n")))
    }
}

//! Inputs from outside the source and the toolchain.

use std::path::Path;

use crate::spec::Recipe;
use crate::support::digest;
use crate::{Error, Result};

/// The digest of the headers that the user's flags bring in from outside the source.
pub(crate) fn external_headers(recipe: &Recipe) -> Result<String> {
    let flags: Vec<_> = recipe.cxx_flags.iter().chain(&recipe.device_flags).map(String::as_str).collect();
    let mut digests = Vec::new();
    for (position, flag) in flags.iter().enumerate() {
        let Some(joined) = ["-I", "-isystem", "-iquote", "-include"].iter().find_map(|name| flag.strip_prefix(name))
        else {
            continue;
        };
        let path =
            Path::new(if joined.is_empty() { flags.get(position + 1).copied().unwrap_or_default() } else { joined });
        if path.is_relative() {
            return Err(Error::usage(format!("the flag {flag} names the relative path {}", path.display()))
                .with_hint("the compilers run in a folder of their own, so give an absolute path"));
        }
        // One that is not on the host is in the container.
        if path.is_dir() {
            digests.push(digest::of_folder(path)?);
        } else if path.is_file() {
            digests.push(digest::of_file(path)?);
        }
    }
    Ok(digest::of_fields(digests))
}

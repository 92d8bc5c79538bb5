//! The outputs of compile steps, each under the digest of all that went into it.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::Result;
use crate::support::files::{self, Partial};

/// An entry is one zstd frame that holds its own key and then the file. The frame's checksum
/// shows damage, and the key shows an entry under the wrong name.
pub(crate) struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    fn entry(&self, key: &str) -> PathBuf {
        self.folder.join(&key[..2]).join(key)
    }

    pub fn save(&self, key: &str, file: &Path) -> Result<()> {
        let mut partial = Partial::new(&self.entry(key))?;
        let mut encoder = zstd::Encoder::new(partial.writer(), 3)?;
        encoder.include_checksum(true)?;
        encoder.write_all(key.as_bytes())?;
        io::copy(&mut fs_err::File::open(file)?, &mut encoder)?;
        encoder.finish()?;
        partial.commit()
    }

    /// Writes the entry to `file`, or returns false if it is missing or damaged.
    pub fn restore(&self, key: &str, file: &Path, on_damage: impl FnOnce()) -> Result<bool> {
        let Ok(entry) = std::fs::File::open(self.entry(key)) else { return Ok(false) };
        files::create_parent(file)?;
        match decode(&entry, key, file) {
            Ok(()) => {
                // Pruning goes by last use.
                let _ = entry.set_modified(SystemTime::now());
                Ok(true)
            }
            Err(error) if error.kind() == io::ErrorKind::StorageFull => Err(error.into()),
            Err(_) => {
                on_damage();
                let _ = std::fs::remove_file(file);
                Ok(false)
            }
        }
    }
}

fn decode(entry: &std::fs::File, key: &str, file: &Path) -> io::Result<()> {
    let mut decoder = zstd::Decoder::new(entry)?;
    let mut stored_key = vec![0; key.len()];
    decoder.read_exact(&mut stored_key)?;
    if stored_key != key.as_bytes() {
        return Err(io::ErrorKind::InvalidData.into());
    }
    io::copy(&mut decoder, &mut fs_err::File::create(file)?).map(drop)
}

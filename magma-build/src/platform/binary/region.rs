//! A stretch of a file, read piece by piece so that memory stays flat.

use std::io::{self, Read};
use std::os::unix::fs::FileExt;

pub(super) fn malformed(what: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what.into())
}

#[derive(Clone, Copy)]
pub(super) struct Region<'a> {
    file: &'a std::fs::File,
    start: u64,
    pub len: u64,
}

impl<'a> Region<'a> {
    pub fn whole(file: &'a std::fs::File) -> io::Result<Self> {
        Ok(Self { file, start: 0, len: file.metadata()?.len() })
    }

    pub fn part(self, offset: u64, len: u64) -> io::Result<Self> {
        match offset.checked_add(len) {
            Some(end) if end <= self.len => Ok(Self { file: self.file, start: self.start + offset, len }),
            _ => Err(malformed("an offset points past the end of its section")),
        }
    }

    pub fn after(self, offset: u64) -> io::Result<Self> {
        self.part(offset, self.len.saturating_sub(offset))
    }

    pub fn bytes<const N: usize>(self, offset: u64) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.part(offset, N as u64)?.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub fn u16(self, offset: u64) -> io::Result<u16> {
        self.bytes(offset).map(u16::from_le_bytes)
    }

    pub fn u32(self, offset: u64) -> io::Result<u32> {
        self.bytes(offset).map(u32::from_le_bytes)
    }

    pub fn u64(self, offset: u64) -> io::Result<u64> {
        self.bytes(offset).map(u64::from_le_bytes)
    }

    /// What follows the zeros with which the linker aligns each object's share of a section.
    pub fn skip_padding(mut self) -> io::Result<Self> {
        let mut block = [0; 4096];
        while self.len > 0 {
            let count = { self }.read(&mut block)?;
            let zeros = block[..count].iter().take_while(|byte| **byte == 0).count();
            self = self.after(zeros as u64)?;
            if zeros < count || count == 0 {
                break;
            }
        }
        Ok(self)
    }
}

impl Read for Region<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = buffer.len().min(self.len.try_into().unwrap_or(usize::MAX));
        let count = self.file.read_at(&mut buffer[..wanted], self.start)?;
        *self = self.after(count as u64)?;
        Ok(count)
    }
}

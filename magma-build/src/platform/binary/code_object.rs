//! The start of an ELF file that holds a GPU's machine code.

use std::io::{self, Read};

use super::region::malformed;

pub(super) const MAGIC: &[u8; 4] = b"\x7fELF";
pub(super) const NVIDIA: u16 = 190;
pub(super) const AMD: u16 = 224;

/// Is given each code object of a container: its architecture, its bytes and their number.
pub(super) type Visit<'a> = &'a mut dyn FnMut(&str, &mut dyn Read, u64) -> io::Result<()>;

/// Reads the header of a file of `size` bytes, and gives its `e_flags`.
pub(super) fn header(code: &mut dyn Read, size: u64, machine: u16) -> io::Result<u32> {
    let mut bytes = [0; 64];
    let is_read = size >= 64 && code.read_exact(&mut bytes).is_ok();
    let field =
        |at: usize, length: usize| bytes[at..at + length].iter().rev().fold(0, |all, byte| all << 8 | u64::from(*byte));
    let end_of_sections = field(40, 8).saturating_add(field(58, 2) * field(60, 2));
    if is_read && bytes.starts_with(MAGIC) && field(18, 2) == u64::from(machine) && end_of_sections <= size {
        Ok(field(48, 4) as u32)
    } else {
        Err(malformed("is not a whole code object"))
    }
}

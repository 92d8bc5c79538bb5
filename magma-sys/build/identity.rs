//! Reads the library's own build record, because the headers and folders beside it may belong to another MAGMA.

use magma_info::BuildInfo;

use crate::Result;
use crate::find::abi::Abi;
use crate::find::prefix::Installation;

pub struct Identity {
    pub integer_bits: u32,
    /// `None` for a MAGMA that magma-build did not make.
    pub info: Option<BuildInfo>,
    /// Whether the library defines `magma_build_info`. Those from before release 0.2.0 do not.
    pub has_record: bool,
}

impl Identity {
    pub fn of(magma: &Installation, abi: &Abi) -> Result<Self> {
        let (library, name) = (magma.library(), magma.library().display().to_string());
        // A file that is not an ELF library, such as a linker script, has no record.
        let record = BuildInfo::embedded_in(&library).unwrap_or_default();
        let has_record = record.is_some();
        let info = record.or_else(|| BuildInfo::read(&library).unwrap_or_default());
        if let Some(info) = info.as_ref().filter(|i| i.backend != abi.backend.name() || i.magma_version != abi.version)
        {
            return Err(format!(
                "{name} is MAGMA {} for {}, and its headers are those of {} for {}; install the package again",
                info.magma_version,
                info.backend,
                abi.version,
                abi.backend.name()
            ));
        }
        let own_bits = info.as_ref().map(|info| info.integer_bits);
        let integer_bits = match (own_bits.or_else(|| magma_info::integer_bits(&library).ok()?), abi.stated_bits) {
            (Some(own), Some(stated)) if own != stated => {
                return Err(format!(
                    "{name} has {own}-bit integers, and its headers, magma.pc or MAGMA_INTEGER_BITS say {stated}; \
                     correct that, or install the package again"
                ));
            }
            (own, stated) => own.or(stated).ok_or_else(|| {
                format!("nothing shows how wide the integers of {name} are; set MAGMA_INTEGER_BITS to 32 or 64")
            })?,
        };
        Ok(Self { integer_bits, info, has_record })
    }
}

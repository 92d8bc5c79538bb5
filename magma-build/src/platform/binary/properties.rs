//! Seeded property tests of the device-code readers: round trips hold, and damage never panics.

use std::io::Write;

use proptest::prelude::*;

use super::region::Region;
use super::{bundle, code_object, fatbin};
use crate::support::testing::config;

type Reader = fn(Region) -> std::io::Result<(Vec<String>, u64)>;

fn read(reader: Reader, bytes: &[u8]) -> std::io::Result<(Vec<String>, u64)> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    reader(Region::whole(&file)?)
}

fn elf_header(machine: u16, flags: u32) -> Vec<u8> {
    [code_object::MAGIC.as_slice(), &[0; 14], &machine.to_le_bytes(), &[0; 28], &flags.to_le_bytes(), &[0; 12]].concat()
}

fn fat_binary(archs: &[String]) -> Vec<u8> {
    let entry = |arch: &String| {
        let (kind, code) = arch.split_once('_').unwrap();
        let number: u32 = code.trim_end_matches(['a', 'f']).parse().unwrap();
        let flags = u64::from(code.ends_with('a')) * 0x10_0000 + u64::from(code.ends_with('f')) * 0x20_0000;
        let mut entry = [vec![0; 64], elf_header(code_object::NVIDIA, number)].concat();
        entry[0] = if kind == "compute" { 1 } else { 2 };
        (entry[4], entry[8]) = (64, 64);
        entry[28..32].copy_from_slice(&number.to_le_bytes());
        entry[40..48].copy_from_slice(&flags.to_le_bytes());
        entry
    };
    let entries: Vec<_> = archs.iter().flat_map(entry).collect();
    [&[0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0], &(entries.len() as u64).to_le_bytes(), entries.as_slice()].concat()
}

/// `version` 0 is a plain bundle.
fn offload_bundle(archs: &[String], version: u8) -> Vec<u8> {
    const CODE_AT: u64 = 4096;
    let mut plain = [b"__CLANG_OFFLOAD_BUNDLE__".as_slice(), &(archs.len() as u64).to_le_bytes()].concat();
    let mut code = Vec::new();
    for arch in archs {
        let (name, at) = (format!("hipv4-amdgcn-amd-amdhsa--{arch}"), CODE_AT + code.len() as u64);
        code.extend(elf_header(code_object::AMD, 0).into_iter().chain(name.bytes()));
        let numbers = [at, 64 + name.len() as u64, name.len() as u64];
        plain.extend(numbers.into_iter().flat_map(u64::to_le_bytes).chain(name.bytes()));
    }
    plain.resize(CODE_AT as usize, 0);
    plain.extend(code);
    let packed = zstd::encode_all(plain.as_slice(), 1).unwrap();
    let sizes: Vec<_> = match version {
        2 => [packed.len() + 24, plain.len()].into_iter().flat_map(|size| (size as u32).to_le_bytes()).collect(),
        3 => [packed.len() + 32, plain.len()].into_iter().flat_map(|size| (size as u64).to_le_bytes()).collect(),
        _ => return plain,
    };
    [b"CCOB".as_slice(), &[version, 0, 1, 0], &sizes, &[0; 8], &packed].concat()
}

fn container() -> impl Strategy<Value = (Reader, Vec<String>, Vec<u8>)> {
    let cuda = prop::collection::vec("(sm|compute)_[1-9][0-9]{1,2}[af]?", 1..6)
        .prop_map(|archs| (fatbin::read as Reader, fat_binary(&archs), archs));
    let versions = prop::sample::select(vec![0, 2, 3]);
    let hip = (prop::collection::vec("gfx[1-9][0-9a]{2,3}(:xnack[+-])?", 1..6), versions)
        .prop_map(|(archs, version)| (bundle::read as Reader, offload_bundle(&archs, version), archs));
    prop_oneof![cuda, hip].prop_map(|(reader, bytes, archs)| (reader, archs, bytes))
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn what_was_written_is_read((reader, archs, bytes) in container()) {
        prop_assert_eq!(read(reader, &bytes).unwrap(), (archs, bytes.len() as u64));
    }

    #[test]
    fn one_that_is_cut_short_is_refused((reader, _, bytes) in container(), cut: prop::sample::Index) {
        prop_assert!(read(reader, &bytes[..cut.index(bytes.len())]).is_err());
    }

    #[test]
    fn a_damaged_one_is_refused_or_stays_in_bounds((reader, _, mut bytes) in container(), damage: [(u8, u8); 3]) {
        for (place, value) in damage {
            let place = usize::from(place) % bytes.len();
            bytes[place] = value;
        }
        if let Ok((_, length)) = read(reader, &bytes) {
            prop_assert!((1..=bytes.len() as u64).contains(&length));
        }
    }
}

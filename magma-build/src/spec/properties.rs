//! Seeded property tests of the architecture parser, and the generators that other tests share.

use crate::support::testing::config;
use proptest::prelude::*;

use super::Arch;
use crate::spec::data::GPUS;
use crate::support::text;

pub(crate) fn cuda_arch() -> impl Strategy<Value = Arch> {
    let codes = prop::sample::select(Vec::from_iter(GPUS.cuda.archs.keys()));
    (prop::sample::select(vec!["sm", "compute"]), codes)
        .prop_map(|(kind, code)| format!("{kind}_{code}").parse().unwrap())
}

pub(crate) fn amd_arch() -> impl Strategy<Value = Arch> {
    let features = prop::sample::select(vec!["", ":xnack-", ":xnack+:sramecc-"]);
    (prop::sample::select(Vec::from_iter(GPUS.hip.processors())), features)
        .prop_map(|(processor, features)| format!("{processor}{features}").parse().unwrap())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_list_reads_back_however_it_is_written(
        mut archs in prop::collection::vec(prop_oneof![cuda_arch(), amd_arch()], 1..8),
        separator in prop::sample::select(vec![",", ";", " ", "\" \"", ";\r\n", ", "]),
        capitals: bool,
    ) {
        let list = text::join(&archs, separator) + separator;
        archs.sort();
        archs.dedup();
        prop_assert_eq!(Arch::parse_list(&if capitals { list.to_uppercase() } else { list }).unwrap(), archs);
    }

    #[test]
    fn any_text_is_read_back_from_its_canonical_form_or_refused_with_a_hint(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "sm", "_", "gfx", "9", "0", "10", ".", "a", "f", "+ptx", ":", "xnack", "-", "=", "code", "arch", " ", "é", "generic",
        ]), 0..7),
    ) {
        match Arch::parse_list(&pieces.concat()) {
            Ok(archs) => prop_assert_eq!(Arch::parse_list(&text::join(&archs, " ")).unwrap(), archs),
            Err(error) => prop_assert!(error.hint().is_some()),
        }
    }
}

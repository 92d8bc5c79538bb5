//! What the property tests share.

use proptest::test_runner::{Config as ProptestConfig, RngSeed};

pub(crate) fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(290), failure_persistence: None, ..ProptestConfig::with_cases(500) }
}

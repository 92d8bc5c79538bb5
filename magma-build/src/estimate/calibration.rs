//! How fast this machine compiles, beside the one that the costs were measured on.

use crate::spec::Backend;
use crate::support::cache::Cache;

/// A run that is shorter says too little about the machine.
const SHORTEST_CALIBRATION_SECONDS: f64 = 10.0;

/// The seconds that this machine's recent builds took, and the seconds that the reference machine would have taken.
pub(crate) struct Calibration {
    measured: f64,
    reference: f64,
}

impl Calibration {
    pub fn load(cache: &Cache, backend: Backend) -> Option<Self> {
        let note = cache.note(&format!("speed-{backend}"))?;
        let (measured, reference) = note.split_once(' ')?;
        let calibration = Self { measured: measured.parse().ok()?, reference: reference.parse().ok()? };
        calibration.factor().is_normal().then_some(calibration)
    }

    pub fn factor(&self) -> f64 {
        self.measured / self.reference
    }

    /// Earlier runs count for half as much each time.
    pub fn record(cache: &Cache, backend: Backend, measured: f64, reference: f64) -> crate::Result<()> {
        if reference < SHORTEST_CALIBRATION_SECONDS {
            return Ok(());
        }
        let earlier = Self::load(cache, backend).unwrap_or(Self { measured: 0.0, reference: 0.0 });
        let note = format!("{} {}", measured + earlier.measured / 2.0, reference + earlier.reference / 2.0);
        cache.write_note(&format!("speed-{backend}"), &note)
    }
}

//! Holding a result against its reference.

use std::time::Duration;

use crate::matrix::{Matrix, Padded, magnitude};
use crate::number::Scalar;

/// What one case gave.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Measurement {
    /// The largest error, relative to the sum of magnitudes that went into the element. It is
    /// infinite if the result holds a NaN or cannot be compared.
    pub error: f64,
    /// The most that rounding can explain.
    pub bound: f64,
    /// The error of the vendor's BLAS on the same input, where that was tried.
    pub vendor_error: Option<f64>,
    /// The speed of one warm call, launch and wait included.
    pub gflops: f64,
    /// What is wrong; `None` if the case passed.
    pub fault: Option<String>,
}

/// What a result should be, and the scale of each element's rounding error.
pub(crate) struct Reference {
    pub expected: Matrix,
    pub scale: Matrix,
}

/// The findings about one call, over all the matrices of its batch.
pub(crate) struct Verdict {
    pub error: f64,
    pub fault: Option<String>,
    bound: f64,
}

impl Verdict {
    /// For results whose elements are sums of `terms` products.
    pub fn new<T: Scalar>(terms: usize) -> Self {
        // Such a sum, in any order, is off by at most (terms + 2) half-epsilons, and the reference
        // by as much again. A complex product costs a factor of at most 2.
        let bound = (terms + 4) as f64 * T::EPSILON * if T::IS_COMPLEX { 2.0 } else { 1.0 };
        Self { error: 0.0, fault: None, bound }
    }

    /// Keeps the first fault.
    pub fn fail(&mut self, fault: String) {
        self.fault.get_or_insert(fault);
    }

    /// For a result that is not worth comparing.
    pub fn reject(&mut self, fault: String) {
        self.error = f64::INFINITY;
        self.fail(fault);
    }

    pub fn compare(&mut self, name: &str, found: &Matrix, reference: &Reference) {
        let Reference { expected, scale } = reference;
        let error = |at: usize| {
            let error = magnitude(found.values[at] - expected.values[at]) / scale.values[at].re.max(f64::MIN_POSITIVE);
            if error.is_nan() { f64::INFINITY } else { error }
        };
        let errors = || (0..found.values.len()).map(|at| (at, error(at)));
        let Some((at, worst)) = errors().max_by(|a, b| a.1.total_cmp(&b.1)) else { return };
        self.error = self.error.max(worst);
        if worst > self.bound {
            let wrong = errors().filter(|(_, error)| *error > self.bound).count();
            let show = |matrix: &Matrix| match matrix.values[at] {
                value if value.im == 0.0 => value.re.to_string(),
                value => value.to_string(),
            };
            self.fail(format!(
                "{wrong} of {} elements wrong: {name}({}, {}) is {}, not {}",
                found.values.len(),
                at % found.rows,
                at / found.rows,
                show(found),
                show(expected)
            ));
        }
    }

    pub fn check_padding<T: Scalar>(&mut self, name: &str, matrix: &Padded<T>) {
        if let Some((row, column)) = matrix.damage() {
            self.fail(format!("the padding of {name} was overwritten at ({row}, {column})"));
        }
    }

    pub fn measured<T: Scalar>(self, multiply_adds: usize, time: Duration) -> Measurement {
        let gflops = multiply_adds as f64 * T::FLOPS / time.as_nanos().max(1) as f64;
        Measurement { error: self.error, bound: self.bound, vendor_error: None, gflops, fault: self.fault }
    }
}

/// A matrix's name in messages.
pub(crate) fn label(name: &str, index: usize, batch: Option<usize>) -> String {
    if batch.is_some() { format!("{name}[{index}]") } else { name.to_owned() }
}

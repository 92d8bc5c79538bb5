//! Compares a result with its reference.

use std::time::Duration;

use crate::matrix::{Matrix, magnitude, worst};
use crate::number::Scalar;

/// What one case gave.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Measurement {
    /// For a product, the largest error relative to the sum of magnitudes that went into the element. For the rest,
    /// the largest of LAPACK's test ratios. It is infinite if the result holds a NaN or cannot be compared.
    pub error: f64,
    /// The most that rounding can explain.
    pub bound: f64,
    /// The error of the vendor's BLAS on the same input, where that was tried.
    pub vendor_error: Option<f64>,
    /// The speed of one warm call, launch and wait included. It is NaN on the CPU emulator, and for a routine whose
    /// operations have no fixed count.
    pub gflops: f64,
    /// How many of MAGMA's own kernels the call launched. Only the CPU emulator counts them.
    pub launches: Option<u64>,
    /// What is wrong; `None` if the case passed.
    pub fault: Option<String>,
}

/// The threshold of LAPACK's tests of its linear solvers.
const THRESHOLD: f64 = 30.0;

/// The findings about one call, over all the matrices of its batch.
pub(crate) struct Verdict {
    pub measurement: Measurement,
    pub time: Duration,
    /// The unit roundoff, which LAPACK calls epsilon.
    epsilon: f64,
}

impl Verdict {
    pub fn new<T: Scalar>() -> Self {
        let measurement = Measurement {
            error: 0.0,
            bound: THRESHOLD,
            vendor_error: None,
            gflops: f64::NAN,
            launches: None,
            fault: None,
        };
        Self { measurement, time: Duration::ZERO, epsilon: T::EPSILON / 2.0 }
    }

    /// Fails the case. Only the first reason is kept.
    pub fn fail(&mut self, fault: String) {
        self.measurement.fault.get_or_insert(fault);
    }

    /// Fails the case when its result is too broken to compare.
    pub fn reject(&mut self, fault: String) {
        self.measurement.error = f64::INFINITY;
        self.fail(fault);
    }

    /// Whether the error is over the bound.
    fn record(&mut self, error: f64) -> bool {
        self.measurement.error = worst([self.measurement.error, error]);
        worst([error]) > self.measurement.bound
    }

    /// Judges each element by its own `scale`.
    pub fn compare(&mut self, name: &str, found: &Matrix, expected: &Matrix, scale: &Matrix) {
        let error = |at: usize| {
            worst([magnitude(found.values[at] - expected.values[at]) / scale.values[at].re.max(f64::MIN_POSITIVE)])
        };
        let errors = || (0..found.values.len()).map(|at| (at, error(at)));
        let Some((at, largest)) = errors().max_by(|a, b| a.1.total_cmp(&b.1)) else { return };
        if self.record(largest) {
            let wrong = errors().filter(|(_, error)| *error > self.measurement.bound).count();
            self.fail(format!(
                "{wrong} of {} elements wrong: {name}{}",
                found.values.len(),
                differ(found, expected, at)
            ));
        }
    }

    /// One of LAPACK's test ratios: an error, already divided by its norms, in units of epsilon.
    pub fn ratio(&mut self, name: &str, error: f64) {
        let ratio = error / self.epsilon;
        if self.record(ratio) {
            self.fail(format!("{name} has the test ratio {ratio:.1e}"));
        }
    }

    /// LAPACK's test of a decomposition, `norm(found - expected) / (n norm(expected) epsilon)`.
    pub fn reproduces(&mut self, name: &str, found: &Matrix, expected: &Matrix) {
        let difference = found.minus(expected);
        // The 1-norm alone would let one element of a large matrix be far off, so the largest element is judged too.
        let relative = worst([difference.norm() / expected.norm(), difference.largest() / expected.largest()]);
        let ratio = relative / (expected.rows.max(expected.columns) as f64 * self.epsilon);
        if self.record(ratio) {
            let error = |at: &usize| worst([magnitude(difference.values[*at])]);
            let at = (0..found.values.len()).max_by(|a, b| error(a).total_cmp(&error(b))).unwrap_or_default();
            self.fail(format!("{name} has the test ratio {ratio:.1e}: element {}", differ(found, expected, at)));
        }
    }

    /// LAPACK's test that columns are orthonormal, `norm(I - Q'Q) / (m epsilon)`.
    pub fn orthonormal(&mut self, name: &str, q: &Matrix) {
        let error = q.adjoint().times(q).minus(&Matrix::identity(q.columns)).norm();
        self.ratio(&format!("the orthogonality of {name}"), error / q.rows as f64);
    }

    /// LAPACK's test of a solution, `norm(b - Ax) / (norm(A) norm(x) epsilon)` for each column.
    pub fn solves(&mut self, name: &str, a: &Matrix, x: &Matrix, b: &Matrix) {
        let (residual, norm) = (b.minus(&a.times(x)), a.norm());
        let errors = residual.column_norms().zip(x.column_norms()).map(|(residual, x)| residual / (norm * x));
        self.ratio(&format!("the residual of {name}"), worst(errors));
    }
}

fn differ(found: &Matrix, expected: &Matrix, at: usize) -> String {
    let show = |matrix: &Matrix| match matrix.values[at] {
        value if value.im == 0.0 => value.re.to_string(),
        value => value.to_string(),
    };
    format!("({}, {}) is {}, not {}", at % found.rows, at / found.rows, show(found), show(expected))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_element_of_a_large_single_precision_matrix_may_not_be_off_by_a_hundredth() {
        let expected = Matrix::random::<f32>(1031, 1031, &mut fastrand::Rng::with_seed(1));
        for (error, passes) in [(1e-4, true), (1e-2, false), (f64::NAN, false)] {
            let (mut found, mut verdict) = (expected.clone(), Verdict::new::<f32>());
            found[(1030, 5)] += error;
            verdict.reproduces("A", &found, &expected);
            assert_eq!(verdict.measurement.fault.is_none(), passes, "{error}");
            assert!(verdict.measurement.fault.is_none_or(|fault| fault.contains("(1030, 5)")));
        }
    }

    #[test]
    fn a_solution_of_zeros_or_nans_fails() {
        for value in [0.0, f64::NAN] {
            let (identity, mut verdict) = (Matrix::identity(3), Verdict::new::<f64>());
            verdict.solves("X", &identity, &identity.map(|_| value.into()), &identity);
            assert_eq!(verdict.measurement.error, f64::INFINITY);
            assert!(verdict.measurement.fault.is_some());
        }
    }
}

//! Small faults planted in MAGMA's real kernels, which `smoke` must catch on a `cpu` package.

use std::collections::BTreeSet;

use magma_build_tests::{CPU, Sandbox};

/// A file of magmablas/, one of its lines, what is replaced there and by what, and the routines to build.
type Fault = (&'static str, usize, &'static str, &'static str, &'static str);

const BARRIER: &str = "__syncthreads();";

const FAULTS: [Fault; 20] = [
    // The first three are those of every test run.
    ("dtranspose.cu", 69, "< n", "< n - 1", "dgetrf_gpu"),
    ("zhemv.cu", 157, "MAGMA_Z_CONJ", "", "magmablas_zhemv"),
    ("gemm_template_device.cuh", 1067, BARRIER, "", "dgemm_batched"),
    // An edge off by one.
    ("gemm_template_device.cuh", 938, "< M", "<= M", "dgemm_batched"),
    ("dlaswp.cu", 46, "npivots", "npivots - 1", "dgesv_gpu"),
    ("dlaswp_batched.cu", 143, "< k2", "< k2 - 1", "dgetrs_batched"),
    ("dlacpy.cu", 85, "< m", "< m - 1", "dlacpy"),
    ("dlascl.cu", 47, "<=", "<", "dsyevd_gpu"),
    // A dropped conjugate.
    ("cgemm_batched_smallsq.cu", 59, "MAGMA_C_CONJ", "", "cgemm_batched"),
    ("zpotf2_devicesfunc.cuh", 65, "MAGMA_Z_CONJ", "", "zpotrf_batched"),
    ("trsm_template_device.cuh", 43, "conj(", "(", "ztrsm_batched"),
    ("zgeqrf_batched_smallsq.cu", 110, "MAGMA_Z_CONJ( tau )", "tau", "zgeqrf_batched"),
    ("zlacpy_conj.cu", 29, "MAGMA_Z_CONJ", "", "zhetrf_gpu"),
    // A factor of 1.001, twice in single precision, where rounding hides the most.
    ("gemv_template_device.cuh", 73, "x[col*incx]", "x[col*incx] * 1.001f", "magmablas_sgemv"),
    ("sgetrf_batched_smallsq_noshfl.cu", 112, "sx[j]", "sx[j] * 1.001f", "sgetrf_batched"),
    ("dtrtri_lower_device.cuh", 81, "y_tx", "y_tx * 1.001", "magmablas_dtrsm"),
    ("dlaset.cu", 61, "diag", "diag * 1.001", "dgeev,dgesdd"),
    ("dgesv_batched_small.cu", 101, "sB[0]", "sB[0] * 1.001", "dgesv_batched"),
    // A missing barrier.
    ("zgetf2_nopiv_kernels.cu", 49, BARRIER, "", "zgetrf_nopiv_batched"),
    ("dtrsv_template_device.cuh", 136, BARRIER, "", "dpotrs_batched"),
];

/// The cases that fail on a package of these routines. A crash or a timeout would be no finding of a check's.
fn failures(sandbox: &Sandbox, routines: &str, flags: &str) -> BTreeSet<String> {
    let package = sandbox.build(&format!("{CPU} --routines {routines} {flags}"));
    let report = sandbox.magma_build("smoke --json").arg(package).run().json();
    assert!(report["outcome"] == "passed" || report["outcome"] == "wrong-results", "{}", report["summary"]);
    let failed = report["cases"].as_array().unwrap().iter().filter(|case| case["status"] == "failed");
    failed.map(|case| case["name"].as_str().unwrap().to_owned()).collect()
}

fn failures_with(sandbox: &Sandbox, (file, line, old, new, routines): Fault) -> BTreeSet<String> {
    sandbox.patch("fault.patch", &format!("magmablas/{file}"), |text| {
        let mut lines: Vec<_> = text.split_inclusive('\n').map(String::from).collect();
        assert!(lines[line - 1].contains(old), "{file}:{line} has no {old}");
        lines[line - 1] = lines[line - 1].replacen(old, new, 1);
        lines.concat()
    });
    // These two fixes change lines all over the kernel files.
    failures(sandbox, routines, "--patch fault.patch --without-patch wide-offsets,wide-offsets-2-9")
}

#[test]
fn an_edge_a_conjugate_and_a_barrier_each_fail_the_cases_that_they_touch() {
    let sandbox = Sandbox::shared();
    let [edge, conjugate, barrier] = [0, 1, 2].map(|index| failures_with(&sandbox, FAULTS[index]));
    assert_eq!(Vec::from_iter(edge), ["dgetrf_gpu-1031", "dgetrf_gpu-131", "dgetrf_gpu-163x131"]);
    assert_eq!(Vec::from_iter(conjugate), ["zhemv-L-131"]);
    assert_eq!(Vec::from_iter(barrier), ["dgemm_batched-NC-67x35x19", "dgemm_batched-NT-67x35x19"]);
}

#[test]
#[ignore = "builds forty packages"]
fn at_least_nineteen_of_twenty_faults_are_caught() {
    let sandbox = Sandbox::shared();
    let is_caught = |&fault: &Fault| {
        let (file, line, .., routines) = fault;
        assert_eq!(failures(&sandbox, routines, ""), BTreeSet::new(), "{routines} fails with no fault");
        let failed = failures_with(&sandbox, fault);
        println!("{file}:{line} fails {}: {failed:?}", failed.len());
        !failed.is_empty()
    };
    let missed: Vec<_> = FAULTS.into_iter().filter(|fault| !is_caught(fault)).collect();
    assert!(missed.len() <= 1, "missed: {missed:?}");
}

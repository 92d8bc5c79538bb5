//! The one table of which routine needs which fix.

/// A built-in patch of magma-build without which some routines give a wrong answer.
#[derive(Debug)]
#[non_exhaustive]
pub struct Fix {
    /// The patch's name, as `--without-patch` takes it.
    pub name: &'static str,
    /// The input that shows the bug.
    pub trigger: Trigger,
    /// The functions that have the bug. `?` stands for the letter of any precision.
    ///
    /// A caller of one of these functions need not be listed, because a library that has the caller has the function
    /// too.
    pub routines: &'static [&'static str],
}

/// The kind of input for which a routine needs a fix.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trigger {
    /// A product with beta = 0, whose output may hold NaN before the call.
    BetaZero,
    /// A product with k = 0 or alpha = 0.
    EmptyProduct,
    /// A solve with the transposed matrix.
    Transposed,
    /// A solve for one vector that is larger than shared memory.
    LongVector,
    /// Several right-hand sides.
    ManyColumns,
    /// A vector whose elements are not adjacent.
    Strided,
    /// The upper triangle.
    Upper,
    /// A matrix with more columns than rows.
    Wide,
    /// A matrix with more rows than columns.
    Tall,
    /// Certain sizes, or whatever the memory held before. A caller cannot avoid it.
    Other,
}

const fn fix(name: &'static str, trigger: Trigger, routines: &'static [&'static str]) -> Fix {
    Fix { name, trigger, routines }
}

/// Every fix, in the order in which they are applied.
#[rustfmt::skip]
pub const FIXES: &[Fix] = &[
    fix("getrs-batched-transpose", Trigger::Transposed, &["magma_?getrs_batched", "magma_?getrs_nopiv_batched"]),
    fix("batched-solve-long-vector", Trigger::LongVector, &[
        "magmablas_?trsv_outofplace", "magmablas_?trsv_outofplace_batched",
        "magma_?getrs_batched", "magma_?getrs_nopiv_batched", "magma_?potrs_batched",
    ]),
    fix("potrf-batched-upper", Trigger::Upper, &[
        "magma_?potrf_batched", "magma_?potrf_vbatched", "magma_?potf2_batched", "magma_?potf2_vbatched",
    ]),
    fix("blas-beta-zero", Trigger::BetaZero, &[
        "magmablas_?gemm", "magma_?gemm_batched", "magmablas_?gemm_batched", "magmablas_?gemm_batched_core",
        "magmablas_?gemm_vbatched_core",
        "magmablas_?gemv", "magmablas_?gemv_conj", "magmablas_?gemv_batched_core", "magmablas_?gemv_vbatched",
        "magmablas_?hemm", "magmablas_?hemm_batched_core", "magmablas_?hemm_vbatched_core",
        "magmablas_?symm", "magmablas_?symm_batched_core", "magmablas_?symm_vbatched_core",
        "magmablas_?hemv", "magmablas_?hemv_batched_core", "magmablas_?hemv_vbatched_core",
        "magmablas_?symv", "magmablas_?symv_batched_core", "magmablas_?symv_vbatched_core",
        "magmablas_?herk", "magmablas_?herk_batched_core", "magmablas_?herk_internal_vbatched",
        "magmablas_?syrk", "magmablas_?syrk_batched_core", "magmablas_?syrk_internal_vbatched",
        "magmablas_?herk_small_reduce", "magmablas_?syrk_small_reduce",
    ]),
    fix("gemm-k-zero", Trigger::EmptyProduct, &[
        "magmablas_?gemm", "magma_?gemm_batched", "magmablas_?gemm_batched", "magmablas_?gemm_batched_core",
        "magmablas_?herk", "magmablas_?herk_batched_core", "magmablas_?syrk", "magmablas_?syrk_batched_core",
    ]),
    fix("hetrs-many-columns", Trigger::ManyColumns, &["magma_?hetrs_gpu", "magma_?sytrs_gpu"]),
    fix("trsv-batched-workspace", Trigger::Other, &["magmablas_?trsv_batched"]),
    fix("trsv-transpose", Trigger::Transposed, &["magmablas_ctrsv", "magmablas_ztrsv"]),
    fix("trsv-stride", Trigger::Strided, &["magmablas_?trsv", "magmablas_?trsv_batched"]),
    fix("gbtrs-batched-strided", Trigger::Other, &["magma_?gbtrs_batched_strided"]),
    fix("heevdx-2stage-upper", Trigger::Upper, &[
        "magma_?heevdx_2stage", "magma_?heevdx_2stage_m", "magma_?syevdx_2stage", "magma_?syevdx_2stage_m",
    ]),
    fix("shposv-many-columns", Trigger::ManyColumns, &["magma_dshposv_gpu", "magma_dshposv_native"]),
    fix("trmv-unset-shared", Trigger::Other, &["magmablas_?trmv"]),
    fix("geqrf-batched-wide", Trigger::Wide, &[
        "magma_?geqrf_batched", "magma_?geqrf_batched_work", "magma_?larf_fused_sm_batched",
        "magma_?larf_fused_reg_batched", "magma_?larf_fused_reg_medium_batched", "magma_?larf_fused_reg_tall_batched",
        // MAGMA 2.10 has these functions in place of the four `larf_fused` ones.
        "magma_?unmqr_batched", "magma_?unm2r_sm_batched", "magma_?unm2r_reg_batched",
        "magma_?ormqr_batched", "magma_?orm2r_sm_batched", "magma_?orm2r_reg_batched",
    ]),
    fix("geqrf-batched-shared", Trigger::Other, &["magma_?geqrf_batched", "magma_?geqrf_batched_smallsq"]),
    fix("gesv-rbt-small", Trigger::Other, &["magma_?gesv_rbt", "magmablas_?prbt", "magmablas_?prbt_batched"]),
    fix("getrf-vbatched-tall", Trigger::Tall, &["magma_?getrf_vbatched", "magma_?getf2_fused_vbatched"]),
    fix("geqrf-batched-tall", Trigger::Tall, &[
        "magma_?geqrf_batched", "magma_?geqrf_batched_work", "magma_?geqr2_batched", "magma_?geqr2_fused_sm_batched",
        "magma_?geqr2_fused_reg_tall_batched",
    ]),
    fix("eigen-range-small", Trigger::Other, &[
        "magma_?hegvdx", "magma_?hegvdx_m", "magma_?hegvdx_2stage", "magma_?hegvdx_2stage_m",
        "magma_?sygvdx", "magma_?sygvdx_m", "magma_?sygvdx_2stage", "magma_?sygvdx_2stage_m",
        "magma_?syevdx_gpu", "magma_?heevx_gpu", "magma_?heevr_gpu",
    ]),
    fix("eigen-inner-errors", Trigger::Other, &["magma_?geev", "magma_?geev_m", "magma_?gesdd", "magma_?stedx"]),
    fix("geqp3-gpu-fixed-columns", Trigger::Other, &["magma_?geqp3_gpu", "magma_?geqp3_expert_gpu_work"]),
    fix("geqp3-gpu-workspace", Trigger::Other, &["magma_?geqp3_gpu"]),
    fix("workspace-size", Trigger::Other, &[
        "magma_?getrf_gpu", "magma_?getrf_native", "magma_?getrf_expert_gpu_work", "magma_?getrs_gpu",
        "magma_?getrs_expert_gpu_work", "magma_?geqrf_gpu", "magma_?geqrf_expert_gpu_work", "magma_?geqrf2_gpu",
        "magma_?geqrf_batched", "magma_?geqrf_batched_work", "magma_?geqr2_batched", "magma_?getri_gpu",
        "magma_?geqp3_gpu", "magma_?geqp3_expert_gpu_work", "magma_?getrf_vbatched",
        "magma_?getrf_vbatched_max_nocheck_work", "magma_?potrf_expert_gpu_work", "magma_?gels_gpu",
        "magma_?geqrs_gpu", "magma_?unmqr_gpu", "magma_?ormqr_gpu", "magma_?syevd_gpu", "magma_?heevd_gpu",
        "magma_?gesdd", "magmablas_?hemv", "magmablas_?symv", "magmablas_?hemv_work", "magmablas_?symv_work",
        "magmablas_?trsm", "magmablas_?trsm_inv_batched", "magmablas_?trsm_inv_vbatched_max_nocheck",
    ]),
    fix("geqrf-batched-fallback", Trigger::Other, &["magma_?geqrf_batched", "magma_?geqrf_batched_work"]),
    fix("grid-many-columns", Trigger::Other, &[
        "magmablas_?gemm", "magmablas_?transpose", "magmablas_?transpose_conj", "magmablas_?geadd",
        "magmablas_?geadd2", "magmablas_?geam", "magmablas_dlag2s", "magmablas_slag2d", "magmablas_zlag2c",
        "magmablas_clag2z", "magmablas_?gemm_batched_core", "magmablas_?gemm_vbatched_core",
        "magmablas_hgemm_batched", "magmablas_?gemm_reduce", "magmablas_?hemm", "magmablas_?symm",
        "magmablas_?hemm_batched_core", "magmablas_?symm_batched_core", "magmablas_?hemm_vbatched_core",
        "magmablas_?symm_vbatched_core", "magmablas_?lacpy_internal_batched", "magmablas_?laset_internal_batched",
        "magmablas_?lacpy_vbatched", "magmablas_?laset_vbatched", "magmablas_?transpose_batched",
        "magmablas_?transpose_conj_batched", "magmablas_?transpose_batched_stride", "magmablas_hlag2s_batched",
        "magmablas_slag2h_batched", "magmablas_?lascl_diag", "magmablas_?symmetrize_tiles", "magmablas_?lacpy_sym_in",
        "magmablas_?lacpy_sym_out", "magmablas_?gbtrs_lower_blocked_batched",
        "magmablas_?gbtrs_upper_blocked_batched",
    ]),
    fix("gemv-negative-stride", Trigger::Strided, &[
        "magmablas_?gemv", "magmablas_?gemv_conj", "magmablas_?hemv", "magmablas_?symv", "magmablas_?gemv_batched",
        "magmablas_?gemv_batched_strided", "magmablas_?gemv_vbatched", "magmablas_?hemv_batched",
        "magmablas_?symv_batched", "magmablas_?hemv_vbatched", "magmablas_?symv_vbatched", "magmablas_?hemv_mgpu",
        "magmablas_?symv_mgpu", "magmablas_?swap", "magmablas_?trsv", "magmablas_?trsv_batched",
    ]),
    fix("gemv-alpha-zero", Trigger::EmptyProduct, &[
        "magmablas_?gemv", "magmablas_?gemv_conj", "magmablas_?hemv", "magmablas_?symv", "magmablas_?gemv_batched",
        "magmablas_?gemv_batched_smallsq", "magmablas_?gemv_batched_strided", "magmablas_?gemv_vbatched",
        "magmablas_?hemv_batched", "magmablas_?symv_batched", "magmablas_?hemv_vbatched", "magmablas_?symv_vbatched",
        "magmablas_?hemv_mgpu", "magmablas_?symv_mgpu",
    ]),
    fix("geadd2-beta-zero", Trigger::BetaZero, &["magmablas_?geadd2"]),
    fix("syrk-other-triangle", Trigger::Other, &[
        "magmablas_?herk", "magmablas_?syrk", "magmablas_?her2k", "magmablas_?syr2k", "magmablas_?herk_batched",
        "magmablas_?syrk_batched", "magmablas_?herk_vbatched", "magmablas_?syrk_vbatched", "magmablas_?her2k_batched",
        "magmablas_?syr2k_batched", "magmablas_?her2k_vbatched", "magmablas_?syr2k_vbatched",
        "magmablas_?her2k_mgpu2", "magmablas_?syr2k_mgpu2",
    ]),
    fix("potf2-lpin-upper", Trigger::Upper, &["magma_?potf2_lpin"]),
    fix("shposv-status", Trigger::Other, &["magma_dshposv_gpu", "magma_dshposv_native"]),
    fix("lu-tiny-pivot", Trigger::Other, &[
        "magma_?getrf_batched", "magma_?getrf_batched_smallsq_noshfl", "magma_?getf2_fused_batched",
        "magma_?getrf_vbatched", "magma_?getf2_fused_vbatched", "magma_?getrf_nopiv_batched",
        "magma_?getf2_nopiv_internal_batched", "magma_?getrf_native", "magma_?getf2_native_fused", "magma_?getf2_gpu",
        "magma_?gesv_batched", "magma_?gesv_batched_small", "magma_?gbtrf_batched", "magma_?gbtrf_batched_fused_sm",
        "magma_?gbtrf_batched_sliding_window_loopin", "magma_?gbtf2_scal_ger_batched", "magma_?gbsv_batched_fused_sm",
    ]),
    fix("copy-bytes", Trigger::Other, &[
        "magma_copyvector_internal", "magma_copyvector_async_internal", "magma_copymatrix_internal",
        "magma_copymatrix_async_internal", "magma_setmatrix_internal", "magma_setmatrix_async_internal",
        "magma_getmatrix_internal", "magma_getmatrix_async_internal", "magma_setvector_internal",
        "magma_setvector_async_internal", "magma_getvector_internal", "magma_getvector_async_internal",
    ]),
    fix("eigen-interval", Trigger::Other, &[
        "magma_?syevdx", "magma_?heevdx", "magma_?syevdx_m", "magma_?heevdx_m", "magma_?syevdx_2stage",
        "magma_?heevdx_2stage", "magma_?syevdx_2stage_m", "magma_?heevdx_2stage_m", "magma_?syevdx_gpu",
        "magma_?heevdx_gpu", "magma_?sygvdx", "magma_?hegvdx", "magma_?sygvdx_m", "magma_?hegvdx_m",
        "magma_?sygvdx_2stage", "magma_?hegvdx_2stage", "magma_?sygvdx_2stage_m", "magma_?hegvdx_2stage_m",
        "magma_?stedx", "magma_?stedx_m",
    ]),
    fix("eigen-range-nan", Trigger::Other, &[
        "magma_?syevdx", "magma_?heevdx", "magma_?syevdx_m", "magma_?heevdx_m", "magma_?syevdx_2stage",
        "magma_?heevdx_2stage", "magma_?syevdx_2stage_m", "magma_?heevdx_2stage_m", "magma_?syevdx_gpu",
        "magma_?heevdx_gpu", "magma_?sygvdx", "magma_?hegvdx", "magma_?sygvdx_m", "magma_?hegvdx_m",
        "magma_?sygvdx_2stage", "magma_?hegvdx_2stage", "magma_?sygvdx_2stage_m", "magma_?hegvdx_2stage_m",
        "magma_?heevx", "magma_?heevx_gpu", "magma_?heevr", "magma_?heevr_gpu", "magma_?hegvx", "magma_?hegvr",
    ]),
    fix("gbtrf-rectangular", Trigger::Other, &[
        "magma_?gbtrf_batched", "magma_?gbtrf_batched_work", "magma_?gbtrf_batched_strided",
        "magma_?gbtrf_batched_strided_work", "magma_?gbtrf_native", "magma_?gbtrf_native_work",
    ]),
    fix("geev-m-balanced", Trigger::Other, &["magma_?geev_m", "magma_?orghr_m", "magma_?unghr_m"]),
    fix("gels-singular", Trigger::Other, &[
        "magma_?gels", "magma_?gels_gpu", "magma_?gels3_gpu", "magma_?geqrs_gpu", "magma_?geqrs3_gpu", "magma_?gglse",
        "magma_dsgeqrsv_gpu", "magma_zcgeqrsv_gpu",
    ]),
    fix("geqp3-gpu-stale-norms", Trigger::Other, &[
        "magma_?geqp3_gpu", "magma_?geqp3_expert_gpu_work", "magma_?laqps2_gpu",
    ]),
    fix("geqp3-real-fixed-columns", Trigger::Other, &["magma_sgeqp3", "magma_dgeqp3"]),
    fix("getrf-native-wide", Trigger::Other, &[
        "magma_?getrf_native", "magma_?getrf_gpu_expert", "magma_?getrf_expert_gpu_work",
    ]),
    fix("gmres-unchecked", Trigger::Other, &[
        "magma_dsgesv_iteref_gpu", "magma_dhgesv_iteref_gpu", "magma_dxgesv_gmres_gpu", "magma_dshposv_gpu",
        "magma_dshposv_native", "magma_dshposv_gpu_expert",
    ]),
    fix("grid-last-part", Trigger::Other, &[
        "magmablas_?lacpy", "magmablas_?laset", "magmablas_?transpose_batched_stride", "magmablas_convert_dp2hp",
        "magmablas_convert_hp2dp", "magmablas_convert_sp2hp", "magmablas_convert_hp2sp",
    ]),
    fix("hetrf-nopiv-pivots", Trigger::Other, &[
        "magma_?sytrf_nopiv", "magma_?hetrf_nopiv", "magma_?sytrf_nopiv_gpu", "magma_?hetrf_nopiv_gpu",
        "magma_?sysv_nopiv_gpu", "magma_?hesv_nopiv_gpu", "magma_?sytrf_nopiv_cpu", "magma_?hetrf_nopiv_cpu",
    ]),
    fix("hetrf-other-triangle", Trigger::Other, &[
        "magma_?sytrf_nopiv", "magma_?hetrf_nopiv", "magma_?sytrf_nopiv_gpu", "magma_?hetrf_nopiv_gpu",
        "magma_?sysv_nopiv_gpu", "magma_?hesv_nopiv_gpu", "magma_?sytrf", "magma_?hetrf", "magma_?sytrf_gpu",
        "magma_?hetrf_gpu", "magma_?sysv", "magma_?hesv",
    ]),
    fix("mixed-hesv-fallback", Trigger::Other, &["magma_dssysv_gpu", "magma_zchesv_gpu"]),
    fix("orders-zero-and-one", Trigger::Other, &[
        "magma_?syevdx", "magma_?heevdx", "magma_?syevdx_m", "magma_?heevdx_m", "magma_?syevdx_2stage",
        "magma_?heevdx_2stage", "magma_?syevdx_2stage_m", "magma_?heevdx_2stage_m", "magma_?syevdx_gpu",
        "magma_?heevdx_gpu", "magma_?sygvdx", "magma_?hegvdx", "magma_?sygvdx_m", "magma_?hegvdx_m",
        "magma_?sygvdx_2stage", "magma_?hegvdx_2stage", "magma_?sygvdx_2stage_m", "magma_?hegvdx_2stage_m",
        "magma_?heevx_gpu", "magma_?heevr_gpu", "magma_?hegvx", "magma_?hegvr", "magma_?syevd_gpu",
        "magma_?heevd_gpu", "magma_?trtri_gpu", "magma_?potrf_vbatched",
    ]),
    fix("potrf-vbatched-shared", Trigger::Other, &["magma_zpotrf_vbatched", "magma_zpotrf_vbatched_max_nocheck"]),
    fix("qr-norm-range", Trigger::Other, &[
        "magma_?geqrf_batched", "magma_?geqrf_batched_work", "magma_?geqrf_batched_smallsq", "magma_?geqr2_batched",
        "magma_?geqp3_gpu", "magma_?larfg_gpu",
    ]),
    fix("refinement-nan", Trigger::Other, &[
        "magma_dsgesv_gpu", "magma_zcgesv_gpu", "magma_dsposv_gpu", "magma_zcposv_gpu", "magma_dssysv_gpu",
        "magma_zchesv_gpu", "magma_dsgeqrsv_gpu", "magma_zcgeqrsv_gpu", "magma_dxgesv_gmres_gpu",
        "magma_dshposv_gpu_expert",
    ]),
    fix("short-workspaces", Trigger::Other, &[
        "magma_?gels", "magma_?geqlf", "magma_dsgeqrsv_gpu", "magma_zcgeqrsv_gpu", "magma_dxgesv_gmres_gpu",
        "magma_?sygvdx_2stage", "magma_?hegvdx_2stage", "magma_?sygvdx_2stage_m", "magma_?hegvdx_2stage_m",
    ]),
    fix("swapblk-far-pivot", Trigger::Other, &["magmablas_?swapblk"]),
    fix("unset-info", Trigger::Other, &[
        "magma_?potrf_vbatched", "magma_?potrf_vbatched_max_nocheck", "magma_?gbtrf_native",
        "magma_?gbtrf_native_work", "magma_?gbsv_native", "magma_?gbsv_native_work",
    ]),
    fix("wide-offsets", Trigger::Other, &[
        "magma_?computecolumn_batched", "magma_?displace_pointers", "magma_?displace_pointers_var_cc",
        "magma_?displace_pointers_var_cv", "magma_?displace_pointers_var_vc", "magma_?displace_pointers_var_vv",
        "magma_?gbtf2_native", "magma_?gbtf2_native_v2", "magma_?gbtf2_native_v2_work", "magma_?gbtf2_native_work",
        "magma_?gbtf2_scal_ger_batched", "magma_?gbtrf_set_fillin", "magma_?gebrd", "magma_?geev", "magma_?gehrd",
        "magma_?gelqf", "magma_?gemm_batched", "magma_?gemm_batched_core", "magma_?geqr2_batched",
        "magma_?geqr2_fused_reg_batched", "magma_?geqr2_fused_reg_medium_batched",
        "magma_?geqr2_fused_reg_tall_batched", "magma_?geqr2_fused_sm_batched", "magma_?geqrf", "magma_?geqrf2_gpu",
        "magma_?geqrf2_mgpu", "magma_?geqrf_batched_smallsq", "magma_?geqrf_expert_batched",
        "magma_?geqrf_expert_gpu_work", "magma_?geqrf_gpu", "magma_?geqrf_m", "magma_?geqrf_ooc", "magma_?geqrs_gpu",
        "magma_?gesdd", "magma_?getf2_fused_batched", "magma_?getf2_fused_sm_vbatched", "magma_?getf2_fused_vbatched",
        "magma_?getf2_gpu", "magma_?getf2_native", "magma_?getf2_native_fused", "magma_?getf2_nopiv",
        "magma_?getf2_nopiv_internal_batched", "magma_?getf2trsm_2d_native", "magma_?getf2trsm_batched",
        "magma_?getmatrix_1D_col_bcyclic", "magma_?getmatrix_1D_row_bcyclic", "magma_?getrf_batched",
        "magma_?getrf_batched_smallsq_noshfl", "magma_?getrf_expert_gpu_work", "magma_?getrf_gpu",
        "magma_?getrf_gpu_expert", "magma_?getrf_gpu_recommend_cpu", "magma_?getrf_native",
        "magma_?getrf_native_recommend_notrans", "magma_?getrf_nopiv", "magma_?getrf_nopiv_gpu",
        "magma_?getrf_recpanel_native", "magma_?getri_expert_gpu_work", "magma_?getri_gpu", "magma_?heevd_gpu",
        "magma_?herk_mgpu", "magma_?herk_mgpu2", "magma_?hetrd2_gpu", "magma_?hetrd_gpu", "magma_?hetrf_gpu",
        "magma_?hetrs_gpu", "magma_?irange", "magma_?labrd_gpu", "magma_?laex0", "magma_?laex1", "magma_?laex3",
        "magma_?lahef_gpu", "magma_?lahr2", "magma_?lahru", "magma_?laln2", "magma_?laqps2_gpu", "magma_?laqtrsd",
        "magma_?larfb_gpu", "magma_?larfbx_gpu", "magma_?larft_batched", "magma_?larft_internal_batched",
        "magma_?larft_sm32x32_batched", "magma_?larfx_gpu", "magma_?laswp_columnserial",
        "magma_?laswp_columnserial_batched", "magma_?laswp_left_rowparallel_vbatched",
        "magma_?laswp_left_rowserial_vbatched", "magma_?laswp_right_rowparallel_vbatched",
        "magma_?laswp_right_rowserial_vbatched", "magma_?laswp_rowparallel_batched",
        "magma_?laswp_rowparallel_native", "magma_?laswp_rowserial_batched", "magma_?lasyf_gpu", "magma_?latrd",
        "magma_?latrd2", "magma_?latrsd", "magma_?orgbr", "magma_?orghr", "magma_?orglq", "magma_?orgqr",
        "magma_?orgqr2", "magma_?ormbr", "magma_?ormlq", "magma_?ormql2_gpu", "magma_?ormqr", "magma_?ormqr2_gpu",
        "magma_?ormqr_gpu", "magma_?ormtr_gpu", "magma_?potf2_gpu", "magma_?potf2_lpin", "magma_?potf2_lpout",
        "magma_?potf2_native", "magma_?potrf_expert_gpu", "magma_?potrf_expert_gpu_work", "magma_?potrf_gpu",
        "magma_?potrf_lpin_batched", "magma_?potrf_lpout_batched", "magma_?potrf_lpout_vbatched",
        "magma_?potrf_native", "magma_?potrf_rectile_native", "magma_?set_pointer", "magma_?set_pointer_var_cc",
        "magma_?setmatrix_1D_col_bcyclic", "magma_?setmatrix_1D_row_bcyclic", "magma_?stedx", "magma_?swap_batched",
        "magma_?swap_native", "magma_?swap_vbatched", "magma_?syevd_gpu", "magma_?syrk_mgpu", "magma_?syrk_mgpu2",
        "magma_?sytrd2_gpu", "magma_?sytrd_gpu", "magma_?sytrf_gpu", "magma_?sytrs_gpu", "magma_?trevc3_mt",
        "magma_?trtri_expert_gpu_work", "magma_?trtri_gpu", "magma_?ungbr", "magma_?unghr", "magma_?unglq",
        "magma_?ungqr", "magma_?ungqr2", "magma_?unmbr", "magma_?unmlq", "magma_?unmql2_gpu", "magma_?unmqr",
        "magma_?unmqr2_gpu", "magma_?unmqr_gpu", "magma_?unmtr_gpu", "magma_?vrange", "magma_cgbtf2_cswap_batched",
        "magma_cscal_cgeru_batched", "magma_cscal_cgeru_native", "magma_cscal_cgeru_vbatched",
        "magma_dgbtf2_dswap_batched", "magma_dscal_dger_batched", "magma_dscal_dger_native",
        "magma_dscal_dger_vbatched", "magma_hset_pointer", "magma_i?amax_batched", "magma_i?amax_native",
        "magma_i?amax_vbatched", "magma_idisplace_pointers", "magma_iset_pointer", "magma_sgbtf2_sswap_batched",
        "magma_sscal_sger_batched", "magma_sscal_sger_native", "magma_sscal_sger_vbatched", "magma_z_isinf",
        "magma_z_isnan", "magma_z_isnan_inf", "magma_zgbtf2_zswap_batched", "magma_znan_inf", "magma_znan_inf_gpu",
        "magma_zpanel_to_q", "magma_zq_to_panel", "magma_zscal_zgeru_batched", "magma_zscal_zgeru_native",
        "magma_zscal_zgeru_vbatched", "magmablas_?diinertia", "magmablas_?dimv_invert",
        "magmablas_?extract_diag_sqrt", "magmablas_?gbtrs_lower_blocked_batched", "magmablas_?gbtrs_swap_batched",
        "magmablas_?gbtrs_upper_blocked_batched", "magmablas_?gbtrs_upper_columnwise_batched", "magmablas_?geadd",
        "magmablas_?geadd2", "magmablas_?geadd_batched", "magmablas_?geam", "magmablas_?gemm_batched",
        "magmablas_?gemm_batched_core", "magmablas_?gemm_batched_smallsq", "magmablas_?gemm_batched_strided",
        "magmablas_?gemm_reduce", "magmablas_?gemm_vbatched_core", "magmablas_?gemv", "magmablas_?gemv_batched_core",
        "magmablas_?gemv_batched_smallsq", "magmablas_?gemv_batched_strided_smallsq", "magmablas_?gemv_conj",
        "magmablas_?gemv_vbatched_max_nocheck", "magmablas_?ger_batched_core", "magmablas_?geru_batched_core",
        "magmablas_?getmatrix_transpose", "magmablas_?getmatrix_transpose_mgpu", "magmablas_?heinertia",
        "magmablas_?hemm", "magmablas_?hemm_batched", "magmablas_?hemm_batched_core", "magmablas_?hemm_mgpu",
        "magmablas_?hemm_vbatched_core", "magmablas_?hemv", "magmablas_?hemv_batched", "magmablas_?hemv_batched_core",
        "magmablas_?hemv_mgpu", "magmablas_?hemv_mgpu_sync", "magmablas_?hemv_vbatched_max_nocheck",
        "magmablas_?hemv_work", "magmablas_?her2k_mgpu2", "magmablas_?herk", "magmablas_?herk_batched",
        "magmablas_?herk_batched_core", "magmablas_?herk_internal", "magmablas_?herk_small_reduce",
        "magmablas_?lacpy", "magmablas_?lacpy_batched", "magmablas_?lacpy_conj", "magmablas_?lacpy_internal_batched",
        "magmablas_?lacpy_sym_in", "magmablas_?lacpy_sym_out", "magmablas_?lacpy_vbatched", "magmablas_?lange",
        "magmablas_?lanhe", "magmablas_?lansy", "magmablas_?larfg", "magmablas_?lascl", "magmablas_?lascl2",
        "magmablas_?lascl_2x2", "magmablas_?lascl_diag", "magmablas_?laset", "magmablas_?laset_band",
        "magmablas_?laset_batched", "magmablas_?laset_internal_batched", "magmablas_?laset_vbatched",
        "magmablas_?laswp", "magmablas_?laswp2", "magmablas_?laswp_sym", "magmablas_?laswpx",
        "magmablas_?nrm2_adjust", "magmablas_?nrm2_check", "magmablas_?nrm2_cols", "magmablas_?nrm2_row_check_adjust",
        "magmablas_?scal_shift_hpd", "magmablas_?setmatrix_transpose", "magmablas_?setmatrix_transpose_mgpu",
        "magmablas_?siinertia", "magmablas_?swap", "magmablas_?swapblk", "magmablas_?swapdblk", "magmablas_?symm",
        "magmablas_?symm_batched", "magmablas_?symm_batched_core", "magmablas_?symm_mgpu",
        "magmablas_?symm_vbatched_core", "magmablas_?symmetrize", "magmablas_?symmetrize_tiles", "magmablas_?symv",
        "magmablas_?symv_batched", "magmablas_?symv_batched_core", "magmablas_?symv_mgpu",
        "magmablas_?symv_mgpu_sync", "magmablas_?symv_vbatched_max_nocheck", "magmablas_?symv_work",
        "magmablas_?syr2k_mgpu2", "magmablas_?syrk", "magmablas_?syrk_batched", "magmablas_?syrk_batched_core",
        "magmablas_?syrk_internal", "magmablas_?syrk_small_reduce", "magmablas_?transpose",
        "magmablas_?transpose_batched", "magmablas_?transpose_conj", "magmablas_?transpose_conj_inplace",
        "magmablas_?trmm", "magmablas_?trmm_batched", "magmablas_?trmm_batched_core", "magmablas_?trmm_vbatched_core",
        "magmablas_?trmv", "magmablas_?trsm", "magmablas_?trsm_inv_batched", "magmablas_?trsm_inv_outofplace_batched",
        "magmablas_?trsm_inv_work_batched", "magmablas_?trsm_outofplace", "magmablas_?trsm_small_batched",
        "magmablas_?trsm_small_vbatched", "magmablas_?trsm_work", "magmablas_?trsv", "magmablas_?trsv_batched",
        "magmablas_?trsv_outofplace", "magmablas_?trsv_outofplace_batched", "magmablas_?trsv_work_batched",
        "magmablas_?trtri_diag", "magmablas_?trtri_diag_batched", "magmablas_?trtri_diag_vbatched",
        "magmablas_clag2z", "magmablas_clarft_ctrmv_sm32x32", "magmablas_clarft_ctrmv_sm32x32_batched",
        "magmablas_clarft_recctrmv_sm32x32", "magmablas_clarft_recctrmv_sm32x32_batched", "magmablas_clat2z",
        "magmablas_convert_dp2hp", "magmablas_convert_hp2dp", "magmablas_convert_hp2sp", "magmablas_convert_sp2hp",
        "magmablas_dlag2s", "magmablas_dlarft_dtrmv_sm32x32", "magmablas_dlarft_dtrmv_sm32x32_batched",
        "magmablas_dlarft_recdtrmv_sm32x32", "magmablas_dlarft_recdtrmv_sm32x32_batched", "magmablas_dlat2s",
        "magmablas_dslaswp", "magmablas_dznrm2_adjust", "magmablas_dznrm2_check", "magmablas_dznrm2_cols",
        "magmablas_dznrm2_row_check_adjust", "magmablas_hgemm_batched", "magmablas_hlag2s",
        "magmablas_hlag2s_batched", "magmablas_hlaswp", "magmablas_scnrm2_adjust", "magmablas_scnrm2_check",
        "magmablas_scnrm2_cols", "magmablas_scnrm2_row_check_adjust", "magmablas_slag2d", "magmablas_slag2h",
        "magmablas_slag2h_batched", "magmablas_slarft_recstrmv_sm32x32", "magmablas_slarft_recstrmv_sm32x32_batched",
        "magmablas_slarft_strmv_sm32x32", "magmablas_slarft_strmv_sm32x32_batched", "magmablas_slat2d",
        "magmablas_zclaswp", "magmablas_zlag2c", "magmablas_zlarft_recztrmv_sm32x32",
        "magmablas_zlarft_recztrmv_sm32x32_batched", "magmablas_zlarft_ztrmv_sm32x32",
        "magmablas_zlarft_ztrmv_sm32x32_batched", "magmablas_zlat2c",
    ]),
    fix("zero-pivot-info", Trigger::Other, &[
        "magma_?getrf_m", "magma_?getrf_native", "magma_?getrf_vbatched", "magma_?gesv_rbt", "magma_?gbtrf_batched",
        "magma_?gbtrf_batched_strided", "magma_?gbtrf_native", "magma_?gbsv_batched", "magma_?gbsv_batched_strided",
        "magma_?gbsv_native", "magma_?potrf_native", "magma_?potf2_gpu", "magma_?potrf_vbatched", "magma_?trtri_gpu",
        "magma_?getri_gpu", "magma_?potri_gpu", "magma_?sytrf", "magma_?hetrf", "magma_?sytrf_gpu",
        "magma_?hetrf_gpu", "magma_?sysv", "magma_?hesv",
    ]),
    fix("batched-panel-status", Trigger::Other, &["magma_?getf2_batched", "magma_?geqrf_panel_fused_update_batched"]),
    fix("blas-alpha-zero", Trigger::EmptyProduct, &[
        "magmablas_?gemm_vbatched", "magmablas_?gemm_batched_smallsq", "magmablas_?gemm_reduce",
        "magmablas_hgemm_batched", "magmablas_?herk_small_reduce", "magmablas_?syrk_small_reduce",
        "magmablas_?herk_batched", "magmablas_?syrk_batched", "magmablas_?herk_vbatched", "magmablas_?syrk_vbatched",
        "magmablas_?her2k_batched", "magmablas_?syr2k_batched", "magmablas_?her2k_vbatched",
        "magmablas_?syr2k_vbatched", "magmablas_?hemm", "magmablas_?hemm_batched", "magmablas_?symm_batched",
        "magmablas_?hemm_vbatched", "magmablas_?symm_vbatched", "magmablas_?trmm", "magmablas_?trmm_batched",
        "magmablas_?trmm_vbatched", "magmablas_?trsm", "magmablas_?trsm_batched", "magmablas_?trsm_vbatched",
        "magmablas_?trsm_inv_batched", "magmablas_?trsm_inv_vbatched",
    ]),
    fix("gbtf2-native-tiny-pivot", Trigger::Other, &["magma_?gbtf2_native", "magma_?gbtf2_native_v2"]),
    fix("geqr2x-norms", Trigger::Other, &["magma_?geqr2x2_gpu", "magma_?geqr2x4_gpu"]),
    fix("geqr2x-sizes", Trigger::Other, &["magma_?geqr2x2_gpu", "magma_?geqr2x3_gpu", "magma_?geqr2x4_gpu"]),
    fix("hip-complex-division", Trigger::Other, &[
        "magma_cgetrf_batched", "magma_zgetrf_batched", "magma_cgetrf_native", "magma_zgetrf_native",
        "magma_cgeqrf_batched", "magma_zgeqrf_batched", "magmablas_ctrsm_batched", "magmablas_ztrsm_batched",
    ]),
    fix("out-of-core-memory", Trigger::Other, &["magma_?getrf_m", "magma_?potrf_m", "magma_?geqrf_ooc"]),
    fix("slag2h-overflow-flag", Trigger::Other, &["magmablas_slag2h", "magmablas_slag2h_batched"]),
    fix("solve-tiny-pivot", Trigger::Other, &[
        "magmablas_?trsm_small_batched", "magmablas_?trsm_small_vbatched", "magma_?gbtrs_batched",
        "magma_?gbsv_batched_fused_sm", "magma_?gesv_batched_small",
    ]),
    fix("unchecked-allocation", Trigger::Other, &[
        "magma_?geqrf_gpu", "magma_?getri_gpu", "magma_?potrf_gpu", "magma_?potrs_gpu", "magma_?getrf_vbatched",
        "magma_?syevd_gpu", "magma_?heevd_gpu", "magma_?syevdx", "magma_?heevdx", "magma_?syevdx_gpu",
        "magma_?heevdx_gpu", "magma_?syevdx_m", "magma_?heevdx_m", "magma_?syevdx_2stage", "magma_?heevdx_2stage",
        "magma_?syevdx_2stage_m", "magma_?heevdx_2stage_m", "magma_?heevr_gpu", "magma_?heevx_gpu",
        "magma_?sytrd_sb2st", "magma_?hetrd_hb2st", "magma_shpotrf_gpu", "magma_dfgmres_spd_gpu",
        "magma_dfgmres_plu_gpu", "magma_?print_gpu", "magma_?nan_inf_gpu", "magmablas_?trsm_inv_vbatched",
    ]),
    fix("gbtf2-native-rectangular", Trigger::Other, &[
        "magma_?gbtf2_native", "magma_?gbtf2_native_work", "magma_?gbtf2_native_v2", "magma_?gbtf2_native_v2_work",
    ]),
    fix("missing-barriers", Trigger::Other, &[
        "magmablas_?trtri_diag", "magmablas_?trtri_diag_batched", "magmablas_?trtri_diag_vbatched",
        "magma_?gesv_batched_small", "magma_?potf2_gpu", "magma_?potf2_lpin", "magma_?potrf_lpin_batched",
    ]),
    fix("potrf-native-early-info", Trigger::Other, &[
        "magma_?potrf_native", "magma_?potrf_expert_gpu", "magma_?potrf_expert_gpu_work",
    ]),
    fix("hetrf-pivot-copy", Trigger::Other, &[
        "magma_?hetrf", "magma_?sytrf", "magma_?hetrf_gpu", "magma_?sytrf_gpu", "magma_?hesv", "magma_?sysv",
        "magma_?lahef_gpu", "magma_?lasyf_gpu",
    ]),
    fix("inner-queue-order", Trigger::Other, &[
        "magma_dsgesv_gpu", "magma_zcgesv_gpu", "magma_dsposv_gpu", "magma_zcposv_gpu", "magma_dshposv_gpu",
        "magma_dshposv_native", "magma_dshposv_gpu_expert", "magma_dfgmres_spd_gpu", "magma_dfgmres_plu_gpu",
        "magma_dxgesv_gmres_gpu", "magma_dsgesv_iteref_gpu", "magma_dhgesv_iteref_gpu", "magma_?gegqr_gpu",
        "magma_?gegqr_expert_gpu_work", "magma_?geqrf_ooc", "magma_?syevd_gpu", "magma_?syevdx_gpu",
        "magma_?heevd_gpu", "magma_?heevdx_gpu", "magma_?heevr_gpu", "magma_?heevx_gpu", "magma_?sygvd",
        "magma_?sygvdx", "magma_?hegvd", "magma_?hegvdx", "magma_?hegvr", "magma_?hegvx",
    ]),
    fix("potrf-batched-other-triangle", Trigger::Other, &[
        "magma_?potrf_batched", "magma_?posv_batched", "magma_?potrf_recpanel_batched",
        "magma_?potrf_rectile_batched",
    ]),
    fix("wide-offsets-2-9", Trigger::Other, &[
        "magma_?getrs_batched", "magma_?larf_fused_reg_batched", "magma_?larf_fused_reg_medium_batched",
        "magma_?larf_fused_reg_tall_batched", "magma_?larf_fused_sm_batched", "magma_?potrf_batched",
        "magma_?potrs_batched", "magmablas_?gemm", "magmablas_?gemm_batched_core", "magmablas_?gemm_vbatched_core",
        "magmablas_?herk_batched", "magmablas_?herk_batched_core", "magmablas_?herk_internal_vbatched",
        "magmablas_?herk_vbatched_max_nocheck", "magmablas_?syrk_batched", "magmablas_?syrk_batched_core",
        "magmablas_?syrk_internal_vbatched", "magmablas_?syrk_vbatched_max_nocheck", "magmablas_?trsv",
        "magmablas_?trsv_batched", "magmablas_?trsv_outofplace", "magmablas_?trsv_outofplace_batched",
        "magmablas_?trsv_work_batched", "magma_?gbtf2_native", "magma_?gbtf2_native_v2",
        // MAGMA 2.10 has these functions in place of the four `larf_fused` ones.
        "magma_?unm2r_sm_batched", "magma_?unm2r_reg_batched", "magma_?orm2r_sm_batched", "magma_?orm2r_reg_batched",
    ]),
    fix("gesvd-nan", Trigger::Other, &["magma_?gesvd"]),
    fix("heevx-huge-matrix", Trigger::Other, &[
        "magma_?heevx", "magma_?heevx_gpu", "magma_?heevr", "magma_?heevr_gpu",
    ]),
    fix("hegst-m-queues", Trigger::Other, &["magma_?hegst_m", "magma_?sygst_m"]),
    fix("geqp3-dependent-columns", Trigger::Other, &["magma_?geqp3", "magma_?laqps"]),
    fix("geqr2-batched-generic", Trigger::Other, &["magma_?geqr2_batched"]),
    fix("lange-norm-range", Trigger::Other, &["magmablas_?lange"]),
    fix("wide-offsets-drivers", Trigger::Other, &[
        "magma_?bulge_applyQ_v2", "magma_?bulge_applyQ_v2_m", "magma_?bulge_back", "magma_?bulge_back_m",
        "magma_?dtohpo", "magma_?gbsv_batched", "magma_?gbsv_batched_fused_sm", "magma_?gbsv_batched_strided",
        "magma_?gbsv_batched_strided_work", "magma_?gbsv_batched_work", "magma_?gbtf2_native", "magma_?gbtf2_native_v2",
        "magma_?gbtf2_native_v2_work", "magma_?gbtf2_native_work", "magma_?gbtf2_scal_ger_batched",
        "magma_?gbtrf_batched", "magma_?gbtrf_batched_fused_sm", "magma_?gbtrf_batched_sliding_window_loopin",
        "magma_?gbtrf_batched_sliding_window_loopout", "magma_?gbtrf_batched_strided",
        "magma_?gbtrf_batched_strided_work", "magma_?gbtrf_batched_work", "magma_?gbtrf_set_fillin",
        "magma_?gbtrs_batched", "magma_?gbtrs_batched_strided", "magma_?gbtrs_lower_batched",
        "magma_?gbtrs_upper_batched", "magma_?geev_m", "magma_?gegqr_expert_gpu_work", "magma_?gegqr_gpu",
        "magma_?gehrd2", "magma_?gehrd_m", "magma_?gelqf_gpu", "magma_?geqlf", "magma_?geqp3", "magma_?geqr2_gpu",
        "magma_?geqr2x2_gpu", "magma_?geqr2x3_gpu", "magma_?geqr2x4_gpu", "magma_?geqr2x_gpu", "magma_?geqrf2_mgpu",
        "magma_?geqrf3_gpu", "magma_?geqrs3_gpu", "magma_?geqrs_gpu", "magma_?gerfs_nopiv_gpu", "magma_?gesv",
        "magma_?gesv_batched_small", "magma_?gesv_rbt", "magma_?gesvd", "magma_?getrf", "magma_?getrf2_mgpu",
        "magma_?getrf_m", "magma_?getrf_mgpu", "magma_?getrf_piv", "magma_?gglse", "magma_?heevdx",
        "magma_?heevdx_2stage", "magma_?heevdx_2stage_m", "magma_?heevdx_gpu", "magma_?heevdx_m", "magma_?heevr",
        "magma_?heevr_gpu", "magma_?heevx", "magma_?heevx_gpu", "magma_?hegst", "magma_?hegst_gpu", "magma_?hegst_m",
        "magma_?hegvd", "magma_?hegvd_m", "magma_?hegvdx", "magma_?hegvdx_2stage", "magma_?hegvdx_2stage_m",
        "magma_?hegvdx_m", "magma_?hegvr", "magma_?hegvx", "magma_?her2k_mgpu", "magma_?hetrd", "magma_?hetrd_he2hb",
        "magma_?hetrd_he2hb_mgpu", "magma_?hetrd_mgpu", "magma_?hetrf", "magma_?hetrf_aasen", "magma_?hetrf_nopiv",
        "magma_?hetrf_nopiv_cpu", "magma_?hetrf_nopiv_gpu", "magma_?htodhe", "magma_?htodpo", "magma_?laex0_m",
        "magma_?laex1_m", "magma_?laex3_m", "magma_?lahr2_m", "magma_?lahru_m", "magma_?laqps", "magma_?larf_gpu",
        "magma_?larf_sm", "magma_?larfb2_gpu", "magma_?latrd_mgpu", "magma_?lauum", "magma_?lauum_gpu",
        "magma_?orghr_m", "magma_?orgqr2", "magma_?orgqr_2stage_gpu", "magma_?orgqr_gpu", "magma_?orgqr_m",
        "magma_?orgtr", "magma_?ormlq", "magma_?ormql", "magma_?ormqr", "magma_?ormqr_2stage_gpu", "magma_?ormqr_gpu",
        "magma_?ormqr_m", "magma_?ormrq", "magma_?ormtr", "magma_?ormtr_m", "magma_?posv", "magma_?potrf",
        "magma_?potrf3_mgpu", "magma_?potrf_expert", "magma_?potrf_lg_vbatched", "magma_?potrf_m", "magma_?potrf_mgpu",
        "magma_?potrf_vbatched", "magma_?potrf_vbatched_max_nocheck", "magma_?print", "magma_?print_gpu", "magma_?sidi",
        "magma_?stedx_m", "magma_?syevdx", "magma_?syevdx_2stage", "magma_?syevdx_2stage_m", "magma_?syevdx_gpu",
        "magma_?syevdx_m", "magma_?sygst", "magma_?sygst_gpu", "magma_?sygst_m", "magma_?sygvd", "magma_?sygvd_m",
        "magma_?sygvdx", "magma_?sygvdx_2stage", "magma_?sygvdx_2stage_m", "magma_?sygvdx_m", "magma_?syr2k_mgpu",
        "magma_?sytrd", "magma_?sytrd_mgpu", "magma_?sytrd_sy2sb", "magma_?sytrd_sy2sb_mgpu", "magma_?sytrf",
        "magma_?sytrf_aasen", "magma_?sytrf_nopiv", "magma_?sytrf_nopiv_cpu", "magma_?sytrf_nopiv_gpu", "magma_?trevc3",
        "magma_?trsm_m", "magma_?trtri", "magma_?unghr_m", "magma_?ungqr2", "magma_?ungqr_2stage_gpu",
        "magma_?ungqr_gpu", "magma_?ungqr_m", "magma_?ungtr", "magma_?unmlq", "magma_?unmql", "magma_?unmqr",
        "magma_?unmqr_2stage_gpu", "magma_?unmqr_gpu", "magma_?unmqr_m", "magma_?unmrq", "magma_?unmtr",
        "magma_?unmtr_m", "magma_cgbtf2_cswap_batched", "magma_dgbtf2_dswap_batched", "magma_dhgesv_iteref_gpu",
        "magma_dsgeqrsv_gpu", "magma_dsgesv_gpu", "magma_dsgesv_iteref_gpu", "magma_dshposv_gpu",
        "magma_dshposv_gpu_expert", "magma_dshposv_native", "magma_dsposv_gpu", "magma_dssysv_gpu",
        "magma_dxgesv_gmres_gpu", "magma_hgetrf_gpu", "magma_htgetrf_gpu", "magma_iprint", "magma_iprint_gpu",
        "magma_sgbtf2_sswap_batched", "magma_shpotrf_LL_expert_gpu", "magma_shpotrf_gpu", "magma_shpotrf_native",
        "magma_xhsgetrf_gpu", "magma_xshgetrf_gpu", "magma_zcgeqrsv_gpu", "magma_zcgesv_gpu", "magma_zchesv_gpu",
        "magma_zcposv_gpu", "magma_zgbtf2_zswap_batched", "magmablas_?gbtrs_lower_blocked_batched",
        "magmablas_?gbtrs_swap_batched", "magmablas_?gbtrs_upper_blocked_batched",
        "magmablas_?gbtrs_upper_columnwise_batched", "magmablas_?ger_batched_core", "magmablas_?geru_batched_core",
    ]),
    fix("driver-workspace-size", Trigger::Other, &[
        "magma_?gbsv_batched", "magma_?gbsv_batched_strided", "magma_?gbsv_batched_strided_work",
        "magma_?gbsv_batched_work", "magma_?gbsv_native", "magma_?gbsv_native_work", "magma_?gbtrf_batched",
        "magma_?gbtrf_batched_strided", "magma_?gbtrf_batched_strided_work", "magma_?gbtrf_batched_work",
        "magma_?gbtrf_native", "magma_?gbtrf_native_work", "magma_?gbtrs_batched", "magma_?gbtrs_batched_strided",
        "magma_?gbtrs_lower_batched", "magma_?gbtrs_upper_batched", "magma_?gebrd", "magma_?gehrd_m", "magma_?gelqf",
        "magma_?gelqf_gpu", "magma_?gels3_gpu", "magma_?geqlf", "magma_?geqp3", "magma_?geqrf", "magma_?geqrf2_mgpu",
        "magma_?geqrf3_gpu", "magma_?geqrf_m", "magma_?geqrf_ooc", "magma_?geqrs3_gpu", "magma_?gerfs_nopiv_gpu",
        "magma_?gesvd", "magma_?getf2_fused_sm_vbatched", "magma_?getf2_fused_vbatched", "magma_?getrf", "magma_?gglse",
        "magma_?ggrqf", "magma_?heevd", "magma_?heevd_m", "magma_?heevdx", "magma_?heevdx_2stage",
        "magma_?heevdx_2stage_m", "magma_?heevdx_gpu", "magma_?heevdx_m", "magma_?hegvd", "magma_?hegvd_m",
        "magma_?hegvdx", "magma_?hegvdx_2stage", "magma_?hegvdx_2stage_m", "magma_?hegvdx_m", "magma_?orgqr_gpu",
        "magma_?orgqr_m", "magma_?ormbr", "magma_?ormlq", "magma_?ormql", "magma_?ormqr", "magma_?ormqr_m",
        "magma_?ormrq", "magma_?ormtr", "magma_?ormtr_m", "magma_?potrf_lg_vbatched", "magma_?potrf_vbatched",
        "magma_?potrf_vbatched_max_nocheck", "magma_?stedx", "magma_?stedx_m", "magma_?syevd", "magma_?syevd_m",
        "magma_?syevdx", "magma_?syevdx_2stage", "magma_?syevdx_2stage_m", "magma_?syevdx_gpu", "magma_?syevdx_m",
        "magma_?sygvd", "magma_?sygvd_m", "magma_?sygvdx", "magma_?sygvdx_2stage", "magma_?sygvdx_2stage_m",
        "magma_?sygvdx_m", "magma_?ungqr_gpu", "magma_?ungqr_m", "magma_?unmbr", "magma_?unmlq", "magma_?unmql",
        "magma_?unmqr", "magma_?unmqr_m", "magma_?unmrq", "magma_?unmtr", "magma_?unmtr_m", "magma_dhgesv_iteref_gpu",
        "magma_dsgeqrsv_gpu", "magma_dsgesv_gpu", "magma_dsgesv_iteref_gpu", "magma_dshposv_gpu",
        "magma_dshposv_gpu_expert", "magma_dshposv_native", "magma_dsposv_gpu", "magma_dssysv_gpu",
        "magma_dxgesv_gmres_gpu", "magma_zcgeqrsv_gpu", "magma_zcgesv_gpu", "magma_zchesv_gpu", "magma_zcposv_gpu",
        "magmablas_?hemm_mgpu", "magmablas_?symm_mgpu",
    ]),
];

impl Fix {
    /// Whether the function with this symbol is one of its [`routines`](Self::routines).
    pub fn affects(&self, symbol: &str) -> bool {
        let is_same = |(wanted, found): (u8, u8)| wanted == found || wanted == b'?' && b"sdcz".contains(&found);
        self.routines.iter().any(|name| name.len() == symbol.len() && name.bytes().zip(symbol.bytes()).all(is_same))
    }
}

/// The fixes that the function with this symbol needs.
pub fn fixes_for(symbol: &str) -> impl Iterator<Item = &'static Fix> {
    FIXES.iter().filter(move |fix| fix.affects(symbol))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_routine_matches_in_each_precision_and_by_its_whole_name() {
        let names = |symbol| super::fixes_for(symbol).map(|fix| fix.name).collect::<Vec<_>>();
        assert_eq!(
            names("magmablas_sgemm"),
            ["blas-beta-zero", "gemm-k-zero", "grid-many-columns", "wide-offsets-2-9"]
        );
        assert_eq!(names("magmablas_ztrsv")[..2], ["trsv-transpose", "trsv-stride"]);
        for sound in ["magma_dgemm", "magmablas_hgemm", "magmablas_dgemm_other"] {
            assert_eq!(names(sound), [""; 0], "{sound}");
        }
    }
}

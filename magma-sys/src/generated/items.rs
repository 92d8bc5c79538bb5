// @generated from magma_v2.h by magma-sys/generate.
pub const MAGMA_API: magma_int_t = 2;
pub const MAGMA_D_ZERO: f64 = 0.0;
pub const MAGMA_D_ONE: f64 = 1.0;
pub const MAGMA_D_HALF: f64 = 0.5;
pub const MAGMA_D_NEG_ONE: f64 = -1.0;
pub const MAGMA_D_NEG_HALF: f64 = -0.5;
pub const MAGMA_S_ZERO: f64 = 0.0;
pub const MAGMA_S_ONE: f64 = 1.0;
pub const MAGMA_S_HALF: f64 = 0.5;
pub const MAGMA_S_NEG_ONE: f64 = -1.0;
pub const MAGMA_S_NEG_HALF: f64 = -0.5;
pub const MAGMA_VERSION_MAJOR: magma_int_t = 2;
pub const MAGMA_VERSION_MINOR: magma_int_t = 9;
pub const MAGMA_VERSION_MICRO: magma_int_t = 0;
pub const MAGMA_VERSION_STAGE: &CStr = c"";
pub const MagmaMaxGPUs: magma_int_t = 8;
pub const MagmaMaxAccelerators: magma_int_t = 8;
pub const MagmaMaxSubs: magma_int_t = 16;
pub const MagmaBigTileSize: magma_int_t = 1000000;
pub const MAGMA_SUCCESS: magma_int_t = 0;
pub const MAGMA_ERR: magma_int_t = -100;
pub const MAGMA_ERR_NOT_INITIALIZED: magma_int_t = -101;
pub const MAGMA_ERR_REINITIALIZED: magma_int_t = -102;
pub const MAGMA_ERR_NOT_SUPPORTED: magma_int_t = -103;
pub const MAGMA_ERR_ILLEGAL_VALUE: magma_int_t = -104;
pub const MAGMA_ERR_NOT_FOUND: magma_int_t = -105;
pub const MAGMA_ERR_ALLOCATION: magma_int_t = -106;
pub const MAGMA_ERR_INTERNAL_LIMIT: magma_int_t = -107;
pub const MAGMA_ERR_UNALLOCATED: magma_int_t = -108;
pub const MAGMA_ERR_FILESYSTEM: magma_int_t = -109;
pub const MAGMA_ERR_UNEXPECTED: magma_int_t = -110;
pub const MAGMA_ERR_SEQUENCE_FLUSHED: magma_int_t = -111;
pub const MAGMA_ERR_HOST_ALLOC: magma_int_t = -112;
pub const MAGMA_ERR_DEVICE_ALLOC: magma_int_t = -113;
pub const MAGMA_ERR_CUDASTREAM: magma_int_t = -114;
pub const MAGMA_ERR_INVALID_PTR: magma_int_t = -115;
pub const MAGMA_ERR_UNKNOWN: magma_int_t = -116;
pub const MAGMA_ERR_NOT_IMPLEMENTED: magma_int_t = -117;
pub const MAGMA_ERR_NAN: magma_int_t = -118;
pub const MAGMA_SLOW_CONVERGENCE: magma_int_t = -201;
pub const MAGMA_DIVERGENCE: magma_int_t = -202;
pub const MAGMA_NONSPD: magma_int_t = -203;
pub const MAGMA_ERR_BADPRECOND: magma_int_t = -204;
pub const MAGMA_NOTCONVERGED: magma_int_t = -205;
pub const MAGMA_ERR_CUSPARSE: magma_int_t = -3000;
pub const MAGMA_ERR_CUSPARSE_NOT_INITIALIZED: magma_int_t = -3001;
pub const MAGMA_ERR_CUSPARSE_ALLOC_FAILED: magma_int_t = -3002;
pub const MAGMA_ERR_CUSPARSE_INVALID_VALUE: magma_int_t = -3003;
pub const MAGMA_ERR_CUSPARSE_ARCH_MISMATCH: magma_int_t = -3004;
pub const MAGMA_ERR_CUSPARSE_MAPPING_ERROR: magma_int_t = -3005;
pub const MAGMA_ERR_CUSPARSE_EXECUTION_FAILED: magma_int_t = -3006;
pub const MAGMA_ERR_CUSPARSE_INTERNAL_ERROR: magma_int_t = -3007;
pub const MAGMA_ERR_CUSPARSE_MATRIX_TYPE_NOT_SUPPORTED: magma_int_t = -3008;
pub const MAGMA_ERR_CUSPARSE_ZERO_PIVOT: magma_int_t = -3009;
pub const MagmaRowMajorStr: &CStr = c"Row";
pub const MagmaColMajorStr: &CStr = c"Col";
pub const MagmaNoTransStr: &CStr = c"NoTrans";
pub const MagmaTransStr: &CStr = c"Trans";
pub const MagmaConjTransStr: &CStr = c"ConjTrans";
pub const Magma_ConjTransStr: &CStr = c"ConjTrans";
pub const MagmaUpperStr: &CStr = c"Upper";
pub const MagmaLowerStr: &CStr = c"Lower";
pub const MagmaFullStr: &CStr = c"Full";
pub const MagmaNonUnitStr: &CStr = c"NonUnit";
pub const MagmaUnitStr: &CStr = c"Unit";
pub const MagmaLeftStr: &CStr = c"Left";
pub const MagmaRightStr: &CStr = c"Right";
pub const MagmaBothSidesStr: &CStr = c"Both";
pub const MagmaOneNormStr: &CStr = c"1";
pub const MagmaTwoNormStr: &CStr = c"2";
pub const MagmaFrobeniusNormStr: &CStr = c"Fro";
pub const MagmaInfNormStr: &CStr = c"Inf";
pub const MagmaMaxNormStr: &CStr = c"Max";
pub const MagmaForwardStr: &CStr = c"Forward";
pub const MagmaBackwardStr: &CStr = c"Backward";
pub const MagmaColumnwiseStr: &CStr = c"Columnwise";
pub const MagmaRowwiseStr: &CStr = c"Rowwise";
pub const MagmaNoVecStr: &CStr = c"NoVec";
pub const MagmaVecStr: &CStr = c"Vec";
pub const MagmaIVecStr: &CStr = c"IVec";
pub const MagmaAllVecStr: &CStr = c"All";
pub const MagmaSomeVecStr: &CStr = c"Some";
pub const MagmaOverwriteVecStr: &CStr = c"Overwrite";
pub type magma_index_t = c_int;
pub type magma_uindex_t = c_uint;
pub type real_Double_t = f64;
pub type magma_queue_t = *mut magma_queue;
pub type magma_device_t = magma_int_t;
pub type magmaHalf = c_short;
pub type magma_ptr = *mut c_void;
pub type magmaInt_ptr = *mut magma_int_t;
pub type magmaIndex_ptr = *mut magma_index_t;
pub type magmaUIndex_ptr = *mut magma_uindex_t;
pub type magmaFloat_ptr = *mut f32;
pub type magmaDouble_ptr = *mut f64;
pub type magmaFloatComplex_ptr = *mut magmaFloatComplex;
pub type magmaDoubleComplex_ptr = *mut magmaDoubleComplex;
pub type magmaHalf_ptr = *mut magmaHalf;
pub type magma_const_ptr = *const c_void;
pub type magmaInt_const_ptr = *const magma_int_t;
pub type magmaIndex_const_ptr = *const magma_index_t;
pub type magmaUIndex_const_ptr = *const magma_uindex_t;
pub type magmaFloat_const_ptr = *const f32;
pub type magmaDouble_const_ptr = *const f64;
pub type magmaFloatComplex_const_ptr = *const magmaFloatComplex;
pub type magmaDoubleComplex_const_ptr = *const magmaDoubleComplex;
pub type magmaHalf_const_ptr = *const magmaHalf;
pub const MagmaFalse: magma_bool_t = 0;
pub const MagmaTrue: magma_bool_t = 1;
pub type magma_bool_t = c_uint;
pub const MagmaRowMajor: magma_order_t = 101;
pub const MagmaColMajor: magma_order_t = 102;
pub type magma_order_t = c_uint;
pub const MagmaNoTrans: magma_trans_t = 111;
pub const MagmaTrans: magma_trans_t = 112;
pub const MagmaConjTrans: magma_trans_t = 113;
pub const Magma_ConjTrans: magma_trans_t = 113;
pub type magma_trans_t = c_uint;
pub const MagmaUpper: magma_uplo_t = 121;
pub const MagmaLower: magma_uplo_t = 122;
pub const MagmaFull: magma_uplo_t = 123;
pub const MagmaHessenberg: magma_uplo_t = 124;
pub type magma_uplo_t = c_uint;
pub use self::magma_uplo_t as magma_type_t;
pub const MagmaNonUnit: magma_diag_t = 131;
pub const MagmaUnit: magma_diag_t = 132;
pub type magma_diag_t = c_uint;
pub const MagmaLeft: magma_side_t = 141;
pub const MagmaRight: magma_side_t = 142;
pub const MagmaBothSides: magma_side_t = 143;
pub type magma_side_t = c_uint;
pub const MagmaOneNorm: magma_norm_t = 171;
pub const MagmaRealOneNorm: magma_norm_t = 172;
pub const MagmaTwoNorm: magma_norm_t = 173;
pub const MagmaFrobeniusNorm: magma_norm_t = 174;
pub const MagmaInfNorm: magma_norm_t = 175;
pub const MagmaRealInfNorm: magma_norm_t = 176;
pub const MagmaMaxNorm: magma_norm_t = 177;
pub const MagmaRealMaxNorm: magma_norm_t = 178;
pub type magma_norm_t = c_uint;
pub const MagmaDistUniform: magma_dist_t = 201;
pub const MagmaDistSymmetric: magma_dist_t = 202;
pub const MagmaDistNormal: magma_dist_t = 203;
pub type magma_dist_t = c_uint;
pub const MagmaHermGeev: magma_sym_t = 241;
pub const MagmaHermPoev: magma_sym_t = 242;
pub const MagmaNonsymPosv: magma_sym_t = 243;
pub const MagmaSymPosv: magma_sym_t = 244;
pub type magma_sym_t = c_uint;
pub const MagmaNoPacking: magma_pack_t = 291;
pub const MagmaPackSubdiag: magma_pack_t = 292;
pub const MagmaPackSupdiag: magma_pack_t = 293;
pub const MagmaPackColumn: magma_pack_t = 294;
pub const MagmaPackRow: magma_pack_t = 295;
pub const MagmaPackLowerBand: magma_pack_t = 296;
pub const MagmaPackUpeprBand: magma_pack_t = 297;
pub const MagmaPackAll: magma_pack_t = 298;
pub type magma_pack_t = c_uint;
pub const MagmaNoVec: magma_vec_t = 301;
pub const MagmaVec: magma_vec_t = 302;
pub const MagmaIVec: magma_vec_t = 303;
pub const MagmaAllVec: magma_vec_t = 304;
pub const MagmaSomeVec: magma_vec_t = 305;
pub const MagmaOverwriteVec: magma_vec_t = 306;
pub const MagmaBacktransVec: magma_vec_t = 307;
pub type magma_vec_t = c_uint;
pub const MagmaRangeAll: magma_range_t = 311;
pub const MagmaRangeV: magma_range_t = 312;
pub const MagmaRangeI: magma_range_t = 313;
pub type magma_range_t = c_uint;
pub const MagmaQ: magma_vect_t = 322;
pub const MagmaP: magma_vect_t = 323;
pub type magma_vect_t = c_uint;
pub const MagmaForward: magma_direct_t = 391;
pub const MagmaBackward: magma_direct_t = 392;
pub type magma_direct_t = c_uint;
pub const MagmaColumnwise: magma_storev_t = 401;
pub const MagmaRowwise: magma_storev_t = 402;
pub type magma_storev_t = c_uint;
pub const MagmaHybrid: magma_mode_t = 701;
pub const MagmaNative: magma_mode_t = 702;
pub type magma_mode_t = c_uint;
pub const Magma_CSR: magma_storage_t = 611;
pub const Magma_ELLPACKT: magma_storage_t = 612;
pub const Magma_ELL: magma_storage_t = 613;
pub const Magma_DENSE: magma_storage_t = 614;
pub const Magma_BCSR: magma_storage_t = 615;
pub const Magma_CSC: magma_storage_t = 616;
pub const Magma_HYB: magma_storage_t = 617;
pub const Magma_COO: magma_storage_t = 618;
pub const Magma_ELLRT: magma_storage_t = 619;
pub const Magma_SPMVFUNCTION: magma_storage_t = 620;
pub const Magma_SELLP: magma_storage_t = 621;
pub const Magma_ELLD: magma_storage_t = 622;
pub const Magma_CSRLIST: magma_storage_t = 623;
pub const Magma_CSRD: magma_storage_t = 624;
pub const Magma_CSRL: magma_storage_t = 627;
pub const Magma_CSRU: magma_storage_t = 628;
pub const Magma_CSRCOO: magma_storage_t = 629;
pub const Magma_CUCSR: magma_storage_t = 630;
pub const Magma_COOLIST: magma_storage_t = 631;
pub const Magma_CSR5: magma_storage_t = 632;
pub type magma_storage_t = c_uint;
pub const Magma_CG: magma_solver_type = 431;
pub const Magma_CGMERGE: magma_solver_type = 432;
pub const Magma_GMRES: magma_solver_type = 433;
pub const Magma_BICGSTAB: magma_solver_type = 434;
pub const Magma_BICGSTABMERGE: magma_solver_type = 435;
pub const Magma_BICGSTABMERGE2: magma_solver_type = 436;
pub const Magma_JACOBI: magma_solver_type = 437;
pub const Magma_GS: magma_solver_type = 438;
pub const Magma_ITERREF: magma_solver_type = 439;
pub const Magma_BCSRLU: magma_solver_type = 440;
pub const Magma_PCG: magma_solver_type = 441;
pub const Magma_PGMRES: magma_solver_type = 442;
pub const Magma_PBICGSTAB: magma_solver_type = 443;
pub const Magma_PASTIX: magma_solver_type = 444;
pub const Magma_ILU: magma_solver_type = 445;
pub const Magma_ICC: magma_solver_type = 446;
pub const Magma_PARILU: magma_solver_type = 447;
pub const Magma_PARIC: magma_solver_type = 448;
pub const Magma_BAITER: magma_solver_type = 449;
pub const Magma_LOBPCG: magma_solver_type = 450;
pub const Magma_NONE: magma_solver_type = 451;
pub const Magma_FUNCTION: magma_solver_type = 452;
pub const Magma_IDR: magma_solver_type = 453;
pub const Magma_PIDR: magma_solver_type = 454;
pub const Magma_CGS: magma_solver_type = 455;
pub const Magma_PCGS: magma_solver_type = 456;
pub const Magma_CGSMERGE: magma_solver_type = 457;
pub const Magma_PCGSMERGE: magma_solver_type = 458;
pub const Magma_TFQMR: magma_solver_type = 459;
pub const Magma_PTFQMR: magma_solver_type = 460;
pub const Magma_TFQMRMERGE: magma_solver_type = 461;
pub const Magma_PTFQMRMERGE: magma_solver_type = 462;
pub const Magma_QMR: magma_solver_type = 463;
pub const Magma_PQMR: magma_solver_type = 464;
pub const Magma_QMRMERGE: magma_solver_type = 465;
pub const Magma_PQMRMERGE: magma_solver_type = 466;
pub const Magma_BOMBARD: magma_solver_type = 490;
pub const Magma_BOMBARDMERGE: magma_solver_type = 491;
pub const Magma_PCGMERGE: magma_solver_type = 492;
pub const Magma_BAITERO: magma_solver_type = 493;
pub const Magma_IDRMERGE: magma_solver_type = 494;
pub const Magma_PBICGSTABMERGE: magma_solver_type = 495;
pub const Magma_PARICT: magma_solver_type = 496;
pub const Magma_CUSTOMIC: magma_solver_type = 497;
pub const Magma_CUSTOMILU: magma_solver_type = 498;
pub const Magma_PIDRMERGE: magma_solver_type = 499;
pub const Magma_BICG: magma_solver_type = 500;
pub const Magma_BICGMERGE: magma_solver_type = 501;
pub const Magma_PBICG: magma_solver_type = 502;
pub const Magma_PBICGMERGE: magma_solver_type = 503;
pub const Magma_LSQR: magma_solver_type = 504;
pub const Magma_PARILUT: magma_solver_type = 505;
pub const Magma_ISAI: magma_solver_type = 506;
pub const Magma_CUSOLVE: magma_solver_type = 507;
pub const Magma_VBJACOBI: magma_solver_type = 508;
pub const Magma_PARDISO: magma_solver_type = 509;
pub const Magma_SYNCFREESOLVE: magma_solver_type = 510;
pub const Magma_ILUT: magma_solver_type = 511;
pub type magma_solver_type = c_uint;
pub const Magma_CGSO: magma_ortho_t = 561;
pub const Magma_FUSED_CGSO: magma_ortho_t = 562;
pub const Magma_MGSO: magma_ortho_t = 563;
pub type magma_ortho_t = c_uint;
pub const Magma_CPU: magma_location_t = 571;
pub const Magma_DEV: magma_location_t = 572;
pub type magma_location_t = c_uint;
pub const Magma_GENERAL: magma_symmetry_t = 581;
pub const Magma_SYMMETRIC: magma_symmetry_t = 582;
pub type magma_symmetry_t = c_uint;
pub const Magma_ORDERED: magma_diagorder_t = 591;
pub const Magma_DIAGFIRST: magma_diagorder_t = 592;
pub const Magma_UNITY: magma_diagorder_t = 593;
pub const Magma_VALUE: magma_diagorder_t = 594;
pub type magma_diagorder_t = c_uint;
pub const Magma_DCOMPLEX: magma_precision = 501;
pub const Magma_FCOMPLEX: magma_precision = 502;
pub const Magma_DOUBLE: magma_precision = 503;
pub const Magma_FLOAT: magma_precision = 504;
pub type magma_precision = c_uint;
pub const Magma_NOSCALE: magma_scale_t = 511;
pub const Magma_UNITROW: magma_scale_t = 512;
pub const Magma_UNITDIAG: magma_scale_t = 513;
pub const Magma_UNITCOL: magma_scale_t = 514;
pub const Magma_UNITROWCOL: magma_scale_t = 515;
pub const Magma_UNITDIAGCOL: magma_scale_t = 516;
pub type magma_scale_t = c_uint;
pub const Magma_SOLVE: magma_operation_t = 801;
pub const Magma_SETUPSOLVE: magma_operation_t = 802;
pub const Magma_APPLYSOLVE: magma_operation_t = 803;
pub const Magma_DESTROYSOLVE: magma_operation_t = 804;
pub const Magma_INFOSOLVE: magma_operation_t = 805;
pub const Magma_GENERATEPREC: magma_operation_t = 806;
pub const Magma_PRECONDLEFT: magma_operation_t = 807;
pub const Magma_PRECONDRIGHT: magma_operation_t = 808;
pub const Magma_TRANSPOSE: magma_operation_t = 809;
pub const Magma_SPMV: magma_operation_t = 810;
pub type magma_operation_t = c_uint;
pub const Magma_PREC_SS: magma_refinement_t = 900;
pub const Magma_PREC_SST: magma_refinement_t = 901;
pub const Magma_PREC_HS: magma_refinement_t = 902;
pub const Magma_PREC_HST: magma_refinement_t = 903;
pub const Magma_PREC_SH: magma_refinement_t = 904;
pub const Magma_PREC_SHT: magma_refinement_t = 905;
pub const Magma_PREC_XHS_H: magma_refinement_t = 910;
pub const Magma_PREC_XHS_HTC: magma_refinement_t = 911;
pub const Magma_PREC_XHS_161616: magma_refinement_t = 912;
pub const Magma_PREC_XHS_161616TC: magma_refinement_t = 913;
pub const Magma_PREC_XHS_161632TC: magma_refinement_t = 914;
pub const Magma_PREC_XSH_S: magma_refinement_t = 915;
pub const Magma_PREC_XSH_STC: magma_refinement_t = 916;
pub const Magma_PREC_XSH_163232TC: magma_refinement_t = 917;
pub const Magma_PREC_XSH_323232TC: magma_refinement_t = 918;
pub const Magma_REFINE_IRSTRS: magma_refinement_t = 920;
pub const Magma_REFINE_IRDTRS: magma_refinement_t = 921;
pub const Magma_REFINE_IRGMSTRS: magma_refinement_t = 922;
pub const Magma_REFINE_IRGMDTRS: magma_refinement_t = 923;
pub const Magma_REFINE_GMSTRS: magma_refinement_t = 924;
pub const Magma_REFINE_GMDTRS: magma_refinement_t = 925;
pub const Magma_REFINE_GMGMSTRS: magma_refinement_t = 926;
pub const Magma_REFINE_GMGMDTRS: magma_refinement_t = 927;
pub const Magma_PREC_HD: magma_refinement_t = 930;
pub type magma_refinement_t = c_uint;
pub const Magma_MP_BASE_SS: magma_mp_type_t = 950;
pub const Magma_MP_BASE_DD: magma_mp_type_t = 951;
pub const Magma_MP_BASE_XHS: magma_mp_type_t = 952;
pub const Magma_MP_BASE_XSH: magma_mp_type_t = 953;
pub const Magma_MP_BASE_XHD: magma_mp_type_t = 954;
pub const Magma_MP_BASE_XDH: magma_mp_type_t = 955;
pub const Magma_MP_ENABLE_DFLT_MATH: magma_mp_type_t = 960;
pub const Magma_MP_ENABLE_TC_MATH: magma_mp_type_t = 961;
pub const Magma_MP_SGEMM: magma_mp_type_t = 962;
pub const Magma_MP_HGEMM: magma_mp_type_t = 963;
pub const Magma_MP_GEMEX_I32_O32_C32: magma_mp_type_t = 964;
pub const Magma_MP_GEMEX_I16_O32_C32: magma_mp_type_t = 965;
pub const Magma_MP_GEMEX_I16_O16_C32: magma_mp_type_t = 966;
pub const Magma_MP_GEMEX_I16_O16_C16: magma_mp_type_t = 967;
pub const Magma_MP_TC_SGEMM: magma_mp_type_t = 968;
pub const Magma_MP_TC_HGEMM: magma_mp_type_t = 969;
pub const Magma_MP_TC_GEMEX_I32_O32_C32: magma_mp_type_t = 970;
pub const Magma_MP_TC_GEMEX_I16_O32_C32: magma_mp_type_t = 971;
pub const Magma_MP_TC_GEMEX_I16_O16_C32: magma_mp_type_t = 972;
pub const Magma_MP_TC_GEMEX_I16_O16_C16: magma_mp_type_t = 973;
pub type magma_mp_type_t = c_uint;
#[repr(C)]
pub struct zgehrd_data {
    pub ngpu: magma_int_t,
    pub ldda: magma_int_t,
    pub ldv: magma_int_t,
    pub ldvd: magma_int_t,
    pub dA: [magmaDoubleComplex_ptr; 8usize],
    pub dV: [magmaDoubleComplex_ptr; 8usize],
    pub dVd: [magmaDoubleComplex_ptr; 8usize],
    pub dY: [magmaDoubleComplex_ptr; 8usize],
    pub dW: [magmaDoubleComplex_ptr; 8usize],
    pub dTi: [magmaDoubleComplex_ptr; 8usize],
    pub queues: [magma_queue_t; 8usize],
}
#[repr(C)]
pub struct cgehrd_data {
    pub ngpu: magma_int_t,
    pub ldda: magma_int_t,
    pub ldv: magma_int_t,
    pub ldvd: magma_int_t,
    pub dA: [magmaFloatComplex_ptr; 8usize],
    pub dV: [magmaFloatComplex_ptr; 8usize],
    pub dVd: [magmaFloatComplex_ptr; 8usize],
    pub dY: [magmaFloatComplex_ptr; 8usize],
    pub dW: [magmaFloatComplex_ptr; 8usize],
    pub dTi: [magmaFloatComplex_ptr; 8usize],
    pub queues: [magma_queue_t; 8usize],
}
#[repr(C)]
pub struct dgehrd_data {
    pub ngpu: magma_int_t,
    pub ldda: magma_int_t,
    pub ldv: magma_int_t,
    pub ldvd: magma_int_t,
    pub dA: [magmaDouble_ptr; 8usize],
    pub dV: [magmaDouble_ptr; 8usize],
    pub dVd: [magmaDouble_ptr; 8usize],
    pub dY: [magmaDouble_ptr; 8usize],
    pub dW: [magmaDouble_ptr; 8usize],
    pub dTi: [magmaDouble_ptr; 8usize],
    pub queues: [magma_queue_t; 8usize],
}
#[repr(C)]
pub struct sgehrd_data {
    pub ngpu: magma_int_t,
    pub ldda: magma_int_t,
    pub ldv: magma_int_t,
    pub ldvd: magma_int_t,
    pub dA: [magmaFloat_ptr; 8usize],
    pub dV: [magmaFloat_ptr; 8usize],
    pub dVd: [magmaFloat_ptr; 8usize],
    pub dY: [magmaFloat_ptr; 8usize],
    pub dW: [magmaFloat_ptr; 8usize],
    pub dTi: [magmaFloat_ptr; 8usize],
    pub queues: [magma_queue_t; 8usize],
}

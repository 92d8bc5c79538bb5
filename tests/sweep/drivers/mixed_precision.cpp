// Solvers that factor in a lower precision and refine. MAGMA's least-squares solver of this kind is in
// least_squares.cpp.
#include "system.h"

namespace mixed_precision {

// The factorisations behind these solvers have cases of their own. src/xshgetrf_gpu.cpp has blocks of 128.
Shapes shapes() { return small_systems() + costly({{33, 33, 1}, {40, 40, 3}, {270, 270, 1}}); }

// The workspaces have the sizes that MAGMA documents. Two elements of single precision fit in one of double.
Array& residuals(Problem& p) { return p.workspace(p.n * p.k, Element::Scalar, true); }
Array& narrow(Problem& p) { return p.workspace((p.n * (p.n + p.k) + 1) / 2, Element::Scalar, true); }

template <class Function>
int general(Function function, System<General>& p) {
    Array& X = p.separate_x();
    magma_int_t iterations;
    return function(p.trans, p.n, p.k, p.A, p.A.ld, p.ipiv, p.workspace(p.n, Element::Integer, true), p.B, p.B.ld, X,
                    X.ld, residuals(p), narrow(p), &iterations, &p.info);
}

template <class Function, class P>
int hermitian(Function function, P& p) {
    Array& X = p.separate_x();
    magma_int_t iterations;
    return function(p.uplo, p.n, p.k, p.A, p.A.ld, p.B, p.B.ld, X, X.ld, residuals(p), narrow(p), &iterations, &p.info);
}

int half(decltype(&magma_dshposv_gpu) function, System<Positive>& p) {
    Array& X = p.separate_x();
    magma_int_t iterations;
    return function(p.uplo, p.n, p.k, p.A, p.A.ld, p.B, p.B.ld, X, X.ld, &iterations, &p.info);
}

// The methods of refinement, in the order of the letters of the option `solver`.
const magma_refinement_t solvers[] = {Magma_REFINE_IRSTRS,   Magma_REFINE_IRDTRS,  Magma_REFINE_IRGMSTRS,
                                      Magma_REFINE_IRGMDTRS, Magma_REFINE_GMSTRS,  Magma_REFINE_GMDTRS,
                                      Magma_REFINE_GMGMSTRS, Magma_REFINE_GMGMDTRS};

Family family([] {
    using Indefinite = System<Hermitian | Dominant>;
    const Options transposes = {{"trans", "NTC"}, {"sides", "OTH"}},
                  real_transposes = {{"trans", "NT"}, {"sides", "OTH"}};
    const Options triangles = {{"uplo", "LU"}, {"sides", "OTH"}};
    add<System<General>>({"=dsgesv_gpu", Device, shapes, transposes},
                         [](auto& p) { return general(EXACTLY(dsgesv_gpu), p); });
    add<System<General>>({"=zcgesv_gpu", Device, shapes, transposes},
                         [](auto& p) { return general(EXACTLY(zcgesv_gpu), p); });
    add<System<General>>({"=dsgesv_iteref_gpu", Device, shapes, real_transposes},
                         [](auto& p) { return general(EXACTLY(dsgesv_iteref_gpu), p); });
    add<System<General>>({"=dhgesv_iteref_gpu", Device, shapes, real_transposes},
                         [](auto& p) { return general(EXACTLY(dhgesv_iteref_gpu), p); });
    add<System<General>>({"=dxgesv_gmres_gpu",
                          Device,
                          [] {
                              return Shapes{{5, 5, 1}, {40, 40, 3}};
                          },
                          {{"trans", "NT"}, {"solver", "01234567"}, {"factors", "SH"}}},
                         [](auto& p) {
                             Array& X = p.separate_x();
                             magma_int_t iterations;
                             double seconds;
                             return EXACTLY(dxgesv_gmres_gpu)(
                                 p.trans, p.n, p.k, p.A, p.A.ld, p.ipiv, p.workspace(p.n, Element::Integer, true), p.B,
                                 p.B.ld, X, X.ld, residuals(p), narrow(p),
                                 p.c.option("factors") == 'S' ? Magma_PREC_SS : Magma_PREC_SHT,
                                 solvers[p.c.option("solver") - '0'], &iterations, &p.info, &seconds);
                         });
    add<System<Positive>>({"=dsposv_gpu", Device, shapes, triangles},
                          [](auto& p) { return hermitian(EXACTLY(dsposv_gpu), p); });
    add<System<Positive>>({"=zcposv_gpu", Device, shapes, triangles},
                          [](auto& p) { return hermitian(EXACTLY(zcposv_gpu), p); });
    add<Indefinite>({"=dssysv_gpu", Device | OwnPivotOrder, shapes, triangles},
                    [](auto& p) { return hermitian(EXACTLY(dssysv_gpu), p); });
    add<Indefinite>({"=zchesv_gpu", Device | OwnPivotOrder, shapes, triangles},
                    [](auto& p) { return hermitian(EXACTLY(zchesv_gpu), p); });
    add<System<Positive>>({"=dshposv_gpu", Device, shapes, triangles},
                          [](auto& p) { return half(EXACTLY(dshposv_gpu), p); });
    add<System<Positive>>({"=dshposv_native", Device, shapes, triangles},
                          [](auto& p) { return half(EXACTLY(dshposv_native), p); });
});

}  // namespace mixed_precision

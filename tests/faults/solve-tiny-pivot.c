#include "common.h"
/* A = diag(4 t, 1) and b = (t, 2) with a subnormal t, so x = (1/4, 2). */
#define T 0x1p-1040
static double b[] = {T, 2}, *db;

static int is_solved(void) {
    double x[2];
    GET(x, db);
    return x[0] == 0.25 && x[1] == 2;
}

int main(void) {
    start();
    double A[] = {4 * T, 0, 0, 1};
    calling();
    for (int option = 0; option < 8; option++) {
        int is_left = option & 1;
        magmablas_dtrsm_batched(is_left ? MagmaLeft : MagmaRight, option & 2 ? MagmaUpper : MagmaLower,
                                option & 4 ? MagmaTrans : MagmaNoTrans, MagmaNonUnit, 1 + is_left, 2 - is_left, 1,
                                batch(PUT(A)), 2, batch(db = PUT(b)), 1 + is_left, 1, queue);
        expect("trsm_batched", is_solved());
    }
#ifdef EVERY_ROUTINE
    magma_int_t rows[] = {1, 2}, twos[] = {2, 0}, ones[] = {1, 0}, *info = PUT(ones);
    magmablas_dtrsm_vbatched(MagmaLeft, MagmaUpper, MagmaNoTrans, MagmaNonUnit, PUT(twos), PUT(ones), 1, batch(PUT(A)),
                             PUT(twos), batch(db = PUT(b)), PUT(twos), 1, queue);
    expect("trsm_vbatched", is_solved());
    /* The widest band is too wide for the blocked kernel. */
    static double band[2 * 1101];
    for (int ku = 0; ku <= 1100; ku += 1100) {
        band[0] = band[1] = 0, band[ku] = 4 * T, band[2 * ku + 1] = 1;
        magma_dgbtrs_batched(MagmaNoTrans, 2, 0, ku, 1, batch(PUT(band)), ku + 1, batch(PUT(rows)), batch(db = PUT(b)), 2,
                             info, 1, queue);
        expect("gbtrs_batched", is_solved());
    }
    double narrow[] = {4 * T, 1};
    magma_dgbsv_batched(2, 0, 0, 1, batch(PUT(narrow)), 1, batch(PUT(rows)), batch(db = PUT(b)), 2, info, 1, queue);
    expect("gbsv_batched", is_solved());
    double Z[] = {4 * T, 0, 0, 0, 0, 0, 1, 0}, z[] = {T, 0, 2, 0}, *dz = PUT(z);
    magma_zgesv_batched_small(2, 1, batch(PUT(Z)), 2, batch(PUT(rows)), batch(dz), 2, info, 1, queue);
    GET(z, dz);
    expect("gesv_batched_small", z[0] == 0.25 && z[1] == 0 && z[2] == 2 && z[3] == 0);
#endif
    return wrong;
}

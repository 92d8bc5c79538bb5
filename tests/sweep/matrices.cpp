#include "matrices.h"

#include <random>

#include "routines.h"

Matrix Matrix::block(int row, int column, int rows, int columns) const {
    Matrix part(rows, columns);
    for (int j = 0; j < columns; j++) {
        for (int i = 0; i < rows; i++) part(i, j) = (*this)(row + i, column + j);
    }
    return part;
}

Matrix identity(int n) { return triangle(Matrix(n, n), 'L', 'U'); }

Matrix diagonal_matrix(const Matrix& column) {
    Matrix a(column.m, column.m);
    for (int i = 0; i < a.m; i++) a(i, i) = column(i);
    return a;
}

Matrix operator*(const Matrix& a, const Matrix& b) {
    if (a.n != b.m) abort();
    Matrix c(a.m, b.n);
    const Number one = 1, zero = 0;
    if (c.values.empty() || a.n == 0) return c;
    fortran("zgemm", {'N', 'N', c.m, c.n, a.n, &one, &a(0), a.m, &b(0), b.m, &zero, &c(0), c.m});
    return c;
}

Matrix operator*(Matrix a, double factor) {
    for (Number& value : a.values) value *= factor;
    return a;
}

Matrix operator-(Matrix a, const Matrix& b) {
    if (a.m != b.m || a.n != b.n) abort();
    for (size_t i = 0; i < a.values.size(); i++) a.values[i] -= b.values[i];
    return a;
}

Matrix transposed(const Matrix& a, char trans) {
    if (trans == 'N') return a;
    Matrix t(a.n, a.m);
    for (int j = 0; j < a.n; j++) {
        for (int i = 0; i < a.m; i++) t(j, i) = trans == 'C' ? conj(a(i, j)) : a(i, j);
    }
    return t;
}

Matrix triangle(Matrix a, char uplo, char diag) {
    for (int j = 0; j < a.n; j++) {
        for (int i = 0; i < a.m; i++) {
            if (uplo == 'L' ? i < j : i > j) a(i, j) = 0;
            if (i == j && diag == 'U') a(i, j) = 1;
        }
    }
    return a;
}

Matrix mirrored(Matrix a, char uplo) {
    for (int j = 0; j < a.n; j++) {
        for (int i = 0; i < a.m; i++) {
            if (uplo == 'L' ? i < j : i > j) a(i, j) = conj(a(j, i));
        }
    }
    return a;
}

double norm(const Matrix& a) {
    double largest = 0;
    for (int j = 0; j < a.n; j++) {
        double sum = 0;
        for (int i = 0; i < a.m; i++) sum += std::abs(a(i, j).real()) + std::abs(a(i, j).imag());
        if (!std::isfinite(sum)) return NAN;
        largest = std::max(largest, sum);
    }
    return largest;
}

double scale_of(Input input) {
    int exponent = is_single() ? 80 : 600;
    return std::ldexp(1.0, input == Input::Tiny ? -exponent : input == Input::Huge ? exponent : 0);
}

static Matrix uniform(int m, int n, std::mt19937_64& random) {
    auto next = [&] { return double(random() >> 11) * 0x1p-52 - 1; };
    Matrix a(m, n);
    for (Number& value : a.values) value = Number{next(), is_complex() ? next() : 0};
    return a;
}

static Matrix rounded(Matrix a) {
    if (!is_single()) return a;
    for (Number& value : a.values) {
        // GCC 12's vectoriser drops a pair of conversions to float and back, unless they go through memory.
        volatile float real = value.real(), imaginary = value.imag();
        value = Number(real, imaginary);
    }
    return a;
}

// Makes column j nearly equal to the one before it, and the same for row j if the matrix has to keep a structure.
// In double precision the condition number is then too large for a factorisation in single precision.
static void make_ill_conditioned(Matrix& a, int j, bool rows_too) {
    double delta = is_single() ? 1e-3 : 1e-10;
    if (rows_too) delta = std::sqrt(delta);
    for (int i = 0; i < a.m; i++) a(i, j) = a(i, j - 1) + delta * a(i, j);
    for (int i = 0; rows_too && i < a.n; i++) a(j, i) = a(j - 1, i) + delta * a(j, i);
}

Matrix generate(const Member& member, unsigned structure, int kl, int ku) {
    std::mt19937_64 random(member.seed);
    Matrix a = uniform(member.m, member.n, random);
    const int order = std::min(a.m, a.n);
    if (order == 0) return a;
    // The special column is the last one in a quarter of the cases, because no later step then shows a failure there.
    const int special = random() % 4 ? random() % order : order - 1;
    auto mirror = [&] {
        for (int j = 0; (structure & (Hermitian | Symmetric)) && j < order; j++) {
            if (structure & Hermitian) a(j, j).imag(0);
            for (int i = 0; i < j; i++) a(i, j) = structure & Hermitian ? conj(a(j, i)) : a(j, i);
        }
    };
    auto keep_band = [&](int below, int above) {
        for (int j = 0; j < a.n; j++) {
            for (int i = 0; i < a.m; i++) a(i, j) *= i - j <= below && j - i <= above;
        }
    };
    const bool positive = (structure & Positive) == Positive;
    for (int i = 0; (structure & Dominant) && i < order; i++) {
        a(i, i) += (positive || !(structure & (Hermitian | Symmetric)) || i % 3 ? 2 : -2) * (std::max(a.m, a.n) + 1);
    }
    mirror();
    switch (member.input) {
        case Input::Singular:
            for (int i = 0; i < a.m; i++) a(i, special) = 0;
            for (int j = 0; structure != General && j < a.n; j++) a(special, j) = 0;
            if (positive && random() % 2) a(special, special) = -1;
            break;
        case Input::Zero: a = Matrix(a.m, a.n); break;
        case Input::Diagonal:  // It has only three distinct eigenvalues.
            keep_band(0, 0);
            for (int i = 0; i < order; i++) a(i, i) = 1 + i % 3;
            break;
        case Input::RankOne:  // What each step of a factorisation leaves is rounding error, and soon underflows.
            a.values.assign(a.values.size(), 0.7);
            break;
        case Input::IllConditioned:
            if (order > 1) make_ill_conditioned(a, std::max(special, 1), structure != General);
            break;
        case Input::NotANumber: {
            int row = special + random() % std::min(a.m - special, kl + 1);
            a(random() % 2 ? row : special, special) = NAN;
            break;
        }
        default: break;
    }
    mirror();
    keep_band(kl, ku);
    return rounded(a * scale_of(member.input));
}

Matrix companion(const Member& member, int m, int n) {
    std::mt19937_64 random(~member.seed);
    return rounded(uniform(m, n, random) * scale_of(member.input));
}

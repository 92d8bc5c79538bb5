// The matrices of the cases. Inputs are made, and answers are checked, in double complex whatever the precision.
#pragma once

#include <complex>
#include <vector>

#include "cases.h"

using Number = std::complex<double>;

struct Matrix {
    int m = 0, n = 0;
    std::vector<Number> values;

    Matrix(int rows = 0, int columns = 0) : m(rows), n(columns), values(size_t(rows) * columns) {}
    Number& operator()(int i, int j = 0) { return values[i + size_t(j) * m]; }
    const Number& operator()(int i, int j = 0) const { return values[i + size_t(j) * m]; }
    Matrix block(int row, int column, int rows, int columns) const;
};
using Matrices = std::vector<Matrix>;

Matrix identity(int n);
Matrix diagonal_matrix(const Matrix& column);
Matrix operator*(const Matrix& a, const Matrix& b);
Matrix operator*(Matrix a, double factor);
Matrix operator-(Matrix a, const Matrix& b);
// `trans` is N, T or C.
Matrix transposed(const Matrix& a, char trans = 'C');
// Zeroes what is outside the triangle `uplo`. With `diag` U the diagonal becomes 1.
Matrix triangle(Matrix a, char uplo, char diag = 'N');
// The Hermitian matrix that has this triangle.
Matrix mirrored(Matrix a, char uplo);
// The 1-norm, with |re| + |im| for each element so that nothing is squared. It is NaN if an element is not finite.
double norm(const Matrix& a);

enum Structure : unsigned {
    General = 0,
    Hermitian = 1,
    Symmetric = 2,
    Dominant = 4,  // The diagonal is so large that LU needs no pivoting.
    Positive = 8 | Hermitian | Dominant,
};

// What a tiny or a huge matrix is multiplied by. The squares of its elements underflow or overflow.
double scale_of(Input input);
// The member's matrix, rounded to the case's precision. A singular one has a column of zeros, so that every method
// meets an exact zero at the same place. Elements outside the band are zero, if one is given.
Matrix generate(const Member& member, unsigned structure, int kl = 1 << 30, int ku = 1 << 30);
// A second matrix for the member, such as its right-hand sides, at the same scale.
Matrix companion(const Member& member, int m, int n);

// A problem that both MAGMA and LAPACK are given, and how their answers are judged.
#pragma once

#include "routines.h"

struct Answer {
    bool finite;
    double error;  // the backward error, in units of the order times the machine's epsilon
};

struct Problem {
    explicit Problem(const Case& c);
    virtual ~Problem() = default;
    // Solves the problem with LAPACK and returns `info`. The case then has one member, and its arrays are on the host.
    virtual int reference() = 0;
    // Measures the answer of a call that reported success. It throws Failure if the answer has the wrong form.
    virtual Answer answer(int member) = 0;

    const Case c;
    const int m, n, k, count;
    const char uplo_letter, trans_letter;
    const magma_uplo_t uplo;
    const magma_trans_t trans;
    std::deque<Array> arrays;

    int info = -77777;  // A routine has to set it.
    Array& infos;       // one for each member, on the device; only for a batch

    // A matrix for each member, where the driver wants its matrices, with padding rows unless the case is tight.
    Array& matrix(const char* label, int rows, int columns, Element element = Element::Scalar);
    Array& host_matrix(const char* label, int rows, int columns);
    // A vector for each member. That of a batch is always on the device.
    Array& vector(const char* label, int length, Element element = Element::Scalar, bool on_device = false);
    Array& workspace(int length, Element element = Element::Scalar, bool on_device = false);
    // The members' numbers of rows or columns, or the leading dimensions, for a `vbatched` routine.
    Array& sizes(int Member::*dimension);
    Array& repeated(int value);
    // Fills `array` with the members' matrices, and returns them.
    Matrices fill(Array& array, unsigned structure);

    // Asks the routine how much workspace it wants, and calls it with exactly that much.
    int with_workspace(const std::function<int(Array& work, int lwork)>& call);
    // For a routine that has no `info` or no status: the one stands for the other.
    int reported(int status);
};

// Runs the case, and throws Failure or Missing unless it passes. Returns false if MAGMA refused it, as documented.
bool run(const Driver& driver, const Case& c);

double epsilon();
bool finite(const Matrix& a);
// The norm of `difference`, in units of `size`, the order and epsilon.
double relative(const Matrix& difference, double size, int order);
// How far the columns of q are from orthonormal.
double orthogonality(const Matrix& q);
// The backward error of x in a x = b, for the worst column.
double solution_error(const Matrix& a, const Matrix& x, const Matrix& b);
// The largest, or NaN if there is one.
double worst(std::initializer_list<double> errors);

// The tensor-core operations that MAGMA uses. CUDA leaves open which lane holds which part of a fragment, so here
// the first lane holds all of it.
#ifndef MAGMA_EMULATOR_MMA_H
#define MAGMA_EMULATOR_MMA_H

#include "runtime.h"

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct col_major;
enum layout_t { mem_col_major };

// Column by column.
template <class T, int Rows, int Columns>
struct Tile {
    float values[Columns][Rows];
};

template <class Use, int M, int N, int K, class T, class Layout = void>
struct fragment;
template <int M, int N, int K, class T>
struct fragment<matrix_a, M, N, K, T, col_major> : Tile<T, M, K> {};
template <int M, int N, int K, class T>
struct fragment<matrix_b, M, N, K, T, col_major> : Tile<T, K, N> {};
template <int M, int N, int K, class T>
struct fragment<accumulator, M, N, K, T, void> : Tile<T, M, N> {};

// Once the whole warp has arrived, its first lane calls visit(i, j) for each element, while the others wait.
template <int Rows, int Columns, class Visit>
void on_first_lane(Visit visit) {
    emulator::sync_warp(~0u);
    if (emulator::lane() == 0)
        for (int j = 0; j < Columns; j++)
            for (int i = 0; i < Rows; i++) visit(i, j);
    emulator::sync_warp(~0u);
}

template <class T, int Rows, int Columns, class Value>
void fill_fragment(Tile<T, Rows, Columns>& tile, Value value) {
    on_first_lane<Rows, Columns>([&](int i, int j) { tile.values[j][i] = T(value); });
}

template <class T, int Rows, int Columns>
void load_matrix_sync(Tile<T, Rows, Columns>& tile, const T* from, unsigned ld) {
    on_first_lane<Rows, Columns>([&](int i, int j) { tile.values[j][i] = from[i + j * ld]; });
}

template <class T, int Rows, int Columns>
void store_matrix_sync(T* to, const Tile<T, Rows, Columns>& tile, unsigned ld, layout_t) {
    on_first_lane<Rows, Columns>([&](int i, int j) { to[i + j * ld] = T(tile.values[j][i]); });
}

template <class Sum, class T, int M, int N, int K>
void mma_sync(Tile<Sum, M, N>& d, const Tile<T, M, K>& a, const Tile<T, K, N>& b, const Tile<Sum, M, N>& c) {
    on_first_lane<M, N>([&](int i, int j) {
        float sum = c.values[j][i];
        for (int k = 0; k < K; k++) sum += a.values[k][i] * b.values[j][k];
        d.values[j][i] = Sum(sum);
    });
}

}  // namespace nvcuda::wmma

#endif

! Factors a matrix through the module magma2, and prints the pivots and the last column of U.
program factor
    use magma2
    implicit none
    integer, parameter :: n = 3
    real(c_double), pointer :: a(:, :)
    type(c_ptr) :: queue, pinned, da
    integer :: pivots(n), info

    call magma_init()
    call magma_queue_create(0, queue)
    if (magma_dmalloc(da, int(n * n, c_size_t)) /= 0) error stop "no memory on the GPU"
    if (magma_dmalloc_pinned(pinned, int(n * n, c_size_t)) /= 0) error stop "no pinned memory"
    call c_f_pointer(pinned, a, [n, n])
    a = reshape([1, 4, 2, 2, 1, 5, 3, 0, 1], [n, n])
    call magma_dsetmatrix(n, n, a, n, da, n, queue)
    call magma_dgetrf_gpu(n, n, da, n, pivots, info)
    if (info /= 0) error stop "A is singular"
    call magma_dgetmatrix(n, 1, magma_doffset_2d(da, n, 1, n), n, a, n, queue)
    print "(3i2, 3f7.3)", pivots, a(:, 1)
    if (magma_free_pinned(pinned) /= 0) error stop "the pinned memory was not freed"
    if (magma_free(da) /= 0) error stop "the GPU's memory was not freed"
    call magma_queue_destroy(queue)
    call magma_finalize()
end program

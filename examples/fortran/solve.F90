! Solves a system through the module magma, and prints the solution, which is 1, 2, 3.
program solve
    use magma
    implicit none
    integer, parameter :: n = 3
    double precision :: a(n, n) = reshape([1, 4, 2, 2, 1, 5, 3, 0, 1], [n, n])
    double precision :: b(n) = [14, 6, 15]
    integer(kind=8) :: queue, da, db
    integer :: pivots(n), info

    call magmaf_init()
    call magmaf_queue_create(0, queue)
    if (magmaf_dmalloc(da, n * n) /= 0) error stop "no memory for A"
    if (magmaf_dmalloc(db, n) /= 0) error stop "no memory for b"
    call magmaf_dsetmatrix(n, n, a, n, da, n, queue)
    call magmaf_dsetmatrix(n, 1, b, n, db, n, queue)
    call magmaf_dgesv_gpu(n, 1, da, n, pivots, db, n, info)
    if (info /= 0) error stop "A is singular"
    ! One of the modules' own procedures moves the pointer to the second element.
    call magmaf_dgetmatrix(1, 1, db, n, b(1), n, queue)
    call magmaf_doff1d(da, db, 1, 2)
    call magmaf_dgetmatrix(n - 1, 1, da, n, b(2), n, queue)
    print "(3f7.3)", b
    call magmaf_queue_destroy(queue)
    call magmaf_finalize()
end program

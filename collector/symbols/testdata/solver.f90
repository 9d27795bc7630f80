! Spends its time in a module's procedure, and in the BLAS.
module grid
contains
    subroutine relax(a)
        double precision, volatile :: a(:, :)
        double precision :: c(100, 100), b(100, 100)
        do i = 1, 300000
            a(1, 1) = a(1, 1) * 0.5 + i ! the hot line
        end do
        b = 1
        call dgemm('n', 'n', 100, 100, 100, 1d0, b, 100, b, 100, 0d0, c, 100) ! calls dgemm
    end subroutine
end module

program solver
    use grid
    double precision :: a(2, 2) = 0, spent = 0
    do while (spent < 0.15)
        call relax(a) ! calls relax
        call cpu_time(spent)
    end do
end program

! The same as "regions nested" in C, with a pause around one more barrier.
program regions
  use commprof
  implicit none
  include 'mpif.h'
  character :: buffer(100)
  character(12) :: padded = "solve"
  integer :: rank, step, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do step = 1, 3
    call commprof_begin(padded)
    call commprof_begin("halo")
    call exchange(100)
    call commprof_end("halo")
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call MPI_Pcontrol(0)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call MPI_Pcontrol(1)
    call commprof_end("solve")
  end do
  call exchange(7)
  call MPI_Finalize(error)

contains

  subroutine exchange(bytes)
    integer, intent(in) :: bytes
    call MPI_Sendrecv_replace(buffer, bytes, MPI_CHARACTER, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, &
                              MPI_STATUS_IGNORE, error)
  end subroutine

end program

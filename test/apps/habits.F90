! Habits of Fortran programs: one variable as both parent and result, and a window through TYPE(C_PTR).
program habits
  use mpi
  use iso_c_binding
  implicit none
  integer :: comm, rank, colour, window, ierror
  type(c_ptr) :: base
  call MPI_Init(ierror)
  call MPI_Win_allocate(8_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, window, ierror)
  call MPI_Win_free(window, ierror)
  call MPI_Comm_dup(MPI_COMM_WORLD, comm, ierror)
  call MPI_Comm_rank(comm, rank, ierror)
  colour = merge(0, MPI_UNDEFINED, rank == 0)
  call MPI_Comm_split(comm, colour, 0, comm, ierror)
  call MPI_Finalize(ierror)
end program

! The same calls through mpif.h (-DMPIF_H), `use mpi` (-DUSE_MPI) or `use mpi_f08`. Run on 2 ranks.
! With -DMIXED, kernel.c's routine makes calls too, and with -DLIBRARY it has the main program.
module kernel
#if defined(USE_MPI)
  use mpi
#elif !defined(MPIF_H)
  use mpi_f08
#endif
  implicit none
#if defined(MPIF_H)
  include 'mpif.h'
#endif
#if defined(MPIF_H) || defined(USE_MPI)
#define HANDLE(kind) integer
#else
#define HANDLE(kind) type(kind)
#define F08
#endif
  integer, parameter :: marker = -12345
  integer :: ierror = marker
contains
  ! Every call must set the error argument.
  subroutine check(condition)
    logical, intent(in) :: condition
    if (ierror /= MPI_SUCCESS .or. .not. condition) error stop 99
    ierror = marker
  end subroutine

  subroutine exchange() bind(c, name='exchange_in_fortran')
    integer :: rank, peer, counts(2), places(2), sizes(1)
    integer, volatile :: values(8), received(8)
    integer(kind=MPI_ADDRESS_KIND) :: addresses(1)
    logical :: flag
    HANDLE(MPI_Comm) :: reversed
    HANDLE(MPI_Datatype) :: absolute, types(2)
    HANDLE(MPI_Request) :: requests(2)
    HANDLE(MPI_File) :: file

    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    call check(.true.)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, ierror)
    call check(.true.)
    peer = rank ! the other rank's number in the reversed communicator

    values = rank + 1
    call MPI_Irecv(received, 8, MPI_INTEGER, MPI_ANY_SOURCE, 0, reversed, requests(1), ierror)
    call check(.true.)
    call MPI_Send(values, 5, MPI_INTEGER, peer, 0, reversed, ierror)
    call check(.true.)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, ierror)
    call check(received(5) == 2 - rank)

    call MPI_Get_address(values, addresses(1), ierror)
    sizes = 3
    types = MPI_INTEGER
    call MPI_Type_create_struct(1, sizes, addresses, types, absolute, ierror)
    call MPI_Type_commit(absolute, ierror)
    received = 0
    call MPI_Send_init(MPI_BOTTOM, 1, absolute, peer, 1, reversed, requests(1), ierror)
    call MPI_Recv_init(received, 3, MPI_INTEGER, peer, 1, reversed, requests(2), ierror)
    call MPI_Startall(2, requests, ierror)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierror)
    call check(received(3) == 2 - rank)
    call MPI_Request_free(requests(1), ierror)
    call MPI_Request_free(requests(2), ierror)
    call MPI_Type_free(absolute, ierror)

    call MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
    call check(values(1) == 3)
    values = rank + 1
    call MPI_Allgather(MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, values, 4, MPI_INTEGER, MPI_COMM_WORLD, ierror)
    call check(values(1) == 1 .and. values(8) == 2)
    counts = [1, 2]
    places = [0, 16]
    call MPI_Alltoallw(values, counts, places, types, received, [rank + 1, rank + 1], places, types, MPI_COMM_WORLD, ierror)
    call check(.true.)
    call MPI_Iprobe(MPI_ANY_SOURCE, 9, reversed, flag, MPI_STATUS_IGNORE, ierror)
    call check(.not. flag)

    ! A string's length travels as a hidden last argument.
    call MPI_File_open(MPI_COMM_WORLD, 'from-fortran', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, ierror)
    call check(.true.)
    call MPI_File_write(file, values, 6, MPI_INTEGER, MPI_STATUS_IGNORE, ierror)
    call MPI_File_close(file, ierror)
    inquire (file='from-fortran', exist=flag)
    call check(flag)
#ifdef F08
    call MPI_Barrier(reversed)
#else
    call MPI_Barrier(reversed, ierror)
#endif
    call MPI_Comm_free(reversed, ierror)
    call check(.true.)
  end subroutine
end module

#ifndef LIBRARY
program main
  use kernel
  implicit none
  interface
    subroutine exchange_in_c() bind(c)
    end subroutine
  end interface
  call MPI_Init(ierror)
  call check(.true.)
  call exchange()
#ifdef MIXED
  call exchange_in_c()
#endif
  call MPI_Finalize(ierror)
  call check(.true.)
end program
#endif

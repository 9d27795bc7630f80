! The calls of traced.c, through mpif.h (-DMPIF_H), `use mpi` (-DUSE_MPI) or `use mpi_f08`. Run on 3 ranks.
program traced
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
#define STATUS_OF(i, field) statuses(field, i)
#define FIRST_STATUS statuses(:, 1)
  integer :: statuses(MPI_STATUS_SIZE, 4)
#else
#define HANDLE(kind) type(kind)
#define STATUS_OF(i, field) statuses(i)%field
#define FIRST_STATUS statuses(1)
  type(MPI_Status) :: statuses(4)
#endif
#define WILD MPI_ANY_SOURCE, MPI_ANY_TAG
  HANDLE(MPI_Comm) :: reversed, circle
  HANDLE(MPI_Request) :: requests(4)
  HANDLE(MPI_Message) :: message
  integer :: e, rank, next, previous, done, which(2), tag
  integer, volatile :: out(2) = 0, in(4)
  logical :: flag

  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, e)
  next = mod(3 - rank, 3)
  previous = mod(4 - rank, 3)

  call two_each_way()
  call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE, e)
  call two_each_way()
  call MPI_Waitall(4, requests, statuses, e)
  if (STATUS_OF(1, MPI_SOURCE) /= previous .or. STATUS_OF(2, MPI_TAG) /= 2) error stop 99
  call pass(3)
  call MPI_Waitany(2, requests, which(1), MPI_STATUS_IGNORE, e)
  call pass(4)
  call MPI_Waitsome(2, requests, done, which, MPI_STATUSES_IGNORE, e)
  call pass(5)
  do while (.not. flag)
    call MPI_Test(requests(2), flag, MPI_STATUS_IGNORE, e)
  end do
  call pass(6)
  do while (.not. flag)
    call MPI_Testany(2, requests, which(1), flag, MPI_STATUS_IGNORE, e)
  end do
  call pass(7)
  do while (done == 0)
    call MPI_Testsome(2, requests, done, which, MPI_STATUSES_IGNORE, e)
  end do
  call pass(8)
  do while (.not. flag)
    call MPI_Testall(2, requests, flag, MPI_STATUSES_IGNORE, e)
  end do
  call pass(9)
  do while (.not. flag)
    call MPI_Request_get_status(requests(2), flag, FIRST_STATUS, e)
  end do
  call MPI_Wait(requests(2), MPI_STATUS_IGNORE, e)

  call MPI_Sendrecv(out, 2, MPI_INTEGER, next, 10, in, 2, MPI_INTEGER, WILD, reversed, MPI_STATUS_IGNORE, e)
  call isend(11, 1)
  call isend(12, 2)
  call isend(13, 3)
  call MPI_Isend(out, 1, MPI_INTEGER, MPI_PROC_NULL, 0, reversed, requests(4), e)
  call MPI_Wait(requests(4), MPI_STATUS_IGNORE, e)
  call MPI_Probe(WILD, reversed, MPI_STATUS_IGNORE, e)
  call MPI_Iprobe(WILD, reversed, flag, MPI_STATUS_IGNORE, e)
  call MPI_Recv(in, 2, MPI_INTEGER, WILD, reversed, MPI_STATUS_IGNORE, e)
  call MPI_Mprobe(WILD, reversed, message, MPI_STATUS_IGNORE, e)
  call MPI_Mrecv(in, 2, MPI_INTEGER, message, MPI_STATUS_IGNORE, e)
  flag = .false.
  do while (.not. flag)
    call MPI_Improbe(WILD, reversed, flag, message, MPI_STATUS_IGNORE, e)
  end do
  call MPI_Imrecv(in, 2, MPI_INTEGER, message, requests(4), e)
  call MPI_Wait(requests(4), MPI_STATUS_IGNORE, e)
  call MPI_Wait(requests(3), MPI_STATUS_IGNORE, e)
  call MPI_Request_free(requests(1), e)
  call MPI_Wait(requests(2), MPI_STATUS_IGNORE, e)

  call MPI_Recv_init(in, 2, MPI_INTEGER, WILD, reversed, requests(1), e)
  do tag = 14, 15
    call MPI_Start(requests(1), e)
    call MPI_Ssend(out, 2, MPI_INTEGER, next, tag, reversed, e)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)
  end do
  call MPI_Request_free(requests(1), e)
  call MPI_Irecv(in, 2, MPI_INTEGER, previous, 99, reversed, requests(1), e)
  call MPI_Cancel(requests(1), e)
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)
  call MPI_Irecv(in, 2, MPI_INTEGER, MPI_ANY_SOURCE, 99, reversed, requests(1), e)
  call MPI_Cancel(requests(1), e)
  call MPI_Request_free(requests(1), e)
  call MPI_Irecv(in, 2, MPI_INTEGER, previous, 16, reversed, requests(1), e)
  call MPI_Ssend(out, 2, MPI_INTEGER, next, 16, reversed, e)
  call MPI_Allreduce(MPI_IN_PLACE, out, 2, MPI_INTEGER, MPI_SUM, reversed, e)
  call MPI_Cancel(requests(1), e)
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)

  ! Not a grid, on which MPI_Neighbor_alltoallv aborts in the mpi_f08 of MPICH 5.0 and MVAPICH 4.1.
  call MPI_Dist_graph_create_adjacent(reversed, 2, [previous, next], [1, 1], 2, [previous, next], [1, 1], &
                                      MPI_INFO_NULL, .false., circle, e)
  call MPI_Neighbor_alltoallv(out, [1, 2], [0, 0], MPI_INTEGER, in, [2, 1], [0, 2], MPI_INTEGER, circle, e)
  call MPI_Ineighbor_allgather(out, 2, MPI_INTEGER, in, 2, MPI_INTEGER, circle, requests(1), e)
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)

  call MPI_Igather(out, 1, MPI_INTEGER, in, 1, MPI_INTEGER, 0, reversed, requests(1), e)
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)
  call pass(17)
  call MPI_Comm_free(reversed, e)
  call MPI_Wait(requests(2), MPI_STATUS_IGNORE, e)
  call MPI_Finalize(e)

contains
  subroutine isend(label, slot)
    integer, intent(in) :: label, slot
    call MPI_Isend(out, 1, MPI_INTEGER, next, label, reversed, requests(slot), e)
  end subroutine

  subroutine pass(label)
    integer, intent(in) :: label
    requests(1) = MPI_REQUEST_NULL
    call MPI_Irecv(in, 2, MPI_INTEGER, WILD, reversed, requests(2), e)
    call MPI_Send(out, 2, MPI_INTEGER, next, label, reversed, e)
    flag = .false.
    done = 0
  end subroutine

  subroutine two_each_way()
    call MPI_Irecv(in, 2, MPI_INTEGER, MPI_ANY_SOURCE, 1, reversed, requests(1), e)
    call MPI_Irecv(in(3:4), 2, MPI_INTEGER, previous, MPI_ANY_TAG, reversed, requests(2), e)
    call isend(1, 3)
    call isend(2, 4)
  end subroutine
end program

// The calls of kernel.F90, in C or C++. With -DMIXED that file's routine makes its calls too, and
// with -DLIBRARY it has the main program.
#include <mpi.h>
#include <stddef.h>

void exchange_in_fortran(void);

void exchange_in_c(void) {
    int rank;
    int flag;
    int values[8] = {0};
    int received[8];
    MPI_Comm reversed;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_File file;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);

    MPI_Irecv(received, 8, MPI_INT, MPI_ANY_SOURCE, 0, reversed, requests);
    MPI_Send(values, 5, MPI_INT, rank, 0, reversed);
    MPI_Wait(requests, MPI_STATUS_IGNORE);

    MPI_Send_init(values, 3, MPI_INT, rank, 1, reversed, &requests[0]);
    MPI_Recv_init(received, 3, MPI_INT, rank, 1, reversed, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, statuses);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    const int counts[2] = {1, 2};
    const int from_each[2] = {rank + 1, rank + 1};
    const int places[2] = {0, 16};
    const MPI_Datatype types[2] = {MPI_INT, MPI_INT};
    MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allgather(MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, values, 4, MPI_INT, MPI_COMM_WORLD);
    MPI_Alltoallw(values, counts, places, types, received, from_each, places, types, MPI_COMM_WORLD);
    MPI_Iprobe(MPI_ANY_SOURCE, 9, reversed, &flag, MPI_STATUS_IGNORE);

    MPI_File_open(MPI_COMM_WORLD, "from-c", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write(file, values, 6, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Barrier(reversed);
    MPI_Comm_free(&reversed);
}

#ifndef LIBRARY
int main(void) {
    MPI_Init(NULL, NULL);
    exchange_in_c();
#ifdef MIXED
    exchange_in_fortran();
#endif
    return MPI_Finalize();
}
#endif

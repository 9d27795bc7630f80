// A library that is both a PMPI tool and the program's own, and with -DPROGRAM its user. Run on 2 ranks.
#include <setjmp.h>
#include <stdarg.h>

#include "expect.h"

typedef int barrier_function(MPI_Comm);

extern jmp_buf on_error;
extern double last_control;
extern barrier_function *copied;
extern _Thread_local barrier_function *of_thread;

double mpi_allreduce(double value);

#ifdef PROGRAM
static void meet_further_down(void) {
    for (int i = 0; i < 10; i++) {
        CALL(Barrier, 0, MPI_COMM_WORLD);
    }
}

int main(void) {
    struct ring ring = start();
    CHECK(mpi_allreduce(1.5) == 3 && MPI_Pcontrol(5, 2.5) == 0 && last_control == 2.5);
    expect_calls("Allreduce", 1, sizeof(double));
    CHECK(copied(MPI_COMM_WORLD) == 0 && of_thread(MPI_COMM_WORLD) == 0);
    expect_calls("Barrier", 2, 0);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (!setjmp(on_error)) {
        CALL(Send, 0, NULL, 0, MPI_INT, ring.size, 0, MPI_COMM_WORLD);
    }
    meet_further_down();
    usleep(ring.rank ? 500000 : 0);
    return finish();
}
#else
jmp_buf on_error;
double last_control;
barrier_function *copied = MPI_Barrier;
_Thread_local barrier_function *of_thread = MPI_Barrier;

// This is no Fortran binding, whatever its name.
double mpi_allreduce(double value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

int MPI_Pcontrol(const int level, ...) {
    va_list arguments;
    va_start(arguments, level);
    last_control = va_arg(arguments, double);
    va_end(arguments);
    return 0;
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
    if (PMPI_Send(buf, count, datatype, dest, tag, comm) != MPI_SUCCESS) {
        longjmp(on_error, 1);
    }
    return MPI_SUCCESS;
}

int MPI_Finalize(void) { return PMPI_Barrier(MPI_COMM_WORLD) + PMPI_Finalize(); }
#endif

// A library with MPI stubs of its own, as sequential MUMPS has. It must reach those, and no one else may.
static int calls;

int MPI_Init(void) { return ++calls < 0; }
int MPI_Barrier(void) { return ++calls < 0; }
int MPI_Finalize(void) { return ++calls < 0; }

int stub_run(void) {
    calls = 0;
    return MPI_Init() + MPI_Barrier() + MPI_Finalize() + (calls != 3);
}

// Every MPI-IO call that touches the file. Run on 2 ranks.
#include "expect.h"

static int data[20];
static MPI_File file;
static MPI_Status status;
static MPI_Request request;

#define WAIT() CALL(Wait, 0, &request, &status)

// `size` is what each int counts as sent: 4 for a write, and 0 for a read.
#define EVERY_FORM(verb, size)                                                                                         \
    COUNTED(File_##verb, 1L * (size), file, data, 1, MPI_INT, &status);                                                \
    COUNTED(File_##verb##_all, 2L * (size), file, data, 2, MPI_INT, &status);                                          \
    COUNTED(File_##verb##_shared, 3L * (size), file, data, 3, MPI_INT, &status);                                       \
    COUNTED(File_##verb##_ordered, 4L * (size), file, data, 4, MPI_INT, &status);                                      \
    COUNTED(File_##verb##_at, 5L * (size), file, 100, data, 5, MPI_INT, &status);                                      \
    COUNTED(File_##verb##_at_all, 6L * (size), file, 100, data, 6, MPI_INT, &status);                                  \
    COUNTED(File_i##verb, 7L * (size), file, data, 7, MPI_INT, &request), WAIT();                                      \
    COUNTED(File_i##verb##_all, 8L * (size), file, data, 8, MPI_INT, &request), WAIT();                                \
    COUNTED(File_i##verb##_shared, 9L * (size), file, data, 9, MPI_INT, &request), WAIT();                             \
    COUNTED(File_i##verb##_at, 10L * (size), file, 100, data, 10, MPI_INT, &request), WAIT();                          \
    COUNTED(File_i##verb##_at_all, 11L * (size), file, 100, data, 11, MPI_INT, &request), WAIT();                      \
    COUNTED(File_##verb##_all_begin, 12L * (size), file, data, 12, MPI_INT);                                           \
    CALL(File_##verb##_all_end, 0, file, data, &status);                                                               \
    COUNTED(File_##verb##_ordered_begin, 13L * (size), file, data, 13, MPI_INT);                                       \
    CALL(File_##verb##_ordered_end, 0, file, data, &status);                                                           \
    COUNTED(File_##verb##_at_all_begin, 14L * (size), file, 100, data, 14, MPI_INT);                                   \
    CALL(File_##verb##_at_all_end, 0, file, data, &status)

int main(void) {
    int rank = start().rank;
    MPI_Offset offset;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    CALL(File_open, 0, MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file);
    CALL(File_set_info, 0, file, info);
    CALL(File_set_atomicity, 0, file, 0);
    CALL(File_preallocate, 0, file, 1024);
    CALL(File_set_size, 0, file, 4096);
    CALL(File_set_view, 0, file, 0, MPI_INT, MPI_INT, "native", info);
    EVERY_FORM(write, 4);
    CALL(File_sync, 0, file);
    CALL(File_get_size, 0, file, &offset);
    CHECK(offset == 4096);
    CALL(File_get_position_shared, 0, file, &offset);
    CALL(File_seek, 0, file, 0, MPI_SEEK_SET);
    CALL(File_seek_shared, 0, file, 0, MPI_SEEK_SET);
    EVERY_FORM(read, 0);
    CALL(File_close, 0, &file);
    CALL(Barrier, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        CALL(File_delete, 0, "data", info);
    }
    MPI_Info_free(&info);
    return finish();
}

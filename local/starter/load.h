// Loads the MPI library of the launcher that started this process.
#pragma once

// Takes the first of the files that loads and suits the launcher. Returns NULL, having said why, if none does.
void *load_mpi(int count, char **files);

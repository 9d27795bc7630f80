// Spends its time in an OpenMP region.
#include <time.h>

static volatile double sink;

__attribute__((noinline)) void step(void) {
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 1000000; i++) sink = sink * 0.5 + i; // the hot line
    sink = 0;
}

int main(void) {
    while (clock() < CLOCKS_PER_SEC / 4) step();
    return 0;
}

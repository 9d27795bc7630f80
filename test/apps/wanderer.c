// Loads ./libsolver.so, and then leaves the folder before it first calls into that.
#include <dlfcn.h>

#include "expect.h"

int main(void) {
    start();
    int (*solve)(void) = (int (*)(void))dlsym(dlopen("./libsolver.so", RTLD_NOW), "solver_solve");
    CHECK(solve && chdir("/") == 0);
    solve();
    expect_calls("Barrier", 1, 0);
    return finish();
}

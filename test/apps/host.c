// Loads a library with local scope and calls functions on its handle, as Python and Julia do.
// usage: host LIBRARY FUNCTION...
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    for (int i = 2; i < argc; i++) {
        int (*function)(void *, void *) = library ? dlsym(library, argv[i]) : NULL;
        if (!function || function(NULL, NULL) != 0) {
            fprintf(stderr, "%s failed\n", argv[i]);
            return 1;
        }
    }
    return 0;
}

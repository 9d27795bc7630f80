#include "lookups.h"

#include "loader/patch.h"
#include "redirect.h"

// dlsym goes by its caller for RTLD_NEXT, so its wrapper must leave by a jump, however the probe is built.
#if !defined(__clang__)
#pragma GCC optimize("O2")
#endif

static void *(*real_dlsym)(void *handle, const char *name);

static void *watched_dlsym(void *handle, const char *name) {
    redirect_new_files();
    return real_dlsym(handle, name);
}

static word watcher_in_place_of(const char *name, word bound) {
    return bound == (word)real_dlsym && same(name, "dlsym") ? (word)watched_dlsym : 0;
}

static bool rebind_to_watcher(const struct loaded_file *file, UNUSED void *state) {
    patch_references(file, watcher_in_place_of);
    return false;
}

void lookups_watch(void) {
    struct loaded_file file;
    file_holding((word)libc.vsnprintf, &file);
    real_dlsym = (void *)patch_definition(&file, "dlsym", (word)watched_dlsym);
    if (real_dlsym) {
        files_visit(rebind_to_watcher, NULL);
    }
}

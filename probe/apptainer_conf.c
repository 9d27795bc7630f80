#include "apptainer_conf.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "files.h"
#include "text.h"

static bool turns_off(const char *text, const char *key) {
    for (char line[128]; next_item(&text, "\r\n", line, sizeof line);) {
        const char *at = line + strspn(line, " \t");
        if (starts_with(at, key)) {
            at += strlen(key);
            if (starts_with(at + strspn(at, " \t="), "no")) {
                return true;
            }
        }
    }
    return false;
}

// The nearest etc folder above the executable is that of its prefix, or else /etc.
static bool find_beside(const char *executable, char path[PATH_MAX]) {
    const char *name = file_name_of(executable);
    for (int length = (int)(name - executable); length > 0; length--) {
        text_format(path, PATH_MAX, "%.*setc/%s/%s.conf", length, executable, name, name);
        if (executable[length - 1] == '/' && file_allows(path, F_OK)) {
            return true;
        }
    }
    return false;
}

bool apptainer_conf_allows_binds(const char *executable, const char *chosen) {
    char found[PATH_MAX];
    size_t length = 0;
    char *text = chosen || find_beside(executable, found) ? file_read_whole(chosen ? chosen : found, &length) : NULL;
    // A mount point that the image lacks is made in one of those two layers.
    bool allows = length > 0 && !turns_off(text, "user bind control") &&
                  !(turns_off(text, "enable overlay") && turns_off(text, "enable underlay"));
    free(text);
    return allows;
}

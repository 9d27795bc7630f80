#include "container.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "leave.h"
#include "segment.h"
#include "symbols.h"
#include "text.h"
#include "trace_generated.h"

// Where things appear in the container. etc/container.preload names the first.
#define INNER_PROBE "/.commprof/libcommprof.so"
#define INNER_DIRECTORY "/.commprof/ranks"

// The prefix that gets a variable past --cleanenv. Apptainer also answers to the name singularity.
static const char *variable_prefix(void) {
    char path[PATH_MAX] = {0};
    bool known = readlink("/proc/self/exe", path, sizeof path - 1) > 0;
    return known && same(basename(path), "singularity") ? "SINGULARITYENV_" : "APPTAINERENV_";
}

static int command_index(int count, char **arguments) {
    int at = 1;
    while (at < count && arguments[at][0] == '-') {
        at += same(arguments[at], "-c") || same(arguments[at], "--config") ? 2 : 1;
    }
    return at;
}

// A writable container would fail for want of mount points, and a running instance takes no binds. The options end
// at the latest with a word that follows no option. To mistake one of the program's for Apptainer's only costs the
// profile.
static bool takes_binds(char **command) {
    bool refuses = getenv("APPTAINER_WRITABLE") || getenv("SINGULARITY_WRITABLE");
    for (char **at = command + 1; *at && !refuses; at++) {
        const char *option = *at;
        refuses = same(option, "--writable") || strstr(option, "--writable=") == option ||
                  strstr(option, "instance://") == option ||
                  (option[0] == '-' && option[1 + strspn(option + 1, "Ccefinpu")] == 'w');
        if (option[0] != '-' && at[-1][0] != '-') {
            break;
        }
    }
    return !refuses;
}

// The probe goes in by /etc/ld.so.preload. That leaves the image's and the user's LD_PRELOAD
// alone, and musl, which could not load the probe, does not read it.
static char *bind_option(const char *directory) {
    struct loaded_file self;
    char probe[PATH_MAX];
    char list[PATH_MAX + 32];
    if (!file_holding((word)container_prepare, &self) || !realpath(self.path, probe)) {
        return NULL;
    }
    snprintf(list, sizeof list, "%.*scontainer.preload", (int)(basename(probe) - probe), probe);
    char *option = NULL;
    bool can_bind =
        !strpbrk(probe, ",:") && !strpbrk(directory, ",:") && access(list, R_OK) == 0 && access(directory, W_OK) == 0;
    return can_bind && asprintf(&option, "--bind=%s:" INNER_PROBE ":ro,%s:/etc/ld.so.preload:ro,%s:" INNER_DIRECTORY,
                                probe, list, directory) > 0
               ? option
               : NULL;
}

static void pass_variables(void) {
    const char *prefix = variable_prefix();
    const char *names = DIRECTORY_VARIABLE " " EXCLUDE_VARIABLE " " EVENTS_VARIABLE " " MPIT_VARIABLE " " ALLOW_VARIABLE
                                           " " PAPI_LIBRARY_VARIABLE " " TRACE_VARIABLE;
    for (char name[64]; next_item(&names, " ", name, sizeof name);) {
        const char *value = same(name, DIRECTORY_VARIABLE) ? INNER_DIRECTORY : getenv(name);
        char prefixed[128];
        snprintf(prefixed, sizeof prefixed, "%s%s", prefix, name);
        if (value) {
            setenv(prefixed, value, 1);
        }
    }
}

void container_prepare(int count, char **arguments) {
    if (!same(program_invocation_short_name, "apptainer") && !same(program_invocation_short_name, "singularity")) {
        return;
    }
    const char *directory = getenv(DIRECTORY_VARIABLE);
    const char *wanted = getenv(BIND_VARIABLE);
    int at = command_index(count, arguments);
    const char *command = at < count ? arguments[at] : "";
    bool runs = same(command, "exec") || same(command, "run") || same(command, "shell");
    char *option =
        runs && directory && wanted && wanted[0] && takes_binds(arguments + at) ? bind_option(directory) : NULL;
    char **longer = option ? calloc((size_t)count + 2, sizeof *longer) : NULL;
    if (!longer && (runs || same(command, "instance"))) {
        segment_mark(SUFFIX_CONTAINER);
    }
    if (leave_environment() && longer) {
        memcpy(longer, arguments, ((size_t)at + 1) * sizeof *longer);
        longer[at + 1] = option;
        memcpy(longer + at + 2, arguments + at + 1, (size_t)(count - at - 1) * sizeof *longer);
        pass_variables();
        leave_by_restarting(longer);
    }
    free(longer);
    free(option);
}

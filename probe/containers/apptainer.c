#include "apptainer.h"

#include <unistd.h>

#include "leave.h"
#include "loader/symbols.h"
#include "output/segment.h"
#include "output/trace_generated.h"

// Where things appear in the container, beside INNER_DIRECTORY. The script names them too.
#define INNER_LIBRARIES "/.commprof/lib"
#define INNER_SCRIPT "/.singularity.d/env/zz-commprof.sh"
#define SCRIPT "apptainer-env.sh"

struct request {
    char executable[PATH_MAX];
    const char *conf; // NULL for the site's
    char **options;   // what follows the command; NULL if that runs no program in a container
    bool starts_instance, joins_instance, is_writable, is_oci, wants_help;
};

static const char *runtime_variable(const char *name) {
    char prefixed[64];
    text_format(prefixed, sizeof prefixed, "APPTAINER_%s", name);
    const char *value = environment_value(prefixed);
    text_format(prefixed, sizeof prefixed, "SINGULARITY_%s", name);
    value = value && value[0] ? value : environment_value(prefixed);
    return value && value[0] ? value : NULL;
}

static void read_command(char **at, struct request *request) {
    for (; *at && **at == '-'; at++) {
        if ((same(*at, "-c") || same(*at, "--config")) && at[1]) {
            request->conf = *++at;
        } else if (starts_with(*at, "--config=")) {
            request->conf = *at + strlen("--config=");
        }
    }
    request->starts_instance = same(*at, "instance") && (same(at[1], "start") || same(at[1], "run"));
    if (request->starts_instance) {
        request->options = at + 2;
    } else if (same(*at, "exec") || same(*at, "run") || same(*at, "shell") || same(*at, "test")) {
        request->options = at + 1;
    }
}

static bool is_group_of_switches(const char *option) {
    return option[0] == '-' && option[1] && !option[1 + strspn(option + 1, "Ccefinpuw")];
}

static bool takes_no_value(const char *option) {
    return is_group_of_switches(option) || strchr(option, '=') ||
           list_has("--nv --rocm --cleanenv --contain --containall --compat --no-home --writable-tmpfs --userns",
                    option);
}

// The options end with the image, which follows no option that may take a value. To mistake one of the program's for
// Apptainer's only costs the profile.
static void read_options(struct request *request) {
    const char *writable = runtime_variable("WRITABLE");
    request->is_writable = writable && !list_has("0 false False FALSE", writable);
    for (char **at = request->options; *at; at++) {
        const char *option = *at;
        request->is_writable |=
            list_has("--writable --writable=true", option) || (is_group_of_switches(option) && strchr(option, 'w'));
        request->joins_instance |= starts_with(option, "instance://");
        request->wants_help |= list_has("--help -h", option);
        request->is_oci |= same(option, "--oci");
        if (option[0] != '-' && (at[-1][0] != '-' || takes_no_value(at[-1]))) {
            break;
        }
    }
}

// LD_PRELOAD names a link to the probe. The result ends in a slash, or is empty.
static void find_libraries(char folder[PATH_MAX]) {
    struct loaded_file self;
    int fd = file_holding((word)apptainer_prepare, &self) ? file_open(self.path, O_PATH) : -1;
    char link[32];
    text_format(link, sizeof link, "/proc/self/fd/%d", fd);
    file_read_link(link, folder, PATH_MAX);
    folder[file_name_of(folder) - folder] = '\0';
    file_close(fd);
}

static bool can_be_bound(const char *path, int access) {
    return path[0] == '/' && !path[strcspn(path, ",:\\\"")] && file_allows(path, access);
}

static char *bind_option(const char *directory) {
    char libraries[PATH_MAX];
    char script[PATH_MAX];
    find_libraries(libraries);
    text_format(script, sizeof script, "%s" SCRIPT, libraries);
    size_t size = 4 * (size_t)PATH_MAX;
    char *option = can_be_bound(script, R_OK) && can_be_bound(directory, W_OK) ? malloc(size) : NULL;
    if (option) {
        text_format(option, size, "--bind=%s:" INNER_LIBRARIES ":ro,%s:" INNER_SCRIPT ":ro,%s:" INNER_DIRECTORY,
                    libraries, script, directory);
    }
    return option;
}

static void insert(char **at, char *word_to_add) {
    for (char *moved = word_to_add; moved; at++) {
        char *next = *at;
        *at = moved;
        moved = next;
    }
}

// The process's own, and the probe's settings with the prefix that gets them past --cleanenv.
static char **environment_for_runtime(const char *prefix, const char *awaited) {
    static const char *const names[] = {
        DIRECTORY_VARIABLE, AWAITED_VARIABLE,      EXCLUDE_VARIABLE, EVENTS_VARIABLE,   MPIT_VARIABLE,
        ALLOW_VARIABLE,     PAPI_LIBRARY_VARIABLE, TRACE_VARIABLE,   OFF_FILE_VARIABLE, BIND_VARIABLE,
    };
    size_t count = 0;
    while ((*libc.environment)[count]) {
        count++;
    }
    char **longer = calloc(count + LENGTH(names) + 1, sizeof *longer);
    if (!longer) {
        return *libc.environment;
    }
    memcpy(longer, *libc.environment, count * sizeof *longer);
    for (size_t i = 0; i < LENGTH(names); i++) {
        const char *value = same(names[i], DIRECTORY_VARIABLE) ? INNER_DIRECTORY
                            : same(names[i], AWAITED_VARIABLE) ? awaited
                                                               : environment_value(names[i]);
        size_t size = value ? strlen(prefix) + strlen(names[i]) + strlen(value) + sizeof "=" : 0;
        if (value && (longer[count] = malloc(size))) {
            text_format(longer[count++], size, "%s%s=%s", prefix, names[i], value);
        }
    }
    return longer;
}

// Much that keeps the probe out cannot be seen from here, so a marker stands until the probe arrives. Different
// commands get different ones, or one's arrival would hide another's failure.
static void await_arrival(char **arguments, char *marker, size_t size) {
    unsigned long hash = 0;
    for (; *arguments; arguments++) {
        for (const char *at = *arguments; *at; at++) {
            hash = hash * 1000003 + (unsigned char)*at;
        }
    }
    text_format(marker, size, CONTAINER_AWAITED "%lu", hash);
    segment_mark_as(marker, SUFFIX_CONTAINER);
}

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

// Under the site's apptainer.conf, or the one that the user chose, a bind may bring a warning or fail the container.
// Without a file to read, the answer is no.
static bool conf_allows_binds(const char *executable, const char *chosen) {
    char found[PATH_MAX];
    size_t length = 0;
    char *text = chosen || find_beside(executable, found) ? file_read_whole(chosen ? chosen : found, &length) : NULL;
    // A mount point that the image lacks is made in one of those two layers.
    bool allows = length > 0 && !turns_off(text, "user bind control") &&
                  !(turns_off(text, "enable overlay") && turns_off(text, "enable underlay"));
    free(text);
    return allows;
}

// Returns why not, or NULL. An instance has the binds that it was started with.
static const char *add_binds(const struct request *request) {
    const char *wanted = environment_value(BIND_VARIABLE);
    if (!wanted || !wanted[0]) {
        return CONTAINER_NOT_WANTED;
    }
    if (request->is_oci) {
        return "singularity"; // which is then like any other runtime
    }
    if (request->joins_instance) {
        return NULL;
    }
    if (request->is_writable) {
        return CONTAINER_WRITABLE;
    }
    char *option = conf_allows_binds(request->executable, request->conf) ? bind_option(segment_directory) : NULL;
    insert(request->options, option);         // first, so that no bind of the user's can take a mount point away
    return option ? NULL : CONTAINER_REFUSED; // NOLINT(clang-analyzer-unix.Malloc): the arguments have it
}

void apptainer_prepare(char **arguments) {
    struct request request = {.conf = runtime_variable("CONFIG_FILE")};
    read_command(arguments + 1, &request);
    if (request.options) {
        read_options(&request);
    }
    if (!request.options || request.wants_help || !segment_directory[0]) {
        leave_environment();
        return;
    }
    file_read_link("/proc/self/exe", request.executable, sizeof request.executable);
    const char *obstacle = add_binds(&request);
    char marker[32] = "";
    if (obstacle) {
        segment_mark_as(obstacle, SUFFIX_CONTAINER);
    } else if (!request.starts_instance) { // which need not run any program
        await_arrival(arguments, marker, sizeof marker);
    }
    if (leave_environment() && !obstacle) {
        // Apptainer also answers to the name singularity.
        const char *prefix =
            same(file_name_of(request.executable), "singularity") ? "SINGULARITYENV_" : "APPTAINERENV_";
        leave_by_restarting(arguments, environment_for_runtime(prefix, marker[0] ? marker : NULL));
    }
}

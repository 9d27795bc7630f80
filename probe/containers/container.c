#include "container.h"

#include "apptainer.h"
#include "leave.h"
#include "output/segment.h"
#include "output/world_key.h"

// These can make no mount point, or would leave one behind in the user's image.
static void leave_other_runtime(const char *runtime, char **arguments) {
    bool starts_container = list_has("ch-run chroot shifter", runtime);
    for (char **at = arguments + 1; *at; at++) {
        if (strstr(*at, "lib/commprof")) {
            return; // the user mounts the probe
        }
        starts_container |= list_has("batch exec run shared-run start", *at);
    }
    if (starts_container && !list_has("--help --version -h -V", arguments[1] ? arguments[1] : "-h")) {
        segment_mark_as(runtime, SUFFIX_CONTAINER);
    }
    leave_environment();
}

void container_prepare(void) {
    // Some runtimes are scripts. A script by Apptainer's name only leads to the real one.
    const char *file = (const char *)libc.getauxval(AT_EXECFN);
    const char *other = file ? file_name_of(file) : "";
    bool is_apptainer = list_has("apptainer singularity", program_name());
    if (is_apptainer || list_has("bwrap nsenter unshare", program_name())) {
        world_key_hand_down();
    }
    if (!is_apptainer && !list_has(OTHER_RUNTIMES, other)) {
        return;
    }
    const char *mounted = environment_value(MOUNTED_VARIABLE);
    char **arguments = mounted && mounted[0] && !is_apptainer ? NULL : program_arguments();
    if (arguments && is_apptainer) {
        apptainer_prepare(arguments);
    } else if (arguments) {
        leave_other_runtime(other, arguments);
    }
    free(arguments);
}

void container_note_arrival(void) {
    const char *marker = environment_value(AWAITED_VARIABLE);
    if (marker && segment_directory[0]) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s/%s" SUFFIX_CONTAINER, segment_directory, marker);
        file_remove(path);
    }
}

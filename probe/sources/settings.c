#include "settings.h"

#include "mpit.h"
#include "output/segment.h"

void settings_note_environment(void) {
    struct allow_list list = allow_list_read();
    for (char **entry = *libc.environment; entry && *entry; entry++) {
        char name[128];
        const char *rest = *entry;
        if (next_item(&rest, "=", name, sizeof name) && *rest && allow_list_find(list, "environment", name) &&
            !allow_list_find(list, "hidden", name)) {
            segment_note("environment", name, rest + 1);
        }
    }
    allow_list_free(list);
}

static bool forces_nothing(const char *value) {
    return same(value, "") || same(value, "0") || same(value, "ignore") || same(value, "false") || same(value, "auto");
}

void settings_note_controls(struct allow_list list) {
    int count = 0;
    mpit.cvar_get_num(&count);
    for (int index = 0; index < count; index++) {
        struct variable variable;
        char value[256] = "";
        const struct allowed *entry =
            mpit_describe_control(index, &variable) ? allow_list_admit(list, CONTROL_KINDS, variable.name) : NULL;
        if (entry && mpit_read_control(&variable, value, sizeof value) && value[0] &&
            !(same(entry->kind, "forced") && forces_nothing(value))) {
            segment_note(entry->kind, variable.name, value);
        }
    }
}

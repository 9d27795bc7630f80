#include "allow_list.h"

#include "mpi/abi.h"
#include "mpit.h"
#include "output/layout_generated.h"

extern HIDDEN const char allow_list[];

static unsigned count_entries(const char *text) {
    unsigned count = 1;
    for (; *text; text++) {
        count += *text == ';';
    }
    return count;
}

static void append(struct allow_list *list, const char *text) {
    for (char line[sizeof(struct allowed)]; next_item(&text, ";", line, sizeof line);) {
        struct allowed *entry = &list->entries[list->count];
        const char *words = line;
        if (next_item(&words, " ", entry->kind, sizeof entry->kind) &&
            next_item(&words, " ", entry->pattern, sizeof entry->pattern)) {
            next_item(&words, "", entry->conditions, sizeof entry->conditions);
            list->count++;
        }
    }
}

struct allow_list allow_list_read(void) {
    const char *added = environment_value(ALLOW_VARIABLE);
    added = added ? added : "";
    struct allow_list list = {calloc(count_entries(allow_list) + count_entries(added), sizeof *list.entries), 0};
    if (list.entries) {
        append(&list, allow_list);
        append(&list, added);
    }
    return list;
}

void allow_list_free(struct allow_list list) { free(list.entries); }

const struct allowed *allow_list_find(struct allow_list list, const char *kinds, const char *name) {
    for (unsigned i = 0; i < list.count; i++) {
        const struct allowed *entry = &list.entries[i];
        // Most patterns fail at the first letter, and a library has a thousand names.
        bool may_match = entry->pattern[0] == name[0] || strchr("*?[", entry->pattern[0]);
        if (may_match && text_matches(entry->pattern, name) && list_has(kinds, entry->kind)) {
            return entry;
        }
    }
    return NULL;
}

static bool holds(const char *condition) {
    if (condition[0] == '@') {
        return text_matches(condition + 1, abi_device);
    }
    int index = 0;
    struct variable variable;
    return mpit.cvar_get_index(condition, &index) == 0 && mpit_describe_control(index, &variable);
}

const struct allowed *allow_list_admit(struct allow_list list, const char *kinds, const char *name) {
    const struct allowed *entry = allow_list_find(list, kinds, name);
    entry = entry && allow_list_find(list, "ignored", name) ? NULL : entry;
    const char *conditions = entry ? entry->conditions : "";
    for (char condition[sizeof entry->conditions]; next_item(&conditions, " ", condition, sizeof condition);) {
        if (!holds(condition)) {
            return NULL;
        }
    }
    return entry;
}

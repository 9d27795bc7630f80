// What the site has set, as far as it can be known without Go.
#pragma once

#include <limits.h>
#include <stdbool.h>

struct site {
    const char *config_path; // empty for the default
    char off_file[PATH_MAX];
};

// Takes the plugin's arguments in plugstack.conf.
struct site site_from(int count, char *arguments[]);

bool site_is_off(const struct site *site);

// A wrong yes only costs the loading of Go, which reads the file properly.
bool site_may_have_policy(const struct site *site);

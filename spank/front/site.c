#include "site.h"

#include <regex.h>
#include <slurm/spank.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "options_generated.h"

static const char *value_of(const char *argument, const char *key) {
    return strncmp(argument, key, strlen(key)) == 0 ? argument + strlen(key) : NULL;
}

static const char *config_file(const struct site *site) {
    return site->config_path[0] ? site->config_path : DEFAULT_CONFIG;
}

struct site site_from(int count, char *arguments[]) {
    struct site site = {.config_path = ""};
    for (int i = 0; i < count; i++) {
        const char *config = value_of(arguments[i], "config=");
        const char *off = value_of(arguments[i], "off=");
        if (config) {
            site.config_path = config;
        } else if (off && off[0] == '/') {
            snprintf(site.off_file, sizeof site.off_file, "%s", off);
        } else {
            slurm_error("commprof: plugstack.conf: bad argument \"%s\"; there are config=/PATH and off=/PATH",
                        arguments[i]);
        }
    }
    if (!site.off_file[0]) {
        const char *config = config_file(&site);
        snprintf(site.off_file, sizeof site.off_file, "%.*soff", (int)(basename(config) - config), config);
    }
    return site;
}

bool site_is_off(const struct site *site) { return access(site->off_file, F_OK) == 0; }

static bool any_line_matches(FILE *file, const regex_t *pattern) {
    bool found = false;
    char *line = NULL;
    for (size_t size = 0; !found && getline(&line, &size, file) >= 0;) {
        found = line[strspn(line, " \t")] != '#' && regexec(pattern, line, 0, NULL, 0) == 0;
    }
    free(line);
    return found;
}

bool site_may_have_policy(const struct site *site) {
    struct stat status; // every job comes here, and opening a pipe would hang it
    FILE *file =
        stat(config_file(site), &status) == 0 && S_ISREG(status.st_mode) ? fopen(config_file(site), "re") : NULL;
    if (!file) {
        return false;
    }
    bool found = false;
    regex_t pattern;
    if (regcomp(&pattern, POLICY_PATTERN, REG_EXTENDED | REG_NOSUB) == 0) {
        found = any_line_matches(file, &pattern);
        regfree(&pattern);
    }
    fclose(file);
    return found;
}

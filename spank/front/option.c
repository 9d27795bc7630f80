#include "option.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "options_generated.h"

// Slurm leaves this copy of the option in the job's environment. On 22.05 and 23.02,
// `sbatch --export=NONE` drops the other copy, from which the batch step's callback is fed.
#define OPTION_VARIABLE "SLURM_SPANK__SLURM_SPANK_OPTION_commprof_profile_comm"

static char given[OPTIONS_MAX_LENGTH + 1];
static bool was_given;
static bool was_written; // on the command line or in the script

// Slurm prints an absent value into the environment as "(null)", and hands that back.
static const char *without_null(const char *value) { return !value || strcmp(value, "(null)") == 0 ? "" : value; }

// Returns whether any item passes the test, and leaves that one in `item`.
static bool find_item(const char *list, char item[sizeof given], bool (*test)(const char *item)) {
    for (const char *at = list + strspn(list, ","); *at; at += strspn(at, ",")) {
        size_t length = strcspn(at, ",");
        snprintf(item, sizeof given, "%.*s", (int)length, at);
        if (test(item)) {
            return true;
        }
        at += length;
    }
    return false;
}

static bool is_unknown(const char *item) {
    regex_t pattern;
    if (regcomp(&pattern, OPTIONS_ITEM_PATTERN, REG_EXTENDED | REG_NOSUB) != 0) {
        return false; // out of memory is no reason to refuse a job
    }
    bool unknown = regexec(&pattern, item, 0, NULL, 0) == REG_NOMATCH;
    regfree(&pattern);
    return unknown;
}

static bool is_off(const char *item) { return strcmp(item, "off") == 0; }

bool option_is_off(const char *value) {
    char item[sizeof given];
    return find_item(value, item, is_off);
}

static bool is_silent(const char *item) { return is_off(item) || strcmp(item, "nomail") == 0; }

bool option_wants_mail(const char *value) {
    char item[sizeof given];
    return !find_item(value, item, is_silent);
}

bool option_is_inherited(void) { return was_given && !was_written && getenv("SLURM_JOB_ID"); }

static int take_option(int id, const char *argument, int remote) {
    (void)id;
    char item[sizeof given];
    // For the variable, Slurm passes the very string that getenv gives.
    if (!argument || argument != getenv(OPTION_VARIABLE)) {
        was_written = true;
        if (spank_context() == S_CTX_ALLOCATOR && getenv("SLURM_JOB_ID")) {
            unsetenv(OPTION_VARIABLE); // or the parent job's value would override the child's #SBATCH line
        }
    }
    argument = without_null(argument);
    if (!remote && strlen(argument) > OPTIONS_MAX_LENGTH) {
        slurm_error("--profile-comm: the options are longer than %d characters", OPTIONS_MAX_LENGTH);
        return -1;
    }
    if (!remote && find_item(argument, item, is_unknown)) {
        slurm_error("--profile-comm: unknown option \"%s\"; the options are %s", item, OPTIONS_VALID);
        return -1;
    }
    snprintf(given, sizeof given, "%s", argument);
    was_given = true;
    return 0;
}

int option_register(spank_t spank) {
    static struct spank_option option = {
        .name = "profile-comm",
        .arginfo = "[OPTIONS]",
        .usage = "profile the job's MPI communication and mail you a report. OPTIONS is a comma list of " OPTIONS_VALID,
        .has_arg = 2,
        .cb = take_option,
    };
    return (int)spank_option_register(spank, &option);
}

bool option_differs_from_first(const char *value) {
    static char first[sizeof given + 1];
    char now[sizeof first];
    snprintf(now, sizeof now, "%c%s", value ? '+' : '-', value ? value : "");
    if (!first[0]) {
        memcpy(first, now, sizeof first);
    }
    return strcmp(first, now) != 0;
}

// In a step that srun launched, the variable may be the batch job's, so the callback comes first.
const char *option_value(spank_t spank) {
    if (!was_given && spank_remote(spank) == 1) {
        was_given = spank_getenv(spank, OPTION_VARIABLE, given, sizeof given) == ESPANK_SUCCESS;
    }
    return was_given ? without_null(given) : NULL;
}

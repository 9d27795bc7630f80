// Accounting keeps a job's command line, but not its #SBATCH lines, its mail address or a plugin's options. SPANK can
// set nothing that it keeps. So a shell comment is added to that command line, where it changes nothing of the job.
#include "note.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <slurm/slurm_version.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MARK " # commprof:"

// `opt`, slurm_option_get and slurm_xstrfmtcat are private to Slurm, and were checked in the source of each release
// from 22.05 to this one. A later release gets no note, as a change to them could crash sbatch.
#define LAST_CHECKED SLURM_VERSION_NUM(26, 5, 255)

// Slurm refuses a line of over 1 MiB, and the note must never be the cause.
enum { LONGEST_LINE = 1000000, LONGEST_ADDRESS = 1024 };

// Returns the arguments as Slurm joins them, for the caller to free.
static char *command_line(void) {
    FILE *file = fopen("/proc/self/cmdline", "re");
    char *line = file ? malloc(LONGEST_LINE) : NULL;
    size_t size = line ? fread(line, 1, LONGEST_LINE, file) : 0;
    if (file) {
        fclose(file);
    }
    if (size == 0 || size == LONGEST_LINE || line[size - 1] != '\0') {
        free(line);
        return NULL;
    }
    for (size_t i = 0; i < size - 1; i++) {
        if (!line[i]) {
            line[i] = ' ';
        }
    }
    return line;
}

// The layout of a command's options is private, and changes with each release. So the field is found by its value: the
// only word that points to the line. The kernel does the reading, as most words are no pointers.
static char **field_holding(char **options, const char *line) {
    Dl_info object;
    const ElfW(Sym) *symbol = NULL;
    size_t size = strlen(line) + 1;
    char *seen = malloc(size);
    int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    char **field = NULL;
    int matches = 0;
    if (seen && memory >= 0 && dladdr1(options, &object, (void **)&symbol, RTLD_DL_SYMENT) && symbol) {
        for (size_t i = 0; i < symbol->st_size / sizeof *options; i++) {
            if (pread(memory, seen, size, (off_t)(uintptr_t)options[i]) == (ssize_t)size &&
                memcmp(seen, line, size) == 0) {
                field = &options[i];
                matches++;
            }
        }
    }
    if (memory >= 0) {
        close(memory);
    }
    free(seen);
    return matches == 1 ? field : NULL;
}

static void append_note(const char *line, bool awaits_mail) {
    char **options = dlsym(RTLD_DEFAULT, "opt");
    char *(*get_option)(void *, const char *) = dlsym(RTLD_DEFAULT, "slurm_option_get");
    void (*append)(char **, const char *, ...) = dlsym(RTLD_DEFAULT, "slurm_xstrfmtcat");
    char **field = options && get_option && append ? field_holding(options, line) : NULL;
    if (!field) {
        return;
    }
    char address[LONGEST_ADDRESS + 1];
    const char *given = get_option(options, "mail-user");
    snprintf(address, sizeof address, "%s", given ? given : "");
    for (char *at = address; *at; at++) {
        if (*at == '#' || *at < ' ' || *at > '~') { // no address has these, and they could end the note
            *at = '!';
        }
    }
    // Slurm frees the new line, so its own allocator makes it. The old one stays, as other options may share it.
    char *noted = NULL;
    append(&noted, "%s" MARK "%s%s%s", line, awaits_mail ? "mail" : "quiet", address[0] ? " " : "", address);
    *field = noted;
}

void note_submission(bool has_option, bool awaits_mail) {
    char *line = SLURM_VERSION_NUMBER <= LAST_CHECKED ? command_line() : NULL;
    if (line && (has_option || strstr(line, MARK))) {
        append_note(line, awaits_mail);
    }
    free(line);
}

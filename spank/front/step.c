#include "step.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "environment.h"
#include "options_generated.h"

// The program takes milliseconds, or 4 seconds if it must give up on the directory service.
enum { PATIENCE_SECONDS = 10 };

static int locks[2] = {-1, -1};

static void put_text(FILE *request, const char *key, const char *value) {
    if (value) {
        fprintf(request, "%s=%s%c", key, value, '\0');
    }
}

static void put_number(FILE *request, const char *key, uint32_t value) {
    fprintf(request, "%s=%u%c", key, value, '\0');
}

static bool put_item(FILE *request, const char *key, spank_t spank, spank_item_t item) {
    uint32_t value = 0;
    bool known = spank_get_item(spank, item, &value) == ESPANK_SUCCESS;
    put_number(request, key, value);
    return known;
}

// Writes what spank/main.go reads.
static bool describe(FILE *request, spank_t spank, const struct commprof_step *step, const char *directory) {
    gid_t *groups = NULL;
    char **arguments = NULL;
    char **variables = NULL;
    int group_count = 0;
    int argument_count = 0;
    if (!put_item(request, "job", spank, S_JOB_ID) || !put_item(request, "step", spank, S_JOB_STEPID) ||
        !put_item(request, "uid", spank, S_JOB_UID) || !put_item(request, "gid", spank, S_JOB_GID) ||
        spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &groups, &group_count) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_ARGV, &argument_count, &arguments) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_ENV, &variables) != ESPANK_SUCCESS) {
        return false;
    }
    put_text(request, "config", step->config_path);
    put_text(request, "libraries", directory);
    put_text(request, "off", step->off_file);
    put_text(request, "node", getenv("SLURMD_NODENAME")); // slurmstepd's own, not the user's
    put_text(request, "options", step->options);
    put_number(request, "whole_job", step->whole_job);
    put_number(request, "policy_job", step->policy_job);
    for (int i = 0; i < group_count; i++) {
        put_number(request, "group", groups[i]);
    }
    for (int i = 0; i < argument_count; i++) {
        put_text(request, "argument", arguments[i]);
    }
    for (; variables && *variables; variables++) {
        put_text(request, "variable", *variables);
    }
    return !ferror(request) && fseek(request, 0, SEEK_SET) == 0;
}

// The program and the probe lie beside this file.
static bool find_own_directory(char directory[PATH_MAX]) {
    Dl_info self;
    return dladdr((void *)step_begin, &self) && realpath(self.dli_fname, directory) && dirname(directory) == directory;
}

// Returns an error's number, or 0.
static int start_program(pid_t *child, char *path, int input, int output) {
    char *arguments[] = {path, NULL};
    char *variables[] = {"GOMAXPROCS=2", NULL}; // Go would prepare for all of the node's cores
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (!error) {
        error = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
        error = error ? error : posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
        error = error ? error : posix_spawn(child, path, &actions, NULL, arguments, variables);
        posix_spawn_file_actions_destroy(&actions);
    }
    return error;
}

static bool becomes_readable(int fd) {
    struct pollfd wanted = {.fd = fd, .events = POLLIN};
    int ready = 0;
    for (int second = 0; ready <= 0 && second < PATIENCE_SECONDS; second++) {
        ready = poll(&wanted, 1, 1000);
    }
    return ready > 0;
}

// Takes the locks that come with the answer. Returns it, to be freed, or NULL unless it is whole.
static char *receive(int fd) {
    ssize_t size = recv(fd, NULL, 0, MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT);
    char *answer = size >= 2 ? malloc((size_t)size) : NULL;
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof locks)];
    } rights = {0};
    struct iovec data = {answer, (size_t)size};
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
    if (!answer || recvmsg(fd, &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) != size || answer[size - 1] ||
        answer[size - 2]) {
        free(answer);
        return NULL;
    }
    if (rights.header.cmsg_len == CMSG_LEN(sizeof locks)) {
        memcpy(locks, CMSG_DATA(&rights.header), sizeof locks);
    }
    return answer;
}

// Returns the program's answer, or NULL with errno set. slurmstepd reaps a program that is given up on.
static char *ask(char *path, int request) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return NULL;
    }
    pid_t child = 0;
    int error = start_program(&child, path, request, ends[1]);
    close(ends[1]);
    char *answer = NULL;
    if (!error) {
        bool has_spoken = becomes_readable(ends[0]);
        answer = has_spoken ? receive(ends[0]) : NULL;
        error = has_spoken ? EPROTO : ETIMEDOUT;
        if (waitpid(child, NULL, WNOHANG) == 0) {
            kill(child, SIGKILL);
            waitpid(child, NULL, answer ? 0 : WNOHANG);
        }
    }
    close(ends[0]);
    errno = error;
    return answer;
}

static void apply(spank_t spank, char *changes) {
    for (char *next; *changes; changes = next) {
        next = changes + strlen(changes) + 1;
        const char *name = strsep(&changes, "=");
        environment_set(spank, name, changes ? changes : "");
    }
}

void step_begin(spank_t spank, struct commprof_step step) {
    char directory[PATH_MAX];
    char path[PATH_MAX + 32];
    uint32_t job = 0;
    spank_get_item(spank, S_JOB_ID, &job);
    int fd = memfd_create("commprof", MFD_CLOEXEC);
    FILE *request = fd < 0 ? NULL : fdopen(fd, "w");
    if (!request || !find_own_directory(directory) || !describe(request, spank, &step, directory)) {
        slurm_error("commprof: job %u runs unprofiled: cannot describe the step or find the plugin's folder", job);
    } else {
        snprintf(path, sizeof path, "%s/" STEP_PROGRAM, directory);
        char *answer = ask(path, fd);
        if (!answer) {
            slurm_error("commprof: job %u runs unprofiled: %s: %m", job, path);
        } else if (answer[0]) {
            slurm_error("commprof: job %u runs unprofiled: %s", job, answer);
        } else {
            apply(spank, answer + 1);
        }
        free(answer);
    }
    if (request) {
        fclose(request);
    } else if (fd >= 0) {
        close(fd);
    }
}

// Unlocks as well as closes, in case a child of slurmstepd still has a copy.
void step_end(void) {
    for (size_t i = 0; i < sizeof locks / sizeof *locks; i++) {
        if (locks[i] >= 0) {
            flock(locks[i], LOCK_UN);
            close(locks[i]);
            locks[i] = -1;
        }
    }
}

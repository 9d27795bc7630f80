#include "room.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

// A signal ends a wait, and so does the job's suspension. Time is counted in whole waits, so that neither uses it up.
enum { WAITS_PER_SECOND = 10, MOST_INTERRUPTIONS = 100000 };

struct patience {
    int waits, interruptions;
};

static bool tries_again(long result, struct patience *left) {
    return result == -EINTR ? --left->interruptions > 0 : result == -EAGAIN && --left->waits > 0;
}

static int converse(int connection, const struct sockaddr_un *keeper, const char *request) {
    struct patience left = {KEEPER_PATIENCE * WAITS_PER_SECOND, MOST_INTERRUPTIONS};
    struct timeval wait = {.tv_usec = 1000000 / WAITS_PER_SECOND};
    if (KERNEL(setsockopt, connection, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof wait) != 0 ||
        KERNEL(setsockopt, connection, SOL_SOCKET, SO_RCVTIMEO, &wait, sizeof wait) != 0) {
        return ROOM_NO_KEEPER;
    }
    long result = 0;
    do {
        result = KERNEL(connect, connection, keeper, sizeof *keeper);
    } while (tries_again(result, &left));
    if (result != 0 || KERNEL(sendto, connection, request, strlen(request), MSG_NOSIGNAL | MSG_DONTWAIT) < 0) {
        return ROOM_NO_KEEPER;
    }
    uint8_t answer = 0;
    do {
        result = KERNEL(recvfrom, connection, &answer, 1);
    } while (tries_again(result, &left));
    return result == 1 && answer <= ROOM_NO_KEEPER ? answer : ROOM_NO_KEEPER;
}

// Where there is no keeper's socket, as under `commprof run`, the rank is left to itself.
static int ask_keeper(const char *path, int64_t size) {
    const char *name = file_name_of(path);
    char text[PATH_MAX];
    text_format(text, sizeof text, "%.*s" KEEPER_SOCKET, (int)(name - path), path);
    int socket_file = file_open(text, O_PATH);
    if (socket_file < 0) {
        return socket_file == -ENOENT ? ROOM_GRANTED : ROOM_NO_KEEPER;
    }
    struct sockaddr_un keeper = {.sun_family = AF_UNIX};
    if (strlen(text) < sizeof keeper.sun_path) {
        memcpy(keeper.sun_path, text, strlen(text));
    } else {
        text_format(keeper.sun_path, sizeof keeper.sun_path, "/proc/self/fd/%d", socket_file);
    }
    text_format(text, sizeof text, "%ld %s", (long)size, name);
    int answer = ROOM_NO_KEEPER;
    int connection = (int)KERNEL(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
    if (connection >= 0) {
        answer = converse(connection, &keeper, text);
        file_close(connection);
    }
    file_close(socket_file);
    return answer;
}

// Reserving pages that the keeper has given costs the rank none.
int room_take(const char *path, int fd, int64_t from, int64_t size) {
    int answer = ask_keeper(path, size);
    return answer == ROOM_GRANTED && !file_reserve(fd, from, size) ? ROOM_FULL : answer;
}

#include "offer.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "segment.h"

static bool send_handle(int collector, int handle, char *id) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    text_format(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", collector); // its path may be too long
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof handle)];
    } rights = {.header = {.cmsg_len = CMSG_LEN(sizeof handle), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&rights.header), &handle, sizeof handle);
    struct iovec text = {id, strlen(id)};
    struct msghdr message = {
        .msg_name = &address,
        .msg_namelen = sizeof address,
        .msg_iov = &text,
        .msg_iovlen = 1,
        .msg_control = &rights,
        .msg_controllen = sizeof rights,
    };
    int sender = (int)KERNEL(socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC);
    if (sender < 0) {
        return false;
    }
    bool is_sent = KERNEL(sendmsg, sender, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
    file_close(sender);
    return is_sent;
}

// The handle only points at the file. Whoever reads through it needs the right to.
static bool send_if_needed(int collector, const char *path, char *id) {
    int handle = file_open(path, O_PATH);
    if (handle < 0) {
        return false;
    }
    struct stat status = {0};
    bool is_own = KERNEL(fstat, handle, &status) == 0 && status.st_uid == (uid_t)KERNEL(geteuid);
    bool is_needed = is_own || same(segment_directory, INNER_DIRECTORY);
    bool is_done = !is_needed || send_handle(collector, handle, id);
    file_close(handle);
    return is_done;
}

void offer_module(const struct segment_module *module) {
    char path[sizeof segment_directory + 128];
    text_format(path, sizeof path, "%s/" OFFERS_SOCKET, segment_directory);
    int collector = file_open(path, O_PATH);
    if (collector < 0) {
        return;
    }
    char id[2 * sizeof module->build_id + 1] = "";
    for (size_t i = 0; i < module->build_id_size && i < sizeof module->build_id; i++) {
        text_format(id + 2 * i, sizeof id - 2 * i, "%02x", (uint8_t)module->build_id[i]);
    }
    // The rank that makes the marker speaks for all on the node, until the collector's next round deletes it.
    text_format(path, sizeof path, "%s/%s" SUFFIX_OFFERED, segment_directory, id);
    int marker = file_open(path, O_WRONLY | O_CREAT | O_EXCL);
    if (marker >= 0) {
        file_close(marker);
        if (!send_if_needed(collector, module->path, id)) {
            file_remove(path);
        }
    }
    file_close(collector);
}

#include "socket.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "layer.h"

enum {
    /* Out of the way of standard streams that the program has closed, and of the
     * low numbers that shell scripts name. */
    LOWEST_DESCRIPTOR = 100,
    /* tunedb has 10 s to answer. They are counted in slices, so that the time
     * for which a whole job was stopped counts as one. */
    SLICE_MS = 100,
    SLICES = 100,
    /* Most replies come within this time. A thread that slept for one would go on
     * with cold caches, perhaps on another core, just before its first launches. */
    AWAKE_NS = 2000000,
};

static int descriptor = -1;
static struct stat identity;

/* A daemon closes every descriptor, and its next file may get this number. */
static bool still_ours(void) {
    struct stat now;
    return descriptor >= 0 && fstat(descriptor, &now) == 0 && now.st_dev == identity.st_dev &&
           now.st_ino == identity.st_ino;
}

bool socket_open(const char *name) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(name);
    if (length >= sizeof address.sun_path)
        return false;
    memcpy(address.sun_path + 1, name, length);
    int low = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (low < 0)
        return false;
    descriptor = fcntl(low, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
    close(low);
    struct ucred peer;
    socklen_t peer_size = sizeof peer;
    return descriptor >= 0 && fstat(descriptor, &identity) == 0 &&
           connect(descriptor, (struct sockaddr *)&address,
                   (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length)) == 0 &&
           getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) == 0 && peer.uid == geteuid();
}

static bool wait_for(short events) {
    struct pollfd wanted = {.fd = descriptor, .events = events};
    for (uint64_t start = host_time(); host_time() - start < AWAKE_NS; sched_yield())
        if (poll(&wanted, 1, 0) > 0)
            return true;
    for (int slice = 0; slice < SLICES; slice++) {
        uint64_t end = host_time() + (uint64_t)SLICE_MS * 1000000;
        int ready;
        while ((ready = poll(&wanted, 1, SLICE_MS)) < 0 && errno == EINTR && host_time() < end)
            continue;
        if (ready > 0)
            return true;
    }
    return false;
}

bool socket_send(const void *data, size_t bytes) {
    if (!still_ours())
        return false;
    for (size_t done = 0; done < bytes;) {
        ssize_t sent = send(descriptor, (const char *)data + done, bytes - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EAGAIN || !wait_for(POLLOUT))
            return false;
    }
    return true;
}

static ssize_t receive_some(void *data, size_t bytes, int *passed) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof *passed)];
    struct msghdr message = {.msg_iov = &(struct iovec){data, bytes},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = passed ? sizeof control : 0};
    ssize_t received = recvmsg(descriptor, &message, MSG_CMSG_CLOEXEC);
    const struct cmsghdr *rights = received > 0 && passed ? CMSG_FIRSTHDR(&message) : NULL;
    if (rights && rights->cmsg_type == SCM_RIGHTS)
        memcpy(passed, CMSG_DATA(rights), sizeof *passed);
    return received;
}

bool socket_receive(void *data, size_t bytes, int *passed) {
    for (size_t done = 0; done < bytes;) {
        ssize_t received = wait_for(POLLIN) ? receive_some((char *)data + done, bytes - done, passed) : -1;
        if (received <= 0)
            return false;
        done += (size_t)received;
    }
    return true;
}

void socket_close(void) {
    if (still_ours())
        close(descriptor);
    descriptor = -1;
}

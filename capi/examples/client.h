// The engine's part, which both examples share: a POSIX socket, a clock and a way to stop on an error.
#pragma once

#include <arpa/inet.h>
#include <errno.h>
#include <framewire.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static void die(const char *cause) {
    fprintf(stderr, "%s\n", cause);
    exit(1);
}

static void check(fw_status status) {
    if (status < 0) die(fw_last_error());
}

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000 + (uint64_t)time.tv_nsec / 1000000;
}

// Connects to an address such as "127.0.0.1:10002".
static int dial(const char *address) {
    char host[16];
    struct sockaddr_in to = {.sin_family = AF_INET};
    unsigned port;
    if (sscanf(address, "%15[0-9.]:%5u", host, &port) != 2 || port > 65535 || !inet_pton(AF_INET, host, &to.sin_addr))
        die("an address is written as 127.0.0.1:10002");
    to.sin_port = htons((uint16_t)port);
    int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    if (fd < 0 || connect(fd, (struct sockaddr *)&to, sizeof to) < 0) die(strerror(errno));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return fd;
}

// Waits for the socket or the link's deadline, and moves what bytes it can. A game would not wait.
static void pump(fw_link *link, int fd) {
    fw_bytes unsent;
    uint64_t deadline, time = now();
    check(fw_link_unsent(link, &unsent));
    check(fw_link_deadline(link, &deadline));
    uint64_t wait = deadline > time ? deadline - time : 0;
    struct pollfd ready = {.fd = fd, .events = unsent.len ? POLLIN | POLLOUT : POLLIN};
    if (poll(&ready, 1, wait < INT_MAX ? (int)wait : INT_MAX) <= 0) return;

    // If the socket has failed, the read below finds that out.
    ssize_t sent = unsent.len ? send(fd, unsent.data, unsent.len, MSG_DONTWAIT | MSG_NOSIGNAL) : 0;
    if (sent > 0) check(fw_link_sent(link, (size_t)sent));

    uint8_t *room;
    size_t size;
    check(fw_link_space(link, &room, &size));
    ssize_t received = recv(fd, room, size, MSG_DONTWAIT);
    if (received > 0)
        check(fw_link_received(link, (size_t)received));
    else if (received == 0 || (errno != EAGAIN && errno != EINTR))
        check(fw_link_ended(link));
}

// Waits for the next event.
static fw_event next_event(fw_link *link, int fd) {
    fw_event event;
    fw_status status;
    while ((status = fw_link_next(link, now(), &event)) == FW_NONE) pump(link, fd);
    check(status);
    return event;
}

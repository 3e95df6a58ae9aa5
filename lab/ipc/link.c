#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for struct ucred */
#include "lab/ipc/link.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <wslay/wslay.h>

#include "lab/ipc/http.h"

enum { READ_SIZE = 256 << 10 };

static void drop_start(Text *text, size_t count)
{
    if (!count)
        return;
    memmove(text->data, text->data + count, text->len - count);
    text_truncate(text, text->len - count);
}

Link *link_new(int fd, const WebPolicy *web)
{
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    Link *link = xcalloc(1, sizeof *link);
    link->fd = fd;
    link->web = web;
    return link;
}

Link *link_connect(const char *socket_path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    Slice path = slice_of(socket_path);
    Text reachable = {0};
    int folder = -1;
    /* A path through another process's root can be too long for an address. */
    if (path.len >= sizeof address.sun_path) {
        text_add_slice(&reachable, slice_until(path, slice_find_last(path, '/')));
        folder = open(text_str(&reachable), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        text_clear(&reachable);
        text_printf(&reachable, "/proc/self/fd/%d/", folder);
        path = slice_file_name(path);
    }
    text_add_slice(&reachable, path);
    memcpy(address.sun_path, text_str(&reachable), MIN(reachable.len, sizeof address.sun_path - 1));
    text_free(&reachable);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool connected = fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    int cause = errno;
    if (folder >= 0)
        close(folder);
    if (fd >= 0 && !connected)
        close(fd);
    errno = cause;
    return connected ? link_new(fd, NULL) : NULL;
}

static void flush(Link *link)
{
    if (link->frames)
        wslay_event_send(link->frames);
    if (!link->wire_out.len)
        return;
    ssize_t sent = send(link->fd, link->wire_out.data, link->wire_out.len, MSG_NOSIGNAL);
    if (sent >= 0)
        drop_start(&link->wire_out, (size_t)sent);
    else if (errno != EAGAIN && errno != EINTR)
        text_clear(&link->wire_out); /* reading will find that the peer has gone */
}

void link_free(Link *link)
{
    if (!link)
        return;
    if (link->frames) {
        wslay_event_queue_close(link->frames, WSLAY_CODE_NORMAL_CLOSURE, NULL, 0);
        flush(link);
        wslay_event_context_free(link->frames);
    }
    close(link->fd);
    text_free(&link->inbox);
    text_free(&link->wire_in);
    text_free(&link->wire_out);
    free(link);
}

static ssize_t give_wire_bytes(wslay_event_context_ptr frames, uint8_t *buffer, size_t size,
                               int flags, void *context)
{
    Link *link = context;
    size = MIN(size, link->wire_in.len - link->unframed);
    if (!size) {
        wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    memcpy(buffer, link->wire_in.data + link->unframed, size);
    link->unframed += size;
    return (ssize_t)size;
}

static ssize_t take_wire_bytes(wslay_event_context_ptr frames, const uint8_t *data, size_t size,
                               int flags, void *context)
{
    text_append(&((Link *)context)->wire_out, (const char *)data, size);
    return (ssize_t)size;
}

static void start_frame(wslay_event_context_ptr frames,
                        const struct wslay_event_on_frame_recv_start_arg *frame, void *context)
{
    ((Link *)context)->in_data_frame = !wslay_is_ctrl_frame(frame->opcode);
}

static void take_chunk(wslay_event_context_ptr frames,
                       const struct wslay_event_on_frame_recv_chunk_arg *chunk, void *context)
{
    Link *link = context;
    if (link->in_data_frame && chunk->data_length)
        text_append(&link->inbox, (const char *)chunk->data, chunk->data_length);
}

static void shake_hands(Link *link)
{
    static const struct wslay_event_callbacks callbacks = {
        .recv_callback = give_wire_bytes,
        .send_callback = take_wire_bytes,
        .on_frame_recv_start_callback = start_frame,
        .on_frame_recv_chunk_callback = take_chunk,
    };
    Slice wire = text_slice(&link->wire_in);
    size_t end = slice_find(wire, HTTP_HEAD_END);
    if (slice_starts(wire, "ADVR")) {
        link->closed = !error_set(&link->refusal, "a runtime came without WebSocket; use tcp://");
    } else if (end == wire.len) {
        if (wire.len > HTTP_LONGEST_HEAD)
            link->closed = !error_set(&link->refusal, "a client's request has no end");
    } else if (!handshake_answer(slice_until(wire, end), link->web, &link->wire_out,
                                 &link->refusal)) {
        link->closed = true;
    } else {
        if (wslay_event_context_server_init(&link->frames, &callbacks, link) != 0)
            alloc_fail();
        wslay_event_config_set_no_buffering(link->frames, 1);
        link->unframed = end + strlen(HTTP_HEAD_END);
    }
}

static void read_frames(Link *link)
{
    if (wslay_event_recv(link->frames) != 0 || !wslay_event_get_read_enabled(link->frames))
        link->closed = true;
    drop_start(&link->wire_in, link->unframed);
    link->unframed = 0;
}

void link_pump(Link *link)
{
    if (!link || link->closed)
        return;
    Text *into = link->web ? &link->wire_in : &link->inbox;
    ssize_t got = recv(link->fd, text_room(into, READ_SIZE), READ_SIZE, 0);
    link->closed = got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
    text_truncate(into, into->len + (got > 0 ? (size_t)got : 0));
    if (got > 0 && link->web && !link->frames)
        shake_hands(link);
    if (got > 0 && link->frames)
        read_frames(link);
    flush(link);
}

void link_send(Link *link, Slice message)
{
    /* A browser runtime needs each command in one binary message. */
    if (link->frames)
        wslay_event_queue_msg(link->frames, &(struct wslay_event_msg){WSLAY_BINARY_FRAME,
                                                                      (const uint8_t *)message.data,
                                                                      message.len});
    else
        text_add_slice(&link->wire_out, message);
    flush(link);
}

void link_watch(const Link *link, PollSet *set)
{
    if (link && !link->closed)
        ARRAY_PUSH(*set,
                   (struct pollfd){link->fd, link->wire_out.len ? POLLIN | POLLOUT : POLLIN, 0});
}

void link_consume(Link *link, size_t count)
{
    drop_start(&link->inbox, count);
}

pid_t link_peer(const Link *link)
{
    struct ucred peer = {0};
    getsockopt(link->fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid;
}

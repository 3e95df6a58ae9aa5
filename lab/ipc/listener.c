#include "lab/ipc/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "model/core/number.h"

#define URL_FORMS "write ws://127.0.0.1:8088/diagnostics, tcp://127.0.0.1:9000 or unix:PATH"

static bool start_listening(Listener *listener, const struct sockaddr *address, socklen_t size)
{
    listener->fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener->fd < 0)
        return false;
    setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    return bind(listener->fd, address, size) == 0 && listen(listener->fd, SOMAXCONN) == 0;
}

/* A listener that was killed leaves its socket behind. */
static void remove_if_dead(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISSOCK(status.st_mode))
        return;
    Link *link = link_connect(path);
    if (!link && errno == ECONNREFUSED)
        unlink(path);
    link_free(link);
}

static bool open_unix(Listener *listener, const char *path, Error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!*path || strlen(path) >= sizeof address.sun_path)
        return error_set(error, "a socket's path has 1 to %zu bytes; choose another",
                         sizeof address.sun_path - 1);
    memcpy(address.sun_path, path, strlen(path));
    remove_if_dead(path);
    mode_t usual = umask(S_IRWXG | S_IRWXO);
    bool listens = start_listening(listener, (struct sockaddr *)&address, sizeof address);
    umask(usual);
    if (!listens)
        return error_set(error, "cannot listen: %s; choose another path", strerror(errno));
    listener->socket_path = arena_strdup(&listener->arena, path);
    listener->address = arena_printf(&listener->arena, "unix:%s", path);
    return true;
}

static void describe_bound(Listener *listener)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getsockname(listener->fd, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    bool is_v6 = address.ss_family == AF_INET6;
    listener->exposed = is_v6 ? strcmp(host, "::1") != 0 : !slice_starts(slice_of(host), "127.");
    listener->address = arena_printf(&listener->arena, is_v6 ? "%s://[%s]:%s%s" : "%s://%s:%s%s",
                                     listener->is_web ? "ws" : "tcp", host, port,
                                     listener->policy.path ? listener->policy.path : "");
}

static bool open_tcp(Listener *listener, Slice rest, Error *error)
{
    Slice authority = slice_until(rest, slice_find(rest, "/"));
    Slice path = slice_from(rest, authority.len);
    size_t colon = slice_find_last(authority, ':');
    Slice host = slice_until(authority, colon);
    Slice digits = slice_from(authority, colon + 1);
    if (slice_starts(host, "[") && slice_ends(host, "]"))
        host = slice_from(slice_until(host, host.len - 1), 1);
    if (!host.len || slice_is(host, "localhost"))
        host = slice_of("127.0.0.1");
    const char *port = arena_copy(&listener->arena, digits.data, digits.len);
    uint64_t number = 0;
    if (!parse_whole(port, &number) || number > UINT16_MAX)
        return error_set(error, "it needs a port from 0 to 65535; " URL_FORMS);
    if (listener->is_web && path.len > 1)
        listener->policy.path = arena_copy(&listener->arena, path.data, slice_find(path, "?"));
    struct addrinfo *found = NULL;
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                             .ai_socktype = SOCK_STREAM};
    if (getaddrinfo(arena_copy(&listener->arena, host.data, host.len), port, &hints, &found) != 0)
        return error_set(error, "the host must be localhost or an IP address; " URL_FORMS);
    bool listens = start_listening(listener, found->ai_addr, found->ai_addrlen) ||
                   error_set(error, "cannot listen: %s; choose another address, or port 0 for any",
                             strerror(errno));
    freeaddrinfo(found);
    if (listens)
        describe_bound(listener);
    return listens;
}

static bool open_url(Listener *listener, const char *url, Error *error)
{
    Slice text = slice_of(url);
    listener->is_web = slice_starts(text, "ws://");
    if (listener->is_web || slice_starts(text, "tcp://"))
        return open_tcp(listener, slice_from(text, slice_find(text, "://") + 3), error);
    if (slice_starts(text, "unix:"))
        return open_unix(listener,
                         url + strlen(slice_starts(text, "unix://") ? "unix://" : "unix:"), error);
    if (slice_starts(text, "/") || slice_starts(text, "./"))
        return open_unix(listener, url, error);
    if (slice_starts(text, "wss://"))
        return error_set(error, "clrlens has no TLS; listen on ws://, behind a proxy if need be");
    return error_set(error, "this is no address to listen on; " URL_FORMS);
}

Listener *listener_open(const char *url, const char *const *origins, Error *error)
{
    Listener *listener = xcalloc(1, sizeof *listener);
    *listener = (Listener){.fd = -1, .policy.origins = origins};
    if (open_url(listener, url, error))
        return listener;
    error_at(error, url);
    listener_close(listener);
    return NULL;
}

Link *listener_accept(Listener *listener)
{
    int fd = accept(listener->fd, NULL, NULL);
    return fd < 0 ? NULL : link_new(fd, listener->is_web ? &listener->policy : NULL);
}

void listener_close(Listener *listener)
{
    if (!listener)
        return;
    if (listener->fd >= 0)
        close(listener->fd);
    if (listener->socket_path)
        unlink(listener->socket_path);
    arena_free(&listener->arena);
    free(listener);
}

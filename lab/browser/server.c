#include "lab/browser/server.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lab/browser/site.h"
#include "lab/ipc/http.h"
#include "lab/ipc/listener.h"
#include "lab/process/spawn.h"

enum { CHUNK = 1 << 20, LONGEST_QUOTE = 200, RETRY_MS = 10 };

typedef struct {
    const ServedSite *site;
    int socket, missing;
} Connection;

/* Empty when the client hangs up first, or sends too much. */
static Slice receive_head(int socket, Text *bytes)
{
    while (bytes->len < HTTP_LONGEST_HEAD) {
        ssize_t got = recv(socket, text_room(bytes, HTTP_LONGEST_HEAD), HTTP_LONGEST_HEAD, 0);
        if (got <= 0)
            break;
        text_truncate(bytes, bytes->len + (size_t)got);
        size_t end = slice_find(text_slice(bytes), HTTP_HEAD_END);
        if (end < bytes->len)
            return slice_until(text_slice(bytes), end);
    }
    return slice_of("");
}

static void reply(const Connection *connection, Slice head)
{
    SiteAnswer answer = site_answer(connection->site, head);
    /* A browser asks for the icon by itself. */
    if (answer.missing.len && !slice_is(answer.missing, "/favicon.ico"))
        send(connection->missing, answer.missing.data, answer.missing.len, MSG_DONTWAIT);
    send(connection->socket, answer.response.data, answer.response.len, MSG_NOSIGNAL);
    while (answer.file >= 0 && sendfile(connection->socket, answer.file, NULL, CHUNK) > 0)
        continue;
    site_answer_free(&answer);
}

static void *serve(void *context)
{
    Connection *connection = context;
    Text bytes = {0};
    Slice head = receive_head(connection->socket, &bytes);
    if (head.len)
        reply(connection, head);
    text_free(&bytes);
    close(connection->socket);
    free(connection);
    return NULL;
}

/* A thread for each connection, since a browser opens some that it never uses. */
static _Noreturn void become_server(const ServedSite *site, int listener, int missing, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    spawn_detach("clr-server", listener, missing);
    while (getppid() == parent) {
        poll(&(struct pollfd){listener, POLLIN, 0}, 1, -1);
        Connection *connection = xmalloc(1, sizeof *connection);
        *connection = (Connection){site, accept(listener, NULL, NULL), missing};
        pthread_t thread = 0;
        if (connection->socket >= 0 && pthread_create(&thread, NULL, serve, connection) == 0) {
            pthread_detach(thread);
            continue;
        }
        if (connection->socket >= 0)
            close(connection->socket);
        free(connection);
        poll(NULL, 0, RETRY_MS);
    }
    _exit(0);
}

bool server_start(PageServer *server, const char *folder, const char *script, Arena *arena,
                  Error *error)
{
    Listener *listener = listener_open("tcp://127.0.0.1:0", NULL, error);
    if (!listener)
        return false;
    ServedSite site = {folder, arena_strdup(arena, listener->address + strlen("tcp://")), script};
    int ends[2];
    pid_t parent = getpid();
    bool paired = socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) == 0;
    *server = (PageServer){paired ? fork() : -1, paired ? ends[0] : -1, site.host};
    if (server->pid == 0)
        become_server(&site, listener->fd, ends[1], parent);
    bool ok = server->pid > 0 || error_set(error, "cannot start a server: %s", strerror(errno));
    if (paired)
        close(ends[1]);
    if (paired && !ok)
        close(ends[0]);
    listener_close(listener);
    return ok;
}

const char *server_stop(PageServer *server, Arena *arena)
{
    kill(server->pid, SIGKILL);
    spawn_reap(server->pid);
    char path[LONGEST_QUOTE];
    ssize_t len = recv(server->missing, path, sizeof path, MSG_DONTWAIT);
    close(server->missing);
    return len > 0 ? arena_copy(arena, path, (size_t)len) : NULL;
}

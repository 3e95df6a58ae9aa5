#include "lab/capture/port.h"

#include "lab/ipc/processes.h"
#include "lab/ipc/protocol.h"
#include "model/core/clock.h"

enum { MOST_GUESTS = 512, GREETING_PATIENCE_MS = 60000, MOST_UNASKED_BYTES = 4096 };

typedef enum { GUEST_NEW, GUEST_IDLE, GUEST_RESUMING } GuestState;

typedef struct {
    Link *link;
    GuestState state;
    IpcAdvert advert;
    double arrived_ms;
} Guest;

struct Port {
    Listener *listener;
    const char *name;
    CaptureStatus *status;
    ARRAY(Guest) guests; /* oldest first */
    ARRAY(IpcAdvert) others;
    IpcAdvert chosen;
    pid_t chosen_process;
    bool has_chosen, resumed;
};

Port *port_new(Listener *listener, const char *name, CaptureStatus *status)
{
    Port *port = xcalloc(1, sizeof *port);
    *port = (Port){.listener = listener, .name = name, .status = status};
    return port;
}

void port_free(Port *port)
{
    if (!port)
        return;
    for (size_t i = 0; i < port->guests.count; i++)
        link_free(port->guests.items[i].link);
    ARRAY_FREE(port->guests);
    ARRAY_FREE(port->others);
    listener_close(port->listener);
    free(port);
}

void port_abandon(Port *port)
{
    port->listener->socket_path = NULL;
    port_free(port);
}

int port_turn_to_resuming(Port *port)
{
    port->guests.count = port->others.count = 0;
    port->has_chosen = true;
    return port->listener->fd;
}

void port_watch(const Port *port, PollSet *set)
{
    if (port->guests.count < MOST_GUESTS)
        ARRAY_PUSH(*set, (struct pollfd){port->listener->fd, POLLIN, 0});
    for (size_t i = 0; i < port->guests.count; i++)
        link_watch(port->guests.items[i].link, set);
}

static bool same_runtime(const IpcAdvert *a, const IpcAdvert *b)
{
    return a->pid == b->pid && memcmp(a->cookie, b->cookie, sizeof a->cookie) == 0;
}

static void resume(Guest *guest)
{
    Text request = {0};
    ipc_request(IPC_RESUME_RUNTIME, &request);
    link_send(guest->link, text_slice(&request));
    text_free(&request);
    guest->state = GUEST_RESUMING;
}

/* A runtime opens a new connection after each command. An idle one stays open, since a browser
 * does not come back. */
static void welcome(Port *port, Guest *guest)
{
    link_consume(guest->link, IPC_ADVERT_SIZE);
    guest->state = GUEST_IDLE;
    if (port->has_chosen && same_runtime(&port->chosen, &guest->advert))
        return;
    for (size_t i = 0; i < port->others.count; i++)
        if (same_runtime(&port->others.items[i], &guest->advert))
            return;
    /* The advert has the pid that the runtime knows, which in a container is not the one we see. */
    pid_t process = link_peer(guest->link);
    bool is_relayed = !process || process_own_id((uint64_t)process) != guest->advert.pid;
    uint64_t pid = is_relayed ? guest->advert.pid : (uint64_t)process;
    if (!port->has_chosen && (!port->name || process_is_named(pid, port->name))) {
        port->chosen_process = is_relayed ? 0 : process;
        port->has_chosen = true;
        port->status->chosen_by_name = port->name != NULL;
        port->chosen = guest->advert;
        port->status->pid = guest->advert.pid;
        return;
    }
    ARRAY_PUSH(port->others, guest->advert);
    port->status->other_runtimes++;
    resume(guest);
}

/* False when the guest should go. */
static bool serve(Port *port, Guest *guest)
{
    Link *link = guest->link;
    link_pump(link);
    if (guest->state == GUEST_NEW) {
        IpcParse parse = ipc_parse_advert(text_slice(&link->inbox), &guest->advert);
        if (parse == PARSE_FOREIGN)
            error_set(&link->refusal, "a client is not a .NET runtime%s",
                      link->web ? "" : "; for a browser, listen on ws://");
        else if (parse == PARSE_DONE && !link->closed)
            welcome(port, guest);
        else if (clock_ms() - guest->arrived_ms > GREETING_PATIENCE_MS)
            return false;
    }
    if (*link->refusal.message) {
        port->status->refused_clients++;
        port->status->refusal = link->refusal;
        return false;
    }
    return !link->closed && link->inbox.len <= MOST_UNASKED_BYTES;
}

void port_pump(Port *port)
{
    for (Link *link = NULL;
         port->guests.count < MOST_GUESTS && (link = listener_accept(port->listener));)
        ARRAY_PUSH(port->guests, (Guest){.link = link, .arrived_ms = clock_ms()});
    size_t staying = 0;
    for (size_t i = 0; i < port->guests.count; i++) {
        if (serve(port, &port->guests.items[i]))
            port->guests.items[staying++] = port->guests.items[i];
        else
            link_free(port->guests.items[i].link);
    }
    port->guests.count = staying;
}

bool port_has_runtime(const Port *port)
{
    return port->has_chosen;
}

pid_t port_process(const Port *port)
{
    return port->chosen_process;
}

bool port_is_web(const Port *port)
{
    return port->listener->is_web;
}

/* The oldest, since a second browser tab can give the same advert as the first. */
static Guest *idle_guest(Port *port)
{
    for (size_t i = 0; port->has_chosen && i < port->guests.count; i++) {
        Guest *guest = &port->guests.items[i];
        if (guest->state == GUEST_IDLE && same_runtime(&port->chosen, &guest->advert))
            return guest;
    }
    return NULL;
}

Link *port_take(Port *port)
{
    Guest *guest = idle_guest(port);
    if (!guest)
        return NULL;
    Link *link = guest->link;
    size_t after = --port->guests.count - (size_t)(guest - port->guests.items);
    memmove(guest, guest + 1, after * sizeof *guest);
    return link;
}

bool port_resume(Port *port)
{
    Guest *guest = port->resumed ? NULL : idle_guest(port);
    if (guest) {
        resume(guest);
        port->resumed = true;
    }
    return port->resumed;
}

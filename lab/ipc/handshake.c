#include "lab/ipc/handshake.h"

#include <sha1.h>
#include <string.h>

#include "lab/ipc/http.h"
#include "model/core/array.h"

enum { KEY_LENGTH = 24, LONGEST_QUOTE = 200 };

static bool is_loopback_origin(Slice origin)
{
    Slice scheme = slice_take_until(&origin, "://");
    size_t digits = origin.len;
    while (digits > 0 && origin.data[digits - 1] >= '0' && origin.data[digits - 1] <= '9')
        digits--;
    Slice host =
        slice_ends(slice_until(origin, digits), ":") ? slice_until(origin, digits - 1) : origin;
    return (http_word_is(scheme, "http") || http_word_is(scheme, "https")) &&
           (http_word_is(host, "localhost") || slice_is(host, "127.0.0.1") ||
            slice_is(host, "[::1]"));
}

static bool is_allowed(Slice origin, const WebPolicy *policy)
{
    for (const char *const *allowed = policy->origins; allowed && *allowed; allowed++) {
        size_t len = strlen(*allowed) - slice_ends(slice_of(*allowed), "/");
        if (slice_equal_in_any_case(origin, (Slice){*allowed, len}))
            return true;
    }
    return is_loopback_origin(origin);
}

static void add_accept_key(Text *out, Slice key)
{
    static const char salt[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"; /* RFC 6455 */
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t digest[SHA1_DIGEST_LENGTH + 1] = {0};
    SHA1_CTX hash;
    SHA1Init(&hash);
    SHA1Update(&hash, (const uint8_t *)key.data, key.len);
    SHA1Update(&hash, (const uint8_t *)salt, strlen(salt));
    SHA1Final(digest, &hash);
    for (unsigned bit = 0; bit < SHA1_DIGEST_LENGTH * 8; bit += 6)
        text_add_char(out,
                      digits[(digest[bit / 8] << 8 | digest[bit / 8 + 1]) >> (10 - bit % 8) & 63]);
    text_add_char(out, '=');
}

static int quoted_length(Slice text)
{
    return (int)MIN(text.len, (size_t)LONGEST_QUOTE);
}

bool handshake_answer(Slice head, const WebPolicy *policy, Text *response, Error *refusal)
{
    HttpRequest request = http_read_request(head);
    Slice path = request.path;
    Slice key = {"", 0};
    bool upgrades = false;
    bool known_version = false;
    for (Slice name, value; http_next_header(&request.headers, &name, &value);) {
        key = http_word_is(name, "Sec-WebSocket-Key") ? value : key;
        upgrades |= http_word_is(name, "Upgrade") && http_word_is(value, "websocket");
        known_version |= http_word_is(name, "Sec-WebSocket-Version") && slice_is(value, "13");
        /* Any page can reach a loopback port. Only browsers say where they come from. */
        if (http_word_is(name, "Origin") && !is_allowed(value, policy)) {
            error_set(refusal,
                      "a page from %.*s is not allowed; if it is yours, name it in --origin",
                      quoted_length(value), value.data);
            return http_refuse(response, "403 Forbidden");
        }
    }
    if (!slice_is(request.method, "GET") || !upgrades || !known_version || key.len != KEY_LENGTH) {
        error_set(refusal,
                  "a client did not ask for a WebSocket; give the runtime a ws:// address");
        return http_refuse(response, "400 Bad Request");
    }
    if (policy->path && !slice_is(path, policy->path)) {
        error_set(refusal, "a client asked for %.*s, and we listen on %.200s; make them agree",
                  quoted_length(path), path.data, policy->path);
        return http_refuse(response, "404 Not Found");
    }
    text_add(response, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"
                       "Connection: Upgrade\r\nSec-WebSocket-Accept: ");
    add_accept_key(response, key);
    text_add(response, "\r\n\r\n");
    return true;
}

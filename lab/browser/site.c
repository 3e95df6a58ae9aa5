#include "lab/browser/site.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lab/browser/page_script.h"
#include "lab/files/files.h"
#include "lab/ipc/http.h"
#include "model/core/array.h"

const char *site_find(const char *folder, const char *path, Arena *arena)
{
    struct stat status;
    if (*path != '/' || strstr(path, "/."))
        return NULL;
    const char *named = arena_printf(arena, "%s%s", folder, path);
    if (stat(named, &status) == 0 && S_ISDIR(status.st_mode))
        named = arena_printf(arena, "%s/index.html", named);
    const char *real = file_real_path(named, arena);
    size_t len = strlen(folder);
    bool is_inside =
        real && strncmp(real, folder, len) == 0 && real[len] == '/' && !strstr(real + len, "/.");
    return is_inside && stat(real, &status) == 0 && S_ISREG(status.st_mode) ? real : NULL;
}

/* Empty when the path holds a 0. */
static const char *decoded(Slice path, Arena *arena)
{
    char *plain = arena_alloc(arena, path.len + 1);
    size_t len = 0;
    for (size_t at = 0; at < path.len; at++) {
        char byte = path.data[at];
        if (byte == '%' && at + 2 < path.len && isxdigit((unsigned char)path.data[at + 1]) &&
            isxdigit((unsigned char)path.data[at + 2])) {
            byte = (char)strtol((char[]){path.data[at + 1], path.data[at + 2], 0}, NULL, 16);
            at += 2;
        }
        if (!byte)
            return "";
        plain[len++] = byte;
    }
    plain[len] = 0;
    return plain;
}

/* Only these are refused or handled more slowly under another type. */
static const char *content_type(const char *path)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".htm", "text/html; charset=utf-8"},
                                           {".js", "text/javascript"},
                                           {".mjs", "text/javascript"},
                                           {".wasm", "application/wasm"},
                                           {".json", "application/json"},
                                           {".css", "text/css"},
                                           {".svg", "image/svg+xml"}};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < COUNT_OF(types); i++)
        if (strcasecmp(ending, types[i][0]) == 0)
            return types[i][1];
    return "application/octet-stream";
}

/* An isolated page gets a clock of 5 µs in place of 100, and may use threads. No page of another
 * origin may load our files. */
static void add_head(Text *response, const char *path, size_t size)
{
    text_printf(response,
                "HTTP/1.1 200 OK\r\nConnection: close\r\nCache-Control: no-store\r\n"
                "Cross-Origin-Opener-Policy: same-origin\r\n"
                "Cross-Origin-Embedder-Policy: require-corp\r\n"
                "Cross-Origin-Resource-Policy: same-origin\r\n"
                "Content-Type: %s\r\nContent-Length: %zu\r\n\r\n",
                content_type(path), size);
}

/* A site elsewhere can point a name of its own at 127.0.0.1, and then gives that name here. */
static bool is_for_us(const ServedSite *site, Slice headers)
{
    for (Slice name, value; http_next_header(&headers, &name, &value);)
        if (http_word_is(name, "Host"))
            return slice_is(value, site->host);
    return false;
}

static void answer_path(const ServedSite *site, HttpRequest request, SiteAnswer *answer,
                        Arena *arena)
{
    const char *path = decoded(request.path, arena);
    bool has_body = slice_is(request.method, "GET");
    if (strcmp(path, PAGE_SCRIPT_PATH) == 0) {
        add_head(&answer->response, path, strlen(site->script));
        text_add(&answer->response, has_body ? site->script : "");
        return;
    }
    const char *real = site_find(site->folder, path, arena);
    int file = real ? open(real, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
    struct stat status;
    bool found = file >= 0 && fstat(file, &status) == 0;
    if (found) {
        add_head(&answer->response, real, (size_t)status.st_size);
    } else {
        http_refuse(&answer->response, "404 Not Found");
        answer->missing = request.path;
    }
    if (found && has_body)
        answer->file = file;
    else if (file >= 0)
        close(file);
}

SiteAnswer site_answer(const ServedSite *site, Slice head)
{
    HttpRequest request = http_read_request(head);
    SiteAnswer answer = {.file = -1};
    Arena arena = {0};
    if (!is_for_us(site, request.headers))
        http_refuse(&answer.response, "403 Forbidden");
    else if (!slice_is(request.method, "GET") && !slice_is(request.method, "HEAD"))
        http_refuse(&answer.response, "501 Not Implemented");
    else
        answer_path(site, request, &answer, &arena);
    arena_free(&arena);
    return answer;
}

void site_answer_free(SiteAnswer *answer)
{
    text_free(&answer->response);
    if (answer->file >= 0)
        close(answer->file);
    answer->file = -1;
}

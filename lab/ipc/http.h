/* The head of an HTTP request, and the answer that refuses one. */
#pragma once

#include "model/core/text.h"

enum { HTTP_LONGEST_HEAD = 64 << 10 };
#define HTTP_HEAD_END "\r\n\r\n"

/* Its parts lie in the bytes that it was read from; one that is missing is empty. */
typedef struct {
    Slice method, path, headers; /* the path has no query, and is still percent-encoded */
} HttpRequest;

HttpRequest http_read_request(Slice head);
/* Takes the first of `headers`. False when none is left. */
bool http_next_header(Slice *headers, Slice *name, Slice *value);
bool http_word_is(Slice text, const char *word); /* in any case */
/* `status` is such as "404 Not Found". Returns false. */
bool http_refuse(Text *response, const char *status);

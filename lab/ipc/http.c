#include "lab/ipc/http.h"

HttpRequest http_read_request(Slice head)
{
    Slice first_line = slice_take_until(&head, "\r\n");
    Slice method = slice_take_until(&first_line, " ");
    Slice target = slice_take_until(&first_line, " ");
    return (HttpRequest){method, slice_take_until(&target, "?"), head};
}

bool http_next_header(Slice *headers, Slice *name, Slice *value)
{
    if (!headers->len)
        return false;
    Slice line = slice_take_until(headers, "\r\n");
    *name = slice_trim(slice_take_until(&line, ":"));
    *value = slice_trim(line);
    return true;
}

bool http_word_is(Slice text, const char *word)
{
    return slice_equal_in_any_case(text, slice_of(word));
}

bool http_refuse(Text *response, const char *status)
{
    text_printf(response, "HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", status);
    return false;
}

/* What a browser sends: its requests, and its log. */
#include <unistd.h>

#include "lab/browser/console_log.h"
#include "lab/browser/site.h"
#include "lab/files/files.h"
#include "tests/fuzz/fuzz.h"

/* Every file that may be served starts with "public". */
void parse_page_request(Slice bytes)
{
    Arena arena = {0};
    ServedSite site = {file_real_path("site", &arena), "127.0.0.1:80", "script"};
    require(site.folder != NULL, "there is a folder to serve");
    SiteAnswer answer = site_answer(&site, bytes);
    char start[sizeof "public"] = "";
    require(slice_starts(text_slice(&answer.response), "HTTP/1.1 "), "every request is answered");
    require(answer.file < 0 ||
                (read(answer.file, start, sizeof start - 1) > 0 && strcmp(start, "public") == 0),
            "only the folder's own files are served");
    site_answer_free(&answer);
    arena_free(&arena);
}

void parse_console_log(Slice bytes)
{
    ConsoleLog log = {0};
    for (Slice rest = bytes; rest.len;) {
        Slice line = slice_take_until(&rest, "\n");
        ConsoleLine found;
        require(!console_log_read(&log, line, &found) ||
                    (found.text.data >= line.data &&
                     found.text.data + found.text.len <= line.data + line.len),
                "a console line lies within its line of the log");
    }
}

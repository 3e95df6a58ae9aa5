#include "lab/bundle/variables.h"

#include <fcntl.h>
#include <unistd.h>

#include "lab/files/files.h"
#include "loaders/format.h"
#include "loaders/io/unpack.h"
#include "model/cse/plan.h"

typedef struct {
    const char *path;
    SealedContents *contents;
} VariableSearch;

static void add_once(const VariableSearch *search, const cJSON *variable)
{
    SealedContents *contents = search->contents;
    for (size_t i = 0; i < contents->variables.count; i++) {
        const SealedVariable *known = &contents->variables.items[i];
        if (strcmp(known->file, search->path) == 0 && strcmp(known->name, variable->string) == 0 &&
            strcmp(known->value, variable->valuestring) == 0)
            return;
    }
    ARRAY_PUSH(contents->variables,
               (SealedVariable){arena_strdup(&contents->arena, variable->string),
                                arena_strdup(&contents->arena, variable->valuestring),
                                arena_strdup(&contents->arena, search->path)});
}

/* Plans, modes, benchmarks and knobs each have an "env". */
static void add_variables(const VariableSearch *search, const cJSON *parent)
{
    bool is_environment = parent->string && strcmp(parent->string, "env") == 0;
    for (const cJSON *item = parent->child; item; item = item->next) {
        if (is_environment && item->string && cJSON_IsString(item))
            add_once(search, item);
        add_variables(search, item);
    }
}

static bool search_member(void *context, const Member *member, Error *error)
{
    Slice head = slice_until(source_peek(member->source, FORMAT_HEAD_BYTES), FORMAT_HEAD_BYTES);
    JsonDocument document = {0};
    if ((json_bytes_have_key(head, HARNESS_PLAN_KEY) || json_bytes_have_key(head, CSE_PLAN_KEY)) &&
        json_read(member->source, &document, error))
        add_variables(context, document.root);
    json_free(&document);
    /* Only an archive has more to show, and a packed trace is long. */
    return member->name != NULL;
}

void bundle_list_variables(const char *path, SealedContents *contents)
{
    Error unused;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    Source source = source_from_fd(fd, path, NULL);
    unpack_walk(&source, search_member, &(VariableSearch){path, contents}, &unused, &unused);
    source_close(&source);
    close(fd);
}

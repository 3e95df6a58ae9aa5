/* The subject's stacks for other tools: as folded text, and for speedscope. */
#include <string.h>

#include "model/core/number.h"
#include "model/cost/call_tree.h"
#include "views/output/output.h"

bool stacks_next_path(const CallTree *tree, uint32_t *call, IdList *centers)
{
    while (++*call < tree->calls.count) {
        if (tree->calls.items[*call].cost.self[SIDE_SUBJECT] == 0)
            continue;
        centers->count = 0;
        for (CallId at = *call; at != ROOT_CALL; at = tree->calls.items[at].parent)
            ARRAY_PUSH(*centers, tree->calls.items[at].center);
        return true;
    }
    return false;
}

void stacks_write_folded(const Outline *outline, FILE *out)
{
    const CallTree *tree = outline->page->call_tree;
    IdList path = {0};
    Text line = {0};
    for (CallId call = ROOT_CALL; stacks_next_path(tree, &call, &path) && !ferror(out);) {
        text_clear(&line);
        while (path.count) {
            size_t start = line.len;
            display_add(&line, slice_of(tree->centers.list.items[path.items[--path.count]].name),
                        CHARSET_UTF8);
            text_replace(&line, start, ';', ',');
            text_add_char(&line, path.count ? ';' : ' ');
        }
        fprintf(out, "%s%s\n", text_str(&line),
                show_exact(tree->calls.items[call].cost.self[SIDE_SUBJECT]).text);
    }
    ARRAY_FREE(path);
    text_free(&line);
}

static void write_string(const char *before, const char *text, FILE *out)
{
    Text quoted = {0};
    json_add_string(&quoted, slice_of(text));
    fprintf(out, "%s%s", before, text_str(&quoted));
    text_free(&quoted);
}

void stacks_write_speedscope(const Outline *outline, FILE *out)
{
    const Page *page = outline->page;
    const CallTree *tree = page->call_tree;
    Unit unit = tree->sides[SIDE_SUBJECT].measure->unit;
    fputs("{\"$schema\": \"https://www.speedscope.app/file-format-schema.json\",\n \"exporter\": "
          "\"clrlens\", \"shared\": {\"frames\": [",
          out);
    for (size_t i = 0; i < tree->centers.list.count; i++) {
        write_string(i ? ",\n  {\"name\": " : "\n  {\"name\": ", tree->centers.list.items[i].name,
                     out);
        if (*tree->centers.list.items[i].module)
            write_string(", \"file\": ", tree->centers.list.items[i].module, out);
        fputc('}', out);
    }
    write_string("]},\n \"profiles\": [{\"type\": \"sampled\", \"name\": ", page->subtitle, out);
    fprintf(out, ", \"unit\": \"%s\", \"startValue\": 0, \"endValue\": %s,\n  \"samples\": [",
            unit == UNIT_MS     ? "milliseconds"
            : unit == UNIT_BYTE ? "bytes"
                                : "none",
            show_exact(tree->calls.items[ROOT_CALL].cost.total[SIDE_SUBJECT]).text);
    IdList path = {0};
    Text weights = {0};
    for (CallId call = ROOT_CALL; stacks_next_path(tree, &call, &path) && !ferror(out);) {
        fputs(weights.len ? ",\n  [" : "\n  [", out);
        while (path.count--)
            fprintf(out, "%u%c", path.items[path.count], path.count ? ',' : ']');
        text_separate(&weights, ",");
        text_add(&weights, show_exact(tree->calls.items[call].cost.self[SIDE_SUBJECT]).text);
    }
    fprintf(out, "],\n  \"weights\": [%s]}]}\n", text_str(&weights));
    ARRAY_FREE(path);
    text_free(&weights);
}

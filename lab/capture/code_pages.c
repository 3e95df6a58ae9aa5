#include "lab/capture/code_pages.h"

#include "lab/files/encode.h"
#include "lab/sampler/memory.h"
#include "loaders/io/cursor.h"

void code_pages_add(CodePages *pages, int64_t time, Slice entry)
{
    Cursor fields = cursor_at(entry, 0);
    uint32_t *id = map_slot(&pages->by_address, cursor_varint(&fields));
    if (*id == NO_ID) {
        *id = (uint32_t)pages->list.count;
        ARRAY_PUSH(pages->list, (CodePage){0});
    }
    CodePage *page = &pages->list.items[*id];
    page->time = time;
    text_clear(&page->entry);
    text_add_slice(&page->entry, slice_from(entry, fields.pos));
}

void code_pages_free(CodePages *pages)
{
    for (size_t i = 0; i < pages->list.count; i++)
        text_free(&pages->list.items[i].entry);
    ARRAY_FREE(pages->list);
    map_free(&pages->by_address);
}

bool code_pages_read(const CodePages *pages, const CodeVersion *version, Text *bytes, Text *calls)
{
    uint64_t end = version->start + version->size;
    bool is_constant = code_kind_is_precompiled(version->kind);
    bool lived_on = version->unloaded == TIME_NEVER || version->evidence & EVIDENCE_RUNDOWN;
    text_clear(bytes);
    text_clear(calls);
    for (uint64_t at = version->start - version->start % MEMORY_PAGE; at < end; at += MEMORY_PAGE) {
        uint32_t id = map_get(&pages->by_address, at);
        const CodePage *page = id == NO_ID ? NULL : &pages->list.items[id];
        if (!page || (!is_constant && page->time < version->loaded) ||
            (!lived_on && page->time >= version->unloaded))
            return false;
        Cursor entry = cursor_at(text_slice(&page->entry), 0);
        Slice code = slice_until(cursor_slice(&entry, cursor_u16(&entry)), end - at);
        text_add_slice(bytes, slice_from(code, MAX(version->start, at) - at));
        while (cursor_left(&entry)) {
            uint64_t after = at + cursor_varint(&entry);
            uint64_t target = cursor_varint(&entry);
            bool leaves = target <= version->start || target >= end;
            if (after > version->start && after <= end && leaves) {
                encode_varint(calls, after - version->start);
                encode_varint(calls, target);
            }
        }
    }
    return version->size && bytes->len == version->size;
}

#include <expat.h>
#include <math.h>
#include <string.h>

#include "loaders/io/scan.h"
#include "loaders/perfview/perfview.h"
#include "loaders/perfview/saved_stacks.h"

typedef struct {
    NameId text; /* in the export's texts */
    CodeKind tier;
} XmlFrame;

typedef enum { STACK_UNSEEN, STACK_ON_PATH, STACK_WALKED } StackState;

typedef struct {
    uint32_t frame, caller; /* ids of the file; the caller is NO_ID at the root */
    StackState state;
    StackWalk walk;
} XmlStack;

typedef struct {
    SavedStacks saved;
    XML_Parser parser;
    Error *error;
    bool failed, in_source, source_ended, wants_text;
    ARRAY(XmlFrame) frames;
    ARRAY(XmlStack) stacks;
    Map frame_by_id, stack_by_id;
    IdList path;
    Text text;
    struct {
        uint32_t id; /* a frame's own, or a sample's stack */
        CodeKind tier;
        double time, metric;
    } element;
} Xml;

/* The first element must be ours, past the declaration and any comments. */
static bool recognise(Slice head)
{
    LineReader lines = line_reader_of_bytes(head);
    Slice text = {"", 0};
    line_reader_next_block(&lines, &text);
    for (text = slice_trim(text); slice_starts(text, "<?") || slice_starts(text, "<!");) {
        const char *end = slice_starts(text, "<!--") ? "-->" : ">";
        text = slice_trim(slice_from(text, slice_find(text, end) + strlen(end)));
    }
    bool found =
        (slice_take_prefix(&text, "<StackWindow") || slice_take_prefix(&text, "<StackSource")) &&
        text.len && strchr("> \t\r\n/", text.data[0]);
    line_reader_free(&lines);
    return found;
}

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return NULL;
}

/* NO_ID for -1, and for an attribute that is absent and may be. */
static bool read_id(Xml *xml, const char **attributes, const char *name, bool needed, uint32_t *id)
{
    const char *text = attribute(attributes, name);
    uint64_t value = NO_ID;
    bool none = !text || strcmp(text, "-1") == 0;
    if (none ? needed : !scan_whole(slice_trim(slice_of(text)), &value) || value >= NO_ID)
        return error_set(xml->error, "%s is missing or is not an id; save the stacks again", name);
    *id = (uint32_t)value;
    return true;
}

static bool define(Xml *xml, Map *by_id, const char *what, uint32_t id, size_t index)
{
    uint32_t *slot = map_slot(by_id, id);
    if (*slot != NO_ID)
        return error_set(xml->error, "%s %u is defined twice; save the stacks again", what, id);
    *slot = (uint32_t)index;
    return true;
}

static bool look_up(Xml *xml, const Map *by_id, const char *what, uint32_t id, uint32_t *index)
{
    *index = map_get(by_id, id);
    return *index != NO_ID ||
           error_set(xml->error,
                     "the sample needs %s %u, which is not defined above it; save the stacks again",
                     what, id);
}

static bool walk_stack(Xml *xml, uint32_t id, StackWalk *walk)
{
    xml->path.count = 0;
    for (uint32_t index = 0; id != NO_ID; id = xml->stacks.items[index].caller) {
        if (!look_up(xml, &xml->stack_by_id, "stack", id, &index))
            return false;
        XmlStack *stack = &xml->stacks.items[index];
        if (stack->state == STACK_ON_PATH)
            return error_set(xml->error, "stack %u is its own caller; save the stacks again", id);
        if (stack->state == STACK_WALKED) {
            *walk = stack->walk;
            break;
        }
        stack->state = STACK_ON_PATH;
        ARRAY_PUSH(xml->path, index);
    }
    while (xml->path.count) {
        XmlStack *stack = &xml->stacks.items[xml->path.items[--xml->path.count]];
        uint32_t index = 0;
        if (!look_up(xml, &xml->frame_by_id, "frame", stack->frame, &index))
            return false;
        XmlFrame frame = xml->frames.items[index];
        saved_stacks_step(&xml->saved, walk, names_slice(xml->saved.export.texts, frame.text),
                          frame.tier);
        stack->walk = *walk;
        stack->state = STACK_WALKED;
    }
    return true;
}

/* One frame on each line, the leaf first. */
static void walk_text(Xml *xml, Slice text, StackWalk *walk)
{
    for (text = slice_trim(text); text.len;) {
        size_t end = slice_find_last(text, '\n');
        size_t start = end < text.len ? end + 1 : 0;
        saved_stacks_step(&xml->saved, walk, slice_trim(slice_from(text, start)), CODE_UNKNOWN);
        text = slice_trim(slice_until(text, start));
    }
}

static bool read_number(Xml *xml, const char **attributes, const char *name, double *value)
{
    const char *text = attribute(attributes, name);
    return !text || saved_stacks_number(name, text, value, xml->error);
}

static bool open_element(Xml *xml, const char *name, const char **attributes)
{
    if (strcmp(name, "StackSource") == 0) {
        xml->in_source = true;
        return !xml->source_ended ||
               error_set(xml->error, "a second StackSource; put each in a file of its own");
    }
    if (!xml->in_source)
        return true;
    if (strcmp(name, "Stack") == 0) {
        XmlStack stack = {0};
        uint32_t id = 0;
        bool ok = read_id(xml, attributes, "ID", true, &id) &&
                  read_id(xml, attributes, "FrameID", true, &stack.frame) &&
                  read_id(xml, attributes, "CallerID", false, &stack.caller) &&
                  define(xml, &xml->stack_by_id, "stack", id, xml->stacks.count);
        ARRAY_PUSH(xml->stacks, stack);
        return ok;
    }
    text_clear(&xml->text);
    xml->wants_text = strcmp(name, "Frame") == 0 || strcmp(name, "Sample") == 0;
    if (strcmp(name, "Frame") == 0) {
        const char *tier = attribute(attributes, "OptimizationTier");
        xml->element.tier = frame_kind_of_tier(slice_of(tier ? tier : ""));
        return read_id(xml, attributes, "ID", true, &xml->element.id);
    }
    xml->element.time = NAN;
    xml->element.metric = 1;
    return !xml->wants_text || (read_id(xml, attributes, "StackID", false, &xml->element.id) &&
                                read_number(xml, attributes, "Time", &xml->element.time) &&
                                read_number(xml, attributes, "Metric", &xml->element.metric));
}

static bool close_element(Xml *xml, const char *name)
{
    bool has_text = xml->wants_text;
    xml->wants_text = false;
    if (strcmp(name, "StackSource") == 0) {
        xml->in_source = false;
        xml->source_ended = true;
    }
    bool is_frame = strcmp(name, "Frame") == 0;
    if (!xml->in_source || (!is_frame && strcmp(name, "Sample") != 0))
        return true;
    if (!has_text)
        return error_set(xml->error, "a %s holds another element; save the stacks again", name);
    if (is_frame) {
        NameId text = names_intern(xml->saved.export.texts, slice_trim(text_slice(&xml->text)));
        ARRAY_PUSH(xml->frames, (XmlFrame){text, xml->element.tier});
        return define(xml, &xml->frame_by_id, "frame", xml->element.id, xml->frames.count - 1);
    }
    StackWalk walk = NEW_STACK_WALK;
    if (xml->element.id == NO_ID)
        walk_text(xml, text_slice(&xml->text), &walk);
    return walk_stack(xml, xml->element.id, &walk) &&
           saved_stacks_add(&xml->saved, walk, xml->element.time, xml->element.metric, xml->error);
}

static void stop_unless(Xml *xml, bool ok)
{
    if (ok)
        return;
    Error cause = *xml->error;
    line_error(xml->error, XML_GetCurrentLineNumber(xml->parser), "%s", cause.message);
    xml->failed = true;
    XML_StopParser(xml->parser, XML_FALSE);
}

static void on_open(void *context, const char *name, const char **attributes)
{
    Xml *xml = context;
    stop_unless(xml, xml->failed || open_element(xml, name, attributes));
}

static void on_close(void *context, const char *name)
{
    Xml *xml = context;
    stop_unless(xml, xml->failed || close_element(xml, name));
}

static void on_text(void *context, const char *text, int len)
{
    Xml *xml = context;
    if (!xml->wants_text || xml->failed)
        return;
    text_append(&xml->text, text, (size_t)len);
    if (xml->text.len > (size_t)LONGEST_LINE_MIB << 20)
        stop_unless(xml, error_set(xml->error,
                                   "an element's text is longer than %d MiB, which is the limit; "
                                   "save the stacks again",
                                   LONGEST_LINE_MIB));
}

static bool parse(Xml *xml)
{
    Export *export = &xml->saved.export;
    enum XML_Status status = XML_STATUS_OK;
    Slice block;
    for (bool first = true;
         status == XML_STATUS_OK && line_reader_next_block(&export->lines, &block); first = false) {
        /* XML allows nothing before its declaration, but a paste leaves blank lines there. */
        if (first && slice_starts(slice_trim(block), "<?"))
            block = slice_from(block, slice_find(block, "<"));
        status = XML_Parse(xml->parser, block.data, (int)block.len, XML_FALSE);
    }
    if (xml->failed)
        return false;
    bool ran_out = status == XML_STATUS_OK;
    if (ran_out && XML_Parse(xml->parser, "", 0, XML_TRUE) == XML_STATUS_OK)
        return true;
    uint64_t line = XML_GetCurrentLineNumber(xml->parser);
    if (xml->failed || (ran_out && xml->source_ended))
        return !xml->failed;
    if (ran_out && xml->saved.count) {
        export_mark_cut(export, export->lines.taken, "the XML ends before its last sample");
        return true;
    }
    if (ran_out)
        return line_error(xml->error, line,
                          "the file ends before its first sample; copy or save it again");
    return line_error(xml->error, line, "bad XML: %s; save the stacks again",
                      XML_ErrorString(XML_GetErrorCode(xml->parser)));
}

static bool load(const Loading *loading, Error *error)
{
    Xml xml = {.saved.export = export_begin(loading, "PerfView XML stacks"), .error = error};
    /* An editor changes the encoding and leaves the declaration, so the bytes decide. */
    bool known = xml.saved.export.lines.taken > 0 ||
                 !slice_has(slice_until(source_peek(loading->source, 100), 100), "8859-1");
    xml.parser = XML_ParserCreate(known ? "UTF-8" : NULL);
    if (!xml.parser)
        alloc_fail();
    XML_SetUserData(xml.parser, &xml);
    XML_SetElementHandler(xml.parser, on_open, on_close);
    XML_SetCharacterDataHandler(xml.parser, on_text);
    bool ok = parse(&xml);
    XML_ParserFree(xml.parser);
    ARRAY_FREE(xml.frames);
    ARRAY_FREE(xml.stacks);
    ARRAY_FREE(xml.path);
    map_free(&xml.frame_by_id);
    map_free(&xml.stack_by_id);
    text_free(&xml.text);
    return saved_stacks_finish(&xml.saved, ok);
}

const Format perfview_xml_format = {"perfview-xml", recognise, load};

/* The XML manifest that an EventSource logs about itself, in chunks. */
#include <expat.h>

#include "loaders/etl/descriptions.h"
#include "model/core/number.h"

enum { LONGEST_CHOICES = 64 * 1024 };

typedef struct {
    uint32_t id;
    unsigned version;
    NameId name, template;
} ManifestEvent;

typedef struct {
    Descriptions *descriptions;
    DescribedProvider *provider;
    ARRAY(ManifestEvent) events;
    ARRAY(Field *) templates;
    Map template_by_name;
    ARRAY(Text) maps; /* the choices of each enumeration */
    Map map_by_name;
    bool maps_bits;
    Field *last_field;
    bool takes_fields; /* false after one that we cannot step over */
} Manifest;

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return "";
}

static unsigned in_type_named(const char *name)
{
    static const char *const names[] = {
        "",        "UnicodeString", "AnsiString", "Int8",  "UInt8",    "Int16",   "UInt16", "Int32",
        "UInt32",  "Int64",         "UInt64",     "Float", "Double",   "Boolean", "Binary", "GUID",
        "Pointer", "FILETIME",      "SYSTEMTIME", "SID",   "HexInt32", "HexInt64"};
    const char *colon = strchr(name, ':');
    for (unsigned i = 0; colon && i < COUNT_OF(names); i++)
        if (strcmp(names[i], colon + 1) == 0)
            return i;
    return 0;
}

/* Older manifests have no symbol; their task and opcode make the same name. */
static void add_event(Manifest *manifest, const char **attributes)
{
    Names *names = manifest->descriptions->names;
    uint64_t id = 0;
    uint64_t version = 0;
    parse_whole(attribute(attributes, "version"), &version);
    if (!parse_whole(attribute(attributes, "value"), &id) || id > UINT16_MAX || version > UINT8_MAX)
        return;
    Text name = {0};
    text_add(&name, attribute(attributes, "symbol"));
    if (!name.len) {
        Slice opcode = slice_of(attribute(attributes, "opcode"));
        text_add(&name, attribute(attributes, "task"));
        text_add_slice(&name,
                       slice_from(opcode, slice_starts(opcode, "win:") ? strlen("win:") : 0));
    }
    ARRAY_PUSH(manifest->events,
               (ManifestEvent){(uint32_t)id, (unsigned)version,
                               names_intern(names, text_slice(&name)),
                               names_intern(names, slice_of(attribute(attributes, "template")))});
    text_free(&name);
}

/* An EventSource words the name as $(string.map.Colour.Red). */
static void add_choice(Manifest *manifest, const char **attributes)
{
    const char *dot = strrchr(attribute(attributes, "message"), '.');
    if (!dot || !manifest->maps.count)
        return;
    text_printf(&ARRAY_LAST(manifest->maps), "%s%llu=%.*s ", manifest->maps_bits ? "&" : "",
                strtoull(attribute(attributes, "value"), NULL, 0), (int)strcspn(dot + 1, ") "),
                dot + 1);
}

static void add_field(Manifest *manifest, const char **attributes)
{
    Arena *arena = &manifest->descriptions->arena;
    manifest->takes_fields &= !*attribute(attributes, "length") && !*attribute(attributes, "count");
    if (!manifest->takes_fields)
        return;
    Field *field = arena_alloc(arena, sizeof *field);
    field->name = arena_strdup(arena, attribute(attributes, "name"));
    field->type = descriptions_field_type(in_type_named(attribute(attributes, "inType")));
    NameId map_name =
        names_intern(manifest->descriptions->names, slice_of(attribute(attributes, "map")));
    uint32_t map = map_name ? map_get(&manifest->map_by_name, map_name) : NO_ID;
    if (map != NO_ID && manifest->maps.items[map].len <= LONGEST_CHOICES)
        field->choices = names_text(
            manifest->descriptions->names,
            names_intern(manifest->descriptions->names, text_slice(&manifest->maps.items[map])));
    *(manifest->last_field ? &manifest->last_field->next : &ARRAY_LAST(manifest->templates)) =
        field;
    manifest->last_field = field;
}

static void on_element(void *context, const char *element, const char **attributes)
{
    Manifest *manifest = context;
    Names *names = manifest->descriptions->names;
    if (strcmp(element, "provider") == 0) {
        manifest->provider->name = names_intern(names, slice_of(attribute(attributes, "name")));
    } else if (strcmp(element, "event") == 0) {
        add_event(manifest, attributes);
    } else if (strcmp(element, "template") == 0) {
        map_put(&manifest->template_by_name,
                names_intern(names, slice_of(attribute(attributes, "tid"))),
                (uint32_t)manifest->templates.count);
        ARRAY_PUSH(manifest->templates, NULL);
        manifest->last_field = NULL;
        manifest->takes_fields = true;
    } else if (strcmp(element, "valueMap") == 0 || strcmp(element, "bitMap") == 0) {
        map_put(&manifest->map_by_name,
                names_intern(names, slice_of(attribute(attributes, "name"))),
                (uint32_t)manifest->maps.count);
        ARRAY_PUSH(manifest->maps, (Text){0});
        manifest->maps_bits = *element == 'b';
    } else if (strcmp(element, "map") == 0) {
        add_choice(manifest, attributes);
    } else if (strcmp(element, "data") == 0) {
        add_field(manifest, attributes);
    } else {
        manifest->takes_fields = false;
    }
}

/* A manifest that breaks off still names the events before the break. */
static void parse(Descriptions *descriptions, DescribedProvider *provider)
{
    Manifest manifest = {.descriptions = descriptions, .provider = provider};
    XML_Parser parser = XML_ParserCreate("UTF-8");
    if (!parser)
        alloc_fail();
    XML_SetUserData(parser, &manifest);
    XML_SetStartElementHandler(parser, on_element);
    XML_Parse(parser, text_str(&provider->manifest), (int)provider->manifest.len, true);
    XML_ParserFree(parser);
    for (size_t i = 0; i < manifest.events.count; i++) {
        const ManifestEvent *event = &manifest.events.items[i];
        uint32_t template = map_get(&manifest.template_by_name, event->template);
        const Field *fields =
            template <manifest.templates.count ? manifest.templates.items[template] : NULL;
        descriptions_add(descriptions, provider->guid, event->id, event->version,
                         (Description){event->name, fields});
    }
    provider->has_manifest = manifest.events.count > 0;
    ARRAY_FREE(manifest.events);
    ARRAY_FREE(manifest.templates);
    map_free(&manifest.template_by_name);
    for (size_t i = 0; i < manifest.maps.count; i++)
        text_free(&manifest.maps.items[i]);
    ARRAY_FREE(manifest.maps);
    map_free(&manifest.map_by_name);
}

void manifest_read_chunk(Descriptions *descriptions, const EtlRecord *record)
{
    enum { MAGIC = 0x5B, LARGEST_MANIFEST = 16 * 1024 * 1024 };
    Cursor payload = record->payload;
    cursor_take(&payload, 3); /* format and version */
    unsigned magic = cursor_u8(&payload);
    unsigned total = cursor_u16(&payload);
    unsigned number = cursor_u16(&payload);
    DescribedProvider *provider = descriptions_provider(descriptions, record->guid);
    if (payload.failed || magic != MAGIC || provider->has_manifest ||
        (number && number != provider->chunks) || provider->manifest.len > LARGEST_MANIFEST)
        return;
    text_truncate(&provider->manifest, number ? provider->manifest.len : 0);
    text_add_slice(&provider->manifest, cursor_slice(&payload, cursor_left(&payload)));
    provider->chunks = number + 1;
    if (provider->chunks == total) {
        parse(descriptions, provider);
        text_free(&provider->manifest);
    }
}

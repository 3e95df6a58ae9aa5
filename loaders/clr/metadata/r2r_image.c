#include "loaders/clr/metadata/r2r_image.h"

#include "loaders/clr/metadata/native_format.h"

enum { SECTION_ENTRY_BYTES = 12, IMPORT_SECTION_BYTES = 20, MOST_SECTIONS = 256 };

enum {
    CHECK_TYPE_LAYOUT = 0x2A,
    CHECK_FIELD_OFFSET = 0x2B,
    CHECK_INSTRUCTION_SETS = 0x30,
    CHECK_OVERRIDE = 0x33,
    CHECK_IL_BODY = 0x35,
    NAMES_MODULE = 0x80,
};

static void read_core_header(R2rImage *r2r, Cursor header)
{
    r2r->flags = cursor_u32(&header);
    uint32_t count = cursor_u32(&header);
    r2r->sections =
        cursor_slice(&header, (uint64_t)MIN(count, MOST_SECTIONS) * SECTION_ENTRY_BYTES);
    r2r->failed = header.failed || count > MOST_SECTIONS;
}

static bool read_header(R2rImage *r2r, const Image *image, Cursor header)
{
    enum { SIGNATURE = 0x525452 };
    *r2r = (R2rImage){.image = image};
    if (cursor_u32(&header) != SIGNATURE)
        return false;
    r2r->major = cursor_u16(&header);
    r2r->minor = cursor_u16(&header);
    read_core_header(r2r, header);
    return true;
}

bool r2r_image_open(R2rImage *r2r, const Image *image)
{
    enum { NATIVE_HEADER_AT = 64 };
    Cursor cli = cursor_from(image_directory(image, DIRECTORY_CLI), NATIVE_HEADER_AT);
    uint32_t address = cursor_u32(&cli);
    bool found = read_header(r2r, image, image_at_address(image, address));
    r2r->failed |= address && !found;
    return address != 0;
}

/* The header is the file's only export. */
bool r2r_image_open_composite(R2rImage *r2r, const Image *image)
{
    enum { ADDRESSES_AT = 28 };
    Cursor exports = cursor_from(image_directory(image, DIRECTORY_EXPORTS), ADDRESSES_AT);
    Cursor addresses = image_at_address(image, cursor_u32(&exports));
    return read_header(r2r, image, image_at_address(image, cursor_u32(&addresses)));
}

bool r2r_image_open_component(R2rImage *component, const R2rImage *composite, Slice module_id)
{
    enum { ID_BYTES = 16, RANGE_BYTES = 8 };
    *component = *composite;
    Cursor ids = r2r_image_section(component, R2R_MANIFEST_IDS);
    for (Cursor list = r2r_image_section(component, R2R_COMPONENTS); cursor_left(&list);) {
        cursor_take(&list, RANGE_BYTES); /* its CLI header */
        Cursor header = image_take_range(composite->image, &list);
        if (slice_equal(cursor_slice(&ids, ID_BYTES), module_id) && !ids.failed) {
            read_core_header(component, header);
            return true;
        }
    }
    return false;
}

Cursor r2r_image_section(R2rImage *r2r, R2rSection type)
{
    for (size_t at = 0; at < r2r->sections.len; at += SECTION_ENTRY_BYTES) {
        Cursor entry = cursor_at(r2r->sections, at);
        Cursor size = cursor_from(entry, SECTION_ENTRY_BYTES - 4);
        if (cursor_u32(&entry) != type || !cursor_u32(&size))
            continue;
        Cursor section = image_take_range(r2r->image, &entry);
        r2r->failed |= section.failed;
        return section;
    }
    return (Cursor){0};
}

typedef struct {
    bool is_eager;
    Cursor signatures; /* an address for each slot */
} Imports;

static Imports imports_at(R2rImage *r2r, Cursor list, uint64_t index)
{
    enum { EAGER = 1 };
    Cursor entry = cursor_from(list, index * IMPORT_SECTION_BYTES + 4);
    uint32_t size = cursor_u32(&entry);
    Imports imports = {.is_eager = cursor_u16(&entry) & EAGER};
    cursor_u8(&entry); /* type */
    uint32_t slot_size = cursor_u8(&entry);
    Cursor signatures = image_at_address(r2r->image, cursor_u32(&entry));
    imports.signatures = cursor_part(&signatures, slot_size ? 4 * (uint64_t)(size / slot_size) : 0);
    r2r->failed |= entry.failed;
    return imports;
}

static void read_fixup(R2rImage *r2r, Cursor *slots, CompiledMethod *method)
{
    enum { MOST_SETS = 512, SETS_KEPT = 64 };
    Cursor signature = image_at_address(r2r->image, cursor_u32(slots));
    unsigned kind = cursor_u8(&signature) & (NAMES_MODULE - 1);
    method->checks_others |= kind == CHECK_TYPE_LAYOUT || kind == CHECK_FIELD_OFFSET ||
                             kind == CHECK_OVERRIDE || kind == CHECK_IL_BODY;
    uint32_t count = kind == CHECK_INSTRUCTION_SETS ? cursor_compressed(&signature) : 0;
    for (uint32_t i = 0; i < MIN(count, MOST_SETS); i++) {
        uint32_t set = cursor_compressed(&signature);
        if (set >> 1 < SETS_KEPT)
            *(set & 1 ? &method->assumes.present : &method->assumes.absent) |= 1ULL << (set >> 1);
    }
    r2r->failed |= slots->failed || signature.failed;
}

InstructionSets r2r_image_assumptions(R2rImage *r2r)
{
    CompiledMethod all = {0};
    Cursor list = r2r_image_section(r2r, R2R_IMPORTS);
    for (size_t i = 0; i < MIN(list.size / IMPORT_SECTION_BYTES, MOST_SECTIONS); i++) {
        Imports imports = imports_at(r2r, list, i);
        while (imports.is_eager && cursor_left(&imports.signatures) && !r2r->failed)
            read_fixup(r2r, &imports.signatures, &all);
    }
    return all.assumes;
}

/* Sections, each with its slots. All but the first of each are steps, and a step of 0 ends them. */
static void read_fixups(R2rImage *r2r, Cursor fixups, CompiledMethod *method)
{
    enum { MOST_HALVES = 1 << 16 };
    Cursor list = r2r_image_section(r2r, R2R_IMPORTS);
    size_t half = 0;
    uint64_t section = native_format_nibbles(&fixups, &half);
    for (uint32_t step = 1; step && !r2r->failed; section += step) {
        Imports imports = imports_at(r2r, list, section);
        uint64_t slot = native_format_nibbles(&fixups, &half);
        for (; step && !r2r->failed; slot += step) {
            Cursor address = cursor_from(imports.signatures, 4 * slot);
            read_fixup(r2r, &address, method);
            step = native_format_nibbles(&fixups, &half);
            r2r->failed |= fixups.failed || half > MOST_HALVES;
        }
        step = native_format_nibbles(&fixups, &half);
    }
}

/* The machine is mixed with a number for the operating system. Only on x64 has a function an end.
 */
static size_t function_bytes(const Image *image)
{
    enum { X64 = 0x8664 };
    static const uint16_t systems[] = {0, 0x7B79, 0x4644, 0xADC4, 0x1993, 0x1992};
    for (size_t i = 0; i < COUNT_OF(systems); i++)
        if ((image->machine ^ systems[i]) == X64)
            return 12;
    return 8;
}

void r2r_image_read_entry(R2rImage *r2r, Cursor entry, CompiledMethod *method)
{
    enum { HAS_FIXUPS = 1, SHARES_FIXUPS = 2 };
    uint32_t id = native_format_number(&entry);
    if (id & HAS_FIXUPS && id & SHARES_FIXUPS) {
        uint64_t position = entry.pos;
        native_format_seek(&entry, position - native_format_number(&entry));
    }
    if (id & HAS_FIXUPS)
        read_fixups(r2r, entry, method);
    Cursor function = cursor_from(r2r_image_section(r2r, R2R_FUNCTIONS),
                                  (id >> (id & HAS_FIXUPS ? 2 : 1)) * function_bytes(r2r->image));
    method->address = cursor_u32(&function);
    r2r->failed |= entry.failed || function.failed;
}

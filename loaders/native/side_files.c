/* Source files, and the two maps that IL2CPP can write beside them. */
#include <md5.h>
#include <sha1.h>
#include <sha2.h>
#include <strings.h>

#include "loaders/io/json.h"
#include "loaders/io/late_progress.h"
#include "loaders/io/line_reader.h"
#include "loaders/io/scan.h"
#include "loaders/native/store.h"

enum { LARGEST_SOURCE = 256 * 1024 * 1024 };

typedef struct {
    Slice symbol;
    MappedMethod method;
} MethodRow;

struct SideFiles {
    bool read_methods, read_lines;
    ARRAY(MethodRow) methods;
    Map method_by_symbol;
    JsonDocument lines;
    ARRAY(SourceText *) sources;
    Map source_by_content;
};

static SideFiles *side_files_of(FileStore *store)
{
    if (!store->side_files)
        store->side_files = xcalloc(1, sizeof *store->side_files);
    return store->side_files;
}

void side_files_free(SideFiles *files)
{
    if (!files)
        return;
    for (size_t i = 0; i < files->sources.count; i++)
        ARRAY_FREE(files->sources.items[i]->lines);
    ARRAY_FREE(files->sources);
    ARRAY_FREE(files->methods);
    map_free(&files->method_by_symbol);
    map_free(&files->source_by_content);
    if (files->lines.root)
        json_free(&files->lines);
    free(files);
}

static Slice take_field(Slice *line)
{
    Slice field = slice_trim(slice_take_until(line, "\t"));
    bool quoted = field.len > 1 && slice_starts(field, "\"") && slice_ends(field, "\"");
    return quoted ? (Slice){field.data + 1, field.len - 2} : field;
}

typedef bool (*MapReader)(FileStore *store, Source *source, Error *error);

static void read_map(FileStore *store, Found *found, const char *role, MapReader read)
{
    Error error;
    OpenFile file = found_open(found, &error);
    bool ok = file.fd >= 0;
    if (ok) {
        Source source = source_from_fd(file.fd, found->path, &LATE_PROGRESS);
        ok = read(store, &source, &error);
        source_close(&source);
        open_file_close(&file);
        found_use(found, role, &store->base);
    }
    if (!ok)
        ARRAY_PUSH(store->base.bad_maps,
                   arena_printf(&store->base.arena, "%s: %s", found->name, error.message));
}

/* Keeps the good rows even when it fails. */
static bool read_method_rows(FileStore *store, LineReader *lines, Error *error)
{
    SideFiles *files = store->side_files;
    uint64_t first_bad = 0;
    for (Slice line; line_reader_next_filled(lines, &line);) {
        line = (Slice){arena_copy(&store->base.arena, line.data, line.len), line.len};
        MethodRow row = {.symbol = take_field(&line)};
        row.method.signature = take_field(&line);
        row.method.assembly = take_field(&line);
        if (!slice_ends(row.method.signature, ")")) {
            first_bad = first_bad ? first_bad : lines->number;
            continue;
        }
        uint32_t *id =
            map_slot(&files->method_by_symbol, map_hash_bytes(row.symbol.data, row.symbol.len, 0));
        if (*id == NO_ID) {
            *id = (uint32_t)files->methods.count;
            ARRAY_PUSH(files->methods, row);
        }
    }
    return line_reader_check(lines, error) &&
           (!first_bad ||
            line_error(error, first_bad,
                       "not a symbol and a signature with a tab between them, so some names may "
                       "be guesses; use the file as IL2CPP wrote it"));
}

static bool read_method_map(FileStore *store, Source *source, Error *error)
{
    LineReader lines = line_reader_open(source);
    bool ok = read_method_rows(store, &lines, error);
    line_reader_free(&lines);
    return ok;
}

/* A symbol's hash is of its method, so the map of another build may lack it but cannot mislead. */
static bool mapped_method(NativeStore *base, Slice symbol, MappedMethod *out)
{
    FileStore *store = (FileStore *)base;
    SideFiles *files = side_files_of(store);
    if (!files->read_methods && work_state() != WORK_DISCARDED) {
        size_t bad_maps = base->bad_maps.count;
        FoundList found = {0};
        finder_find(&store->finder, slice_of("MethodMap.tsv"), &found);
        finder_add_renamed(&store->finder, slice_of("MethodMap.tsv"), &found);
        for (size_t i = 0; i < found.count; i++)
            read_map(store, found.items[i], "method-map", read_method_map);
        ARRAY_FREE(found);
        files->read_methods = work_state() != WORK_DISCARDED;
        base->bad_maps.count = files->read_methods ? base->bad_maps.count : bad_maps;
    }
    uint32_t id = map_get(&files->method_by_symbol, map_hash_bytes(symbol.data, symbol.len, 0));
    const MethodRow *row = id < files->methods.count ? &files->methods.items[id] : NULL;
    if (!row || !slice_equal(row->symbol, symbol))
        return false;
    *out = row->method;
    return true;
}

static bool has_checksum(Slice text, Slice checksum)
{
    char digest[SHA256_DIGEST_STRING_LENGTH] = "";
    const uint8_t *bytes = (const uint8_t *)text.data;
    if (checksum.len == MD5_DIGEST_LENGTH)
        MD5Data(bytes, text.len, digest);
    else if (checksum.len == SHA1_DIGEST_LENGTH)
        SHA1Data(bytes, text.len, digest);
    else
        SHA256Data(bytes, text.len, digest);
    Text stated = {0};
    for (size_t i = 0; i < checksum.len; i++)
        text_printf(&stated, "%02x", (uint8_t)checksum.data[i]);
    bool equal = strcmp(text_str(&stated), digest) == 0;
    text_free(&stated);
    return equal;
}

/* Git may have changed the ends of its lines since the build. */
static bool is_same_source(Slice text, Slice checksum)
{
    if (!checksum.len || has_checksum(text, checksum))
        return true;
    bool has_returns = slice_has(text, "\r\n");
    Text other = {0};
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] == '\n' && !has_returns)
            text_add_char(&other, '\r');
        if (text.data[i] != '\r')
            text_add_char(&other, text.data[i]);
    }
    bool same = has_checksum(text_slice(&other), checksum);
    text_free(&other);
    return same;
}

static void take_source(FileStore *store, Slice bytes, const SourceFile *wanted, SourceText *out)
{
    LineReader reader = line_reader_of_bytes(bytes);
    out->problem = NULL;
    out->verified = wanted->checksum.len > 0;
    for (Slice line; line_reader_next(&reader, &line);)
        ARRAY_PUSH(out->lines,
                   (Slice){arena_copy(&store->base.arena, line.data, line.len), line.len});
    line_reader_free(&reader);
}

static void try_source(FileStore *store, Found *found, const SourceFile *wanted, SourceText *out)
{
    Error error = {"it is too large, or cannot be read"};
    OpenFile file = found_open(found, &error);
    Text bytes = {0};
    bool ok = file.fd >= 0 && file.size <= LARGEST_SOURCE &&
              open_file_read(&file, 0, text_room(&bytes, (size_t)file.size), (size_t)file.size);
    Slice text = {bytes.data, ok ? (size_t)file.size : 0};
    ok = ok && (is_same_source(text, wanted->checksum) ||
                error_set(&error, "it is not the file that was compiled, as its checksum differs"));
    out->problem =
        ok ? NULL : arena_printf(&store->base.arena, "%s: %s", found->name, error.message);
    if (ok) {
        take_source(store, text, wanted, out);
        found_use(found, "source", &store->base);
    }
    text_free(&bytes);
    open_file_close(&file);
}

static const SourceText *source(NativeStore *base, const SourceFile *file)
{
    FileStore *store = (FileStore *)base;
    SideFiles *files = side_files_of(store);
    uint64_t key = map_hash_bytes(file->path, strlen(file->path),
                                  map_hash_bytes(file->checksum.data, file->checksum.len, 0));
    uint32_t known = map_get(&files->source_by_content, key);
    if (known < files->sources.count)
        return files->sources.items[known];
    static const SourceText unread = {.problem = "it was not read"};
    if (work_report(0, 0) == WORK_DISCARDED)
        return &unread;
    SourceText *text = arena_alloc(&store->base.arena, sizeof *text);
    ARRAY_PUSH(files->sources, text);

    Slice name = slice_file_name(slice_of(file->path));
    text->problem = arena_printf(
        &store->base.arena,
        file->checksum.len
            ? "%s was not found; name its folder with --symbols"
            : "%s has no checksum in the symbols; to see it, name its folder with --symbols",
        name.data);
    FoundList found = {0};
    Text embedded = {0};
    if (managed_pdbs_source(&store->managed, file->checksum, &embedded) &&
        has_checksum(text_slice(&embedded), file->checksum))
        take_source(store, text_slice(&embedded), file, text);
    text_free(&embedded);
    finder_find(&store->finder, name, &found);
    if (file->checksum.len)
        finder_add_recorded(&store->finder, file->path, &found);
    for (size_t i = 0; i < found.count && text->problem; i++)
        try_source(store, found.items[i], file, text);
    ARRAY_FREE(found);
    if (work_state() != WORK_DISCARDED)
        map_put(&files->source_by_content, key, (uint32_t)files->sources.count - 1);
    return text;
}

static size_t nearness_to_symbols(const FileStore *store, const Found *found)
{
    size_t longest = 0;
    for (size_t i = 0; i < store->modules.count; i++) {
        const char *file = store->modules.items[i]->base.file;
        size_t len = 0;
        while (file && file[len] && file[len] == found->name[len])
            len++;
        longest = MAX(longest, len);
    }
    return longest;
}

static const cJSON *members_of(const cJSON *object)
{
    return object && cJSON_IsObject(object) ? object->child : NULL;
}

static bool parse_line_map(FileStore *store, Source *source, Error *error)
{
    if (!json_read(source, &store->side_files->lines, error))
        return false;
    const cJSON *root = store->side_files->lines.root;
    bool ok = cJSON_IsObject(root);
    for (const cJSON *generated = members_of(root); generated; generated = generated->next) {
        ok &= cJSON_IsObject(generated);
        for (const cJSON *managed = members_of(generated); managed; managed = managed->next)
            ok &= cJSON_IsObject(managed);
    }
    return ok || error_set(error, "it does not map C++ files to C# files and their lines; use the "
                                  "file as IL2CPP wrote it");
}

/* The file has nothing that ties it to a build, so of several the one nearest the PDB is read. */
static void read_line_map(FileStore *store)
{
    FoundList found = {0};
    finder_find(&store->finder, slice_of("LineNumberMappings.json"), &found);
    Found *nearest = NULL;
    for (size_t i = 0; i < found.count; i++)
        if (!nearest ||
            nearness_to_symbols(store, found.items[i]) > nearness_to_symbols(store, nearest))
            nearest = found.items[i];
    ARRAY_FREE(found);
    if (nearest)
        read_map(store, nearest, "line-map", parse_line_map);
}

/* { "C++ path": { "C# path": { "C++ line": C# line } } } */
static ManagedLine mapped_line(NativeStore *base, const SourceFile *file, uint32_t from,
                               uint32_t to)
{
    FileStore *store = (FileStore *)base;
    SideFiles *files = side_files_of(store);
    if (!files->read_lines && work_state() != WORK_DISCARDED) {
        size_t bad_maps = base->bad_maps.count;
        read_line_map(store);
        files->read_lines = files->lines.root || work_state() != WORK_DISCARDED;
        base->bad_maps.count = files->read_lines ? base->bad_maps.count : bad_maps;
    }
    const char *name = slice_file_name(slice_of(file->path)).data;
    const cJSON *generated = members_of(files->lines.root);
    while (generated && strcasecmp(slice_file_name(slice_of(generated->string)).data, name) != 0)
        generated = generated->next;
    ManagedLine best = {0};
    for (const cJSON *managed = members_of(generated); managed; managed = managed->next) {
        for (const cJSON *pair = members_of(managed); pair; pair = pair->next) {
            uint64_t line = 0;
            double number = json_as_number(pair);
            if (scan_whole(slice_of(pair->string), &line) && line >= from && line <= to &&
                number >= 1 && number <= UINT32_MAX) {
                from = (uint32_t)line;
                best = (ManagedLine){managed->string, (uint32_t)number};
            }
        }
    }
    return best;
}

void side_files_attach(FileStore *store)
{
    store->base.mapped_method = mapped_method;
    store->base.source = source;
    store->base.mapped_line = mapped_line;
}

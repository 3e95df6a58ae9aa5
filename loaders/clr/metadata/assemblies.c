#include "loaders/clr/metadata/assemblies.h"

#include <dirent.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

#include "loaders/clr/metadata/r2r_code.h"
#include "model/pgo/names.h"

enum { DEEPEST_FOLDER = 6, MOST_FORWARDS = 8, EXTENSION_LEN = 4 };

typedef struct {
    AssemblySet provider;
    Names *names;
    Arena arena;
    const char *key; /* its paths */
    ARRAY(Assembly) files;
    Map file_by_name; /* to an index, or one of the two below */
    IdList searched;  /* for methods without an assembly: one file for each name */
    bool knows_searched;
    uint32_t level; /* that is being listed */
    Text joined;
    R2rReader r2r;
} Set;

enum { NO_FILE = INT32_MAX, UNUSABLE_FILE = INT32_MAX - 1 };

typedef struct {
    AssemblyStore provider;
    Names *names;
    ARRAY(Set *) sets;
} OpenAssemblies;

static Slice stem_of(const char *path)
{
    Slice name = slice_file_name(slice_of(path));
    return slice_until(name, slice_find_last(name, '.'));
}

/* As the compiler does, it goes by the file's name. */
static uint32_t file_named(Set *set, NameId name)
{
    uint32_t *found = map_slot(&set->file_by_name, name);
    if (*found != NO_ID)
        return *found;
    Slice wanted = names_slice(set->names, name);
    *found = NO_FILE;
    Assembly *chosen = NULL;
    for (uint32_t i = 0; i < set->files.count; i++) {
        Assembly *file = &set->files.items[i];
        if (chosen && (chosen->has_rival || file->level != chosen->level))
            break;
        if (file->name != name && !slice_equal_in_any_case(stem_of(file->path), wanted))
            continue;
        bool is_usable = assembly_read(file, set->names);
        if (chosen) {
            chosen->has_rival = is_usable && !slice_equal(file->image.file, chosen->image.file);
        } else {
            *found = is_usable ? i : UNUSABLE_FILE;
            chosen = is_usable ? file : NULL;
        }
    }
    return *found;
}

static Lookup find_file(Set *set, NameId name, Assembly **assembly)
{
    uint32_t index = file_named(set, name);
    if (index >= UNUSABLE_FILE)
        return index == NO_FILE ? LOOKUP_NO_ASSEMBLY : LOOKUP_UNREADABLE;
    *assembly = &set->files.items[index];
    return (*assembly)->has_rival ? LOOKUP_SEVERAL_BUILDS : LOOKUP_FOUND;
}

static Lookup find_in_assembly(Set *set, const ProfileMethod *method, MethodIls *out)
{
    Slice type_name = profile_type_definition(names_slice(set->names, method->type));
    NameId home = method->assembly;
    for (int forwards = 0; forwards < MOST_FORWARDS; forwards++) {
        Assembly *assembly = NULL;
        Lookup lookup = find_file(set, home, &assembly);
        if (lookup != LOOKUP_FOUND)
            return lookup;
        Token type = assembly_type(assembly, type_name);
        if (type == NO_ID)
            break;
        if (token_table(type) == TABLE_TYPE_DEF)
            return assembly_find_method(assembly, type, names_slice(set->names, method->member),
                                        method, out);
        home = names_intern(set->names, image_string(&assembly->image, type, ASSEMBLY_REF_NAME));
    }
    return LOOKUP_NO_TYPE;
}

static void list_searched(Set *set)
{
    for (uint32_t i = 0; i < set->files.count && !set->knows_searched; i++)
        if (file_named(set, names_intern(set->names, stem_of(set->files.items[i].path))) == i)
            ARRAY_PUSH(set->searched, i);
    set->knows_searched = true;
}

/* A text dump names no assembly, and the member of an explicit interface holds dots, so the type
 * may end at any of them. */
static Lookup find_anywhere(Set *set, const ProfileMethod *method, MethodIls *out, NameId *home)
{
    list_searched(set);
    text_clear(&set->joined);
    text_add_slice(&set->joined, profile_type_definition(names_slice(set->names, method->type)));
    text_printf(&set->joined, ".%s", names_text(set->names, method->member));
    Slice joined = text_slice(&set->joined);
    Lookup best = LOOKUP_NO_ASSEMBLY;
    for (size_t dot = 0; dot < joined.len && best == LOOKUP_NO_ASSEMBLY; dot++) {
        for (size_t i = 0; joined.data[dot] == '.' && i < set->searched.count; i++) {
            Assembly *assembly = &set->files.items[set->searched.items[i]];
            Token type = assembly_type(assembly, slice_until(joined, dot));
            if (token_table(type) != TABLE_TYPE_DEF)
                continue;
            Lookup lookup = assembly->has_rival
                                ? LOOKUP_SEVERAL_BUILDS
                                : assembly_find_method(assembly, type, slice_from(joined, dot + 1),
                                                       method, out);
            /* A type can share its name with a namespace, so only the likeliest end is proof. */
            bool is_likeliest = joined.len - dot - 1 == names_slice(set->names, method->member).len;
            if (best != LOOKUP_FOUND && (lookup != LOOKUP_NO_METHOD || is_likeliest)) {
                best = lookup;
                *home = assembly->name;
            }
        }
    }
    return best;
}

static Lookup find(AssemblySet *self, const ProfileMethod *method, MethodIls *out, NameId *home)
{
    *home = method->assembly;
    return method->assembly ? find_in_assembly((Set *)self, method, out)
                            : find_anywhere((Set *)self, method, out, home);
}

static Assembly *assembly_named(void *set, NameId name)
{
    Assembly *assembly = NULL;
    return find_file(set, name, &assembly) == LOOKUP_FOUND ? assembly : NULL;
}

Assembly *assemblies_named(AssemblySet *self, NameId name)
{
    return assembly_named(self, name);
}

Assembly *assemblies_with_type(AssemblySet *self, Slice type)
{
    Set *set = (Set *)self;
    Assembly *found = NULL;
    list_searched(set);
    for (size_t i = 0; i < set->searched.count; i++) {
        Assembly *assembly = &set->files.items[set->searched.items[i]];
        if (token_table(assembly_type(assembly, type)) != TABLE_TYPE_DEF)
            continue;
        if (found || assembly->has_rival)
            return NULL;
        found = assembly;
    }
    return found;
}

static Lookup find_code(AssemblySet *self, NameId name, const AssemblyCode **code)
{
    Set *set = (Set *)self;
    Assembly *assembly = NULL;
    Lookup lookup = find_file(set, name, &assembly);
    if (lookup == LOOKUP_FOUND)
        *code = r2r_code_of(&set->r2r, assembly);
    return lookup;
}

static bool is_assembly_name(const char *name)
{
    const char *extension = slice_from(slice_of(name), strlen(name) - EXTENSION_LEN).data;
    return strcasecmp(extension, ".dll") == 0 || strcasecmp(extension, ".exe") == 0;
}

typedef ARRAY(const char *) AssemblyPaths;

static void list_folder(Set *set, const char *folder, AssemblyPaths *subfolders)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        struct stat status;
        const char *name = entries[i]->d_name;
        const char *path = arena_printf(&set->arena, "%s/%s", folder, name);
        if (name[0] != '.' && lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            ARRAY_PUSH(*subfolders, path);
        else if (is_assembly_name(name) && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            ARRAY_PUSH(set->files, (Assembly){.path = path, .level = set->level});
        free(entries[i]);
    }
    free(entries);
}

/* Level by level, so that a folder's own copy of an assembly comes before those below it. */
static void list_tree(Set *set, const char *root)
{
    AssemblyPaths folders = {0};
    ARRAY_PUSH(folders, root);
    size_t next = 0;
    for (int depth = 0; depth < DEEPEST_FOLDER; depth++, set->level++)
        for (size_t end = folders.count; next < end; next++)
            list_folder(set, folders.items[next], &folders);
    ARRAY_FREE(folders);
}

static bool list_path(Set *set, const char *path, IdList *named_files, Error *error)
{
    struct stat status;
    size_t before = set->files.count;
    if (stat(path, &status) != 0)
        return error_set(error, "%s: cannot open: %s; name a folder of assemblies", path,
                         strerror(errno));
    if (S_ISDIR(status.st_mode)) {
        list_tree(set, path);
    } else if (S_ISREG(status.st_mode)) {
        ARRAY_PUSH(*named_files, (uint32_t)before);
        ARRAY_PUSH(set->files,
                   (Assembly){.path = arena_strdup(&set->arena, path), .level = set->level++});
    }
    return set->files.count > before ||
           error_set(error, "%s: holds no .dll or .exe file; name the build's output folder", path);
}

static void set_free(Set *set)
{
    for (size_t i = 0; i < set->files.count; i++)
        assembly_free(&set->files.items[i]);
    r2r_code_free(&set->r2r);
    ARRAY_FREE(set->files);
    ARRAY_FREE(set->searched);
    map_free(&set->file_by_name);
    arena_free(&set->arena);
    text_free(&set->joined);
    free(set);
}

static bool fill_set(Set *set, const char *const *paths, size_t count, Error *error)
{
    IdList named_files = {0};
    bool ok = true;
    for (size_t i = 0; i < count && ok; i++)
        ok = list_path(set, paths[i], &named_files, error);
    for (size_t i = 0; i < named_files.count && ok; i++) {
        Assembly *file = &set->files.items[named_files.items[i]];
        ok = assembly_read(file, set->names) ||
             error_set(error, "%s: not an assembly with IL; name the build's output folder",
                       file->path);
    }
    ARRAY_FREE(named_files);
    return ok;
}

static AssemblySet *open_set(AssemblyStore *self, const char *const *paths, size_t count,
                             Error *error)
{
    OpenAssemblies *store = (OpenAssemblies *)self;
    Set *set = xcalloc(1, sizeof *set);
    *set = (Set){{find, assembly_symbols, find_code},
                 store->names,
                 .key = "",
                 .r2r = {store->names, assembly_named, set}};
    for (size_t i = 0; i < count; i++)
        set->key = arena_printf(&set->arena, "%s%zu:%s", set->key, strlen(paths[i]), paths[i]);
    for (size_t i = 0; i < store->sets.count; i++) {
        if (strcmp(store->sets.items[i]->key, set->key) == 0) {
            set_free(set);
            return &store->sets.items[i]->provider;
        }
    }
    if (!fill_set(set, paths, count, error)) {
        set_free(set);
        return NULL;
    }
    ARRAY_PUSH(store->sets, set);
    return &set->provider;
}

static void free_store(AssemblyStore *self)
{
    OpenAssemblies *store = (OpenAssemblies *)self;
    for (size_t i = 0; i < store->sets.count; i++)
        set_free(store->sets.items[i]);
    ARRAY_FREE(store->sets);
    free(store);
}

AssemblyStore *assemblies_new_store(Names *names)
{
    OpenAssemblies *store = xcalloc(1, sizeof *store);
    *store = (OpenAssemblies){{open_set, free_store}, .names = names};
    return &store->provider;
}

#include "lab/mibc/trace_files.h"

#include <sys/stat.h>

#include "model/pgo/provenance.h"

TraceFiles trace_files_of(const Profile *profile, NamingFiles places)
{
    return (TraceFiles){profile, places,
                        xcalloc(profile->symbols->handles.modules.count, sizeof(TracedFile))};
}

void trace_files_free(TraceFiles *files)
{
    free(files->files);
}

static bool has_same_tokens(const Handles *handles, uint64_t module, const Assembly *assembly)
{
    for (size_t i = 0; i < handles->methods.count; i++) {
        const MethodHandle *method = &handles->methods.items[i];
        if (method->module == module && method->member && token_row(method->token) &&
            !method->is_dynamic &&
            !slice_equal(image_string(&assembly->image, method->token, METHOD_DEF_NAME),
                         names_slice(handles->names, method->member)))
            return false;
    }
    return true;
}

static bool predates_profile(const Profile *profile, const char *path)
{
    struct stat status;
    int64_t collected = 0;
    return profile->collected.text &&
           provenance_parse_moment(profile->collected.text, &collected) &&
           stat(path, &status) == 0 && status.st_ctime < collected;
}

static TracedFile judge(const Profile *profile, const ModuleHandle *module, Assembly *assembly)
{
    TracedFile file = {true, assembly, SAME_NAME};
    if (assembly && module->build)
        file.likeness = module->build == assembly->build ? SAME_BUILD : SAME_NAME;
    else if (assembly && has_same_tokens(&profile->symbols->handles, module->id, assembly))
        file.likeness = strcmp(assembly->path, names_text(profile->names, module->path)) == 0 &&
                                predates_profile(profile, assembly->path)
                            ? SAME_BUILD
                            : SAME_TOKENS;
    return file;
}

static TracedFile seek(const TraceFiles *files, const ModuleHandle *module)
{
    NamingFiles places = files->places;
    TracedFile given = judge(files->profile, module,
                             places.given ? assemblies_named(places.given, module->name) : NULL);
    const char *path = names_text(files->profile->names, module->path);
    struct stat status;
    if (given.likeness == SAME_BUILD || *path != '/' || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return given;
    Error unused;
    AssemblySet *set = places.store->open(places.store, &path, 1, &unused);
    TracedFile recorded =
        judge(files->profile, module, set ? assemblies_named(set, module->name) : NULL);
    return recorded.likeness > given.likeness ? recorded : given;
}

TracedFile trace_files_find(TraceFiles *files, uint64_t module)
{
    const Handles *handles = &files->profile->symbols->handles;
    uint32_t index = map_get(&handles->module_by_id, module);
    if (index == NO_ID)
        return (TracedFile){0};
    if (!files->files[index].is_sought)
        files->files[index] = seek(files, &handles->modules.items[index]);
    return files->files[index];
}

#include "loaders/clr/metadata/r2r_code.h"

#include "loaders/clr/metadata/native_format.h"
#include "loaders/clr/metadata/obstacles.h"
#include "loaders/clr/metadata/r2r_image.h"
#include "loaders/clr/metadata/r2r_names.h"
#include "model/core/sort.h"

typedef ARRAY(CompiledMethod) CompiledMethods;

struct R2rCode {
    AssemblyCode code;
    Assembly *assembly;
};

struct R2rComposite {
    char *path;
    Assembly file; /* it has no metadata, so only its bytes and its image are set */
    R2rImage r2r;
    bool is_sound;
    CompiledMethods instantiations, profiled; /* of all components */
};

/* The modules that the signatures of one image can name. */
typedef struct {
    R2rModules modules;
    R2rReader *reader;
    Assembly *own; /* NULL for a composite image */
    Image manifest;
    TypeNames manifest_types;
    bool counts_manifest;
} ImageModules;

static TypeNames *types_of(R2rReader *reader, Slice name)
{
    Assembly *assembly = reader->assembly_named(reader->context, names_intern(reader->names, name));
    return assembly ? &assembly->types : NULL;
}

/* Numbers count the assembly's references, then the manifest itself, then its references. */
static TypeNames *module_at(R2rModules *self, uint32_t number)
{
    ImageModules *modules = (ImageModules *)self;
    if (!number)
        return modules->own ? &modules->own->types
                            : types_of(modules->reader, slice_of("System.Private.CoreLib"));
    const Image *image = modules->own ? &modules->own->image : &modules->manifest;
    uint32_t own_count = modules->own ? image->tables[TABLE_ASSEMBLY_REF].row_count : 0;
    if (number > own_count) {
        image = &modules->manifest;
        number -= own_count + modules->counts_manifest;
    }
    if (!number)
        return &modules->manifest_types;
    return types_of(modules->reader,
                    image_string(image, token_of(TABLE_ASSEMBLY_REF, number), ASSEMBLY_REF_NAME));
}

static void read_table(R2rImage *r2r, R2rSection type, R2rModules *modules, CompiledMethods *out)
{
    Cursor table = r2r_image_section(r2r, type);
    IdList positions = {0};
    r2r->failed |= table.size && !native_format_list_entries(table, &positions);
    for (size_t i = 0; i < positions.count && !r2r->failed; i++) {
        CompiledMethod method = {.has_profile = type == R2R_PROFILES};
        native_format_seek(&table, positions.items[i]);
        bool is_named = r2r_names_read(modules, &table, &method);
        r2r->failed |= table.failed;
        if (is_named && type == R2R_INSTANTIATIONS)
            r2r_image_read_entry(r2r, table, &method);
        if (is_named)
            ARRAY_PUSH(*out, method);
    }
    ARRAY_FREE(positions);
}

static void read_tables(R2rReader *reader, R2rImage *r2r, Assembly *own,
                        CompiledMethods *instantiations, CompiledMethods *profiled)
{
    ImageModules modules = {{module_at, reader->names},
                            reader,
                            own,
                            .counts_manifest =
                                r2r->major > 6 || (r2r->major == 6 && r2r->minor > 2)};
    modules.manifest.strings = slice_of(""); /* for an image that has none */
    modules.manifest_types = (TypeNames){&modules.manifest, .names = reader->names};
    Cursor manifest = r2r_image_section(r2r, R2R_MANIFEST);
    r2r->failed |= manifest.size &&
                   !image_open_metadata(&modules.manifest, cursor_slice(&manifest, manifest.size));
    read_table(r2r, R2R_INSTANTIATIONS, &modules.modules, instantiations);
    read_table(r2r, R2R_PROFILES, &modules.modules, profiled);
    type_names_free(&modules.manifest_types);
}

/* `list` has the section of methods, and `r2r` their code: they differ in a composite image. */
static void read_methods(R2rImage *list, R2rImage *r2r, Assembly *assembly, CompiledMethods *out)
{
    Cursor array = r2r_image_section(list, R2R_METHODS);
    uint32_t count = native_format_array_length(array);
    r2r->failed |= list->failed || count > assembly->image.tables[TABLE_METHOD_DEF].row_count;
    for (uint32_t index = 0; index < count && !r2r->failed; index++) {
        Cursor entry = array;
        CompiledMethod method = {0};
        if (native_format_array_seek(&entry, index)) {
            r2r_names_of_token(&assembly->types, token_of(TABLE_METHOD_DEF, index + 1), 0, &method);
            r2r_image_read_entry(r2r, entry, &method);
            ARRAY_PUSH(*out, method);
        }
        r2r->failed |= entry.failed;
    }
}

static R2rComposite *composite_beside(R2rReader *reader, const Assembly *assembly, Slice name)
{
    Slice own = slice_of(assembly->path);
    Text path = {0};
    text_add_slice(&path, slice_until(own, own.len - slice_file_name(own).len));
    text_add_slice(&path, slice_file_name(name));
    R2rComposite *composite = NULL;
    for (size_t i = 0; i < reader->composites.count; i++)
        if (strcmp(reader->composites.items[i]->path, text_str(&path)) == 0)
            composite = reader->composites.items[i];
    if (!composite) {
        composite = xcalloc(1, sizeof *composite);
        ARRAY_PUSH(reader->composites, composite);
        composite->file.path = composite->path = xstrndup(text_str(&path), path.len);
        image_cli_header(&composite->file.image, assembly_read_bytes(&composite->file));
        composite->is_sound = r2r_image_open_composite(&composite->r2r, &composite->file.image);
        if (composite->is_sound)
            read_tables(reader, &composite->r2r, NULL, &composite->instantiations,
                        &composite->profiled);
    }
    text_free(&path);
    return composite;
}

static void add_those_of(NameId assembly, const CompiledMethods *all, CompiledMethods *out)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].names.assembly == assembly)
            ARRAY_PUSH(*out, all->items[i]);
}

static ImageState read_component(R2rReader *reader, R2rCode *self, R2rImage *stub,
                                 CompiledMethods *out)
{
    enum { ID_BYTES = 16 };
    Assembly *assembly = self->assembly;
    Cursor owner = r2r_image_section(stub, R2R_OWNER);
    Slice name = cursor_utf8(&owner);
    self->code.composite = names_intern(reader->names, name);
    R2rComposite *composite = composite_beside(reader, assembly, name);
    size_t id = image_cell(&assembly->image, token_of(TABLE_MODULE, 1), MODULE_ID) - 1;
    R2rImage component;
    if (!composite->is_sound ||
        !r2r_image_open_component(
            &component, &composite->r2r,
            slice_until(slice_from(assembly->image.guids, id * ID_BYTES), ID_BYTES)))
        return IMAGE_LACKS_COMPOSITE;
    self->code.assumes = r2r_image_assumptions(&composite->r2r);
    self->code.is_partial = composite->r2r.flags & R2R_PARTIAL;
    read_methods(&component, &composite->r2r, assembly, out);
    add_those_of(assembly->name, &composite->instantiations, out);
    add_those_of(assembly->name, &composite->profiled, out);
    return composite->r2r.failed ? IMAGE_DAMAGED : IMAGE_R2R;
}

static int by_identity(const Names *names, const CompiledMethod *a, const CompiledMethod *b)
{
    const NameId keys[][2] = {{a->names.assembly, b->names.assembly},
                              {a->names.type, b->names.type},
                              {a->names.member, b->names.member},
                              {a->names.signature, b->names.signature},
                              {a->names.arguments, b->names.arguments}};
    int order = COMPARE(a->token, b->token);
    for (size_t i = 0; !order && i < COUNT_OF(keys); i++)
        order = names_compare(names, keys[i][0], keys[i][1]);
    return order;
}

typedef struct {
    const Names *names;
    const CompiledMethod *methods;
} CompiledOrder;

static int code_before_profile(const void *context, uint32_t left, uint32_t right)
{
    const CompiledOrder *of = context;
    int order = by_identity(of->names, &of->methods[left], &of->methods[right]);
    return order ? order : COMPARE(of->methods[right].address, of->methods[left].address);
}

static void publish_methods(const Names *names, AssemblyCode *code, const CompiledMethods *found)
{
    uint32_t *order =
        sort_new_ids(found->count, code_before_profile, &(CompiledOrder){names, found->items});
    for (size_t i = 0; i < found->count; i++) {
        const CompiledMethod *method = &found->items[order[i]];
        code->has_profiles |= method->has_profile;
        if (method->has_profile && i &&
            by_identity(names, method, &found->items[order[i - 1]]) == 0)
            ARRAY_LAST(code->methods).has_profile = true;
        else
            ARRAY_PUSH(code->methods, *method);
    }
    free(order);
}

static void read_image(R2rReader *reader, R2rCode *self)
{
    AssemblyCode *code = &self->code;
    R2rImage r2r;
    if (!r2r_image_open(&r2r, &self->assembly->image))
        return;
    CompiledMethods found = {0};
    code->format = r2r.major;
    code->is_partial = r2r.flags & R2R_PARTIAL;
    code->shares_bubble =
        r2r.flags & R2R_COMPONENT || r2r_image_section(&r2r, R2R_MANIFEST_IDS).size;
    if (r2r.flags & R2R_COMPONENT && !r2r.failed) {
        code->state = read_component(reader, self, &r2r, &found);
    } else {
        code->assumes = r2r_image_assumptions(&r2r);
        read_methods(&r2r, &r2r, self->assembly, &found);
        read_tables(reader, &r2r, self->assembly, &found, &found);
        code->state = r2r.failed ? IMAGE_DAMAGED : IMAGE_R2R;
    }
    if (code->state == IMAGE_R2R)
        publish_methods(reader->names, code, &found);
    ARRAY_FREE(found);
}

static MethodDefinition define(const AssemblyCode *self, uint32_t token)
{
    return obstacles_of_method(((const R2rCode *)self)->assembly, token);
}

static bool has_type(const AssemblyCode *self, Slice name)
{
    return token_table(assembly_type(((const R2rCode *)self)->assembly, name)) == TABLE_TYPE_DEF;
}

const AssemblyCode *r2r_code_of(R2rReader *reader, Assembly *assembly)
{
    for (size_t i = 0; i < reader->codes.count; i++)
        if (reader->codes.items[i]->assembly == assembly)
            return &reader->codes.items[i]->code;
    R2rCode *self = xcalloc(1, sizeof *self);
    *self = (R2rCode){
        {assembly->path, assembly->name, assembly->build, .define = define, .has_type = has_type},
        assembly};
    ARRAY_PUSH(reader->codes, self);
    read_image(reader, self);
    return &self->code;
}

void r2r_code_free(R2rReader *reader)
{
    for (size_t i = 0; i < reader->codes.count; i++) {
        ARRAY_FREE(reader->codes.items[i]->code.methods);
        free(reader->codes.items[i]);
    }
    for (size_t i = 0; i < reader->composites.count; i++) {
        R2rComposite *composite = reader->composites.items[i];
        assembly_free(&composite->file);
        ARRAY_FREE(composite->instantiations);
        ARRAY_FREE(composite->profiled);
        free(composite->path);
        free(composite);
    }
    ARRAY_FREE(reader->codes);
    ARRAY_FREE(reader->composites);
}

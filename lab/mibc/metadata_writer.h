/* Builds an assembly that holds only references and global methods (ECMA-335, partition II). A
 * reference is made once, so equal tokens mean equal references. */
#pragma once

#include "loaders/clr/metadata/image.h"
#include "model/core/map.h"

typedef struct {
    Text bytes;
    Names *entries;
    IdList offsets; /* by an entry's id */
} MetadataHeap;

/* Start it zeroed. */
typedef struct {
    MetadataHeap strings, blobs, user_strings;
    IdList cells[TABLE_COUNT]; /* MOST_COLUMNS for each row */
    MetadataHeap rows;         /* whose offsets are tokens */
    Text code;
} MetadataWriter;

void metadata_writer_free(MetadataWriter *writer);

Token metadata_writer_assembly(MetadataWriter *writer, Slice name);
/* `scope` is an assembly, or the outer type. */
Token metadata_writer_type(MetadataWriter *writer, Token scope, Slice space, Slice name);
Token metadata_writer_type_spec(MetadataWriter *writer, Slice signature);
Token metadata_writer_member(MetadataWriter *writer, Token type, Slice name, Slice signature);
Token metadata_writer_method_spec(MetadataWriter *writer, Token member, Slice arguments);
Token metadata_writer_string(MetadataWriter *writer, Slice text);
Token metadata_writer_add_method(MetadataWriter *writer, const char *name, Slice il);

Token metadata_writer_assembly_of(const MetadataWriter *writer, Token type); /* of a TypeRef */
Slice metadata_writer_assembly_name(const MetadataWriter *writer, Token assembly);
/* Equal for two TypeRefs of one full name, whatever their assemblies. */
uint64_t metadata_writer_name_key(const MetadataWriter *writer, Token type);

/* Writes the PE file to an empty text. False when it would be larger than the format allows. */
bool metadata_writer_finish(MetadataWriter *writer, Text *out);

void metadata_add_number(Text *out, uint64_t value, size_t bytes); /* little-endian */
void metadata_add_compressed(Text *out, uint32_t value);

/* The metadata tables and method bodies of a managed PE file (ECMA-335, partition II). Reads
 * outside a table or a heap give zero or nothing, so a damaged file is safe to walk. */
#pragma once

#include "loaders/io/cursor.h"
#include "model/pgo/assemblies.h"

typedef enum {
    TABLE_MODULE = 0x00,
    TABLE_TYPE_REF = 0x01,
    TABLE_TYPE_DEF = 0x02,
    TABLE_FIELD = 0x04,
    TABLE_METHOD_DEF = 0x06,
    TABLE_PARAM = 0x08,
    TABLE_MEMBER_REF = 0x0A,
    TABLE_CUSTOM_ATTRIBUTE = 0x0C,
    TABLE_TYPE_SPEC = 0x1B,
    TABLE_ASSEMBLY = 0x20,
    TABLE_ASSEMBLY_REF = 0x23,
    TABLE_EXPORTED_TYPE = 0x27,
    TABLE_NESTED_CLASS = 0x29,
    TABLE_METHOD_SPEC = 0x2B,
    TABLE_DOCUMENT = 0x30, /* the first of a portable PDB's */
    TABLE_METHOD_DEBUG = 0x31,
    TABLE_CUSTOM_DEBUG = 0x37,
    TABLE_COUNT = 0x38,
    USER_STRING = 0x70,
} TableId;

/* Columns. */
enum { MODULE_ID = 2 };
enum { TYPE_REF_SCOPE, TYPE_NAME, TYPE_NAMESPACE, TYPE_DEF_BASE, TYPE_DEF_METHODS = 5 };
enum {
    METHOD_DEF_RVA,
    METHOD_DEF_IMPLEMENTATION,
    METHOD_DEF_FLAGS,
    METHOD_DEF_NAME,
    METHOD_DEF_SIGNATURE
};
enum { MEMBER_REF_PARENT, MEMBER_REF_NAME, MEMBER_REF_SIGNATURE };
enum { ATTRIBUTE_PARENT, ATTRIBUTE_CONSTRUCTOR };
enum { TYPE_SPEC_SIGNATURE };
enum { ASSEMBLY_NAME = 7 };
enum { ASSEMBLY_REF_MAJOR, ASSEMBLY_REF_MINOR, ASSEMBLY_REF_NAME = 6 };
enum { EXPORTED_NAME = 2, EXPORTED_NAMESPACE, EXPORTED_IMPLEMENTATION };
enum { NESTED_INNER, NESTED_OUTER };
enum { METHOD_SPEC_METHOD, METHOD_SPEC_ARGUMENTS };
enum { MOST_COLUMNS = 9 };

typedef enum { DIRECTORY_EXPORTS = 0, DIRECTORY_DEBUG = 6, DIRECTORY_CLI = 14 } PeDirectory;
/* The first holds "RSDS", the GUID that is a Module's build, an age and the PDB's path. */
typedef enum { DEBUG_PDB_ID = 2, DEBUG_EMBEDDED_PDB = 17 } DebugEntry;

/* The table in the high byte, and the row, from 1, below it. */
typedef uint32_t Token;

typedef struct {
    const uint8_t *rows;
    uint32_t row_count;
    uint8_t column_starts[MOST_COLUMNS + 1];
    uint8_t column_indexes[MOST_COLUMNS]; /* which kind of index each is, if it is one */
    uint8_t row_size;
} MetadataTable;

typedef struct {
    Slice file; /* borrowed */
    uint16_t machine;
    Slice sections, directories, strings, user_strings, blobs, guids;
    Slice pdb; /* a portable PDB's own stream, which starts with its GUID */
    MetadataTable tables[TABLE_COUNT];
} Image;

static inline Token token_of(TableId table, uint32_t row)
{
    return (uint32_t)table << 24 | (row & 0xFFFFFF);
}

static inline TableId token_table(Token token)
{
    return (TableId)(token >> 24);
}

static inline uint32_t token_row(Token token)
{
    return token & 0xFFFFFF;
}

/* The bytes from the CLI header on, for which the start of a file is enough. Failed if none. */
Cursor image_cli_header(Image *image, Slice file);
bool image_open(Image *image, Slice file, Error *error);
/* Metadata alone, from its root on. The image must have no tables yet. */
bool image_open_metadata(Image *image, Slice metadata);

/* Each is failed when the file lacks those bytes. The first runs to the end of the file. */
Cursor image_at_address(const Image *image, uint32_t address);
Cursor image_take_range(const Image *image, Cursor *entry); /* an address, then a size */
Cursor image_directory(const Image *image, PeDirectory directory);
Cursor image_debug_entry(const Image *image, DebugEntry type);

bool image_has_row(const Image *image, Token token);
/* A coded index is given as a token. */
uint32_t image_cell(const Image *image, Token token, unsigned column);
/* The reverse, for a whole row of an image with wide heaps and these counts of rows. */
void image_encode_row(const uint32_t *counts, TableId table, const uint32_t *cells, Text *out);
Slice image_string(const Image *image, Token token, unsigned column);
Cursor image_blob(const Image *image, Token token, unsigned column);
void image_add_user_string(const Image *image, Token token, Text *out);

Token image_type_of_method(const Image *image, Token method); /* of a MethodDef */
bool image_method_body(const Image *image, Token method, Arena *arena, MethodIl *il);

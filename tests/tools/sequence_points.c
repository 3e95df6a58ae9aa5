/* Prints every sequence point of a portable PDB, for comparison with another reader. */
#include <fcntl.h>
#include <stdio.h>

#include "loaders/source/portable_pdb.h"

int main(int argc, char **argv)
{
    Error error = {""};
    OpenFile file = open_file_of(argc == 2 ? open(argv[1], O_RDONLY) : -1);
    PortablePdb *pdb = portable_pdb_read(&file, &error);
    open_file_close(&file);
    if (!pdb) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    printf("%s\n", text_str(&pdb->build));
    for (uint32_t row = 1; row <= pdb->image.tables[TABLE_METHOD_DEBUG].row_count; row++) {
        SequencePoints points = pdb->base.points(&pdb->base, token_of(TABLE_METHOD_DEF, row));
        for (size_t i = 0; i < points.count; i++) {
            const SequencePoint *point = &points.items[i];
            printf("%u %u %u %u %s\n", row, point->il_offset, point->line, point->end_line,
                   point->file->path);
        }
    }
    portable_pdb_free(pdb);
    return 0;
}

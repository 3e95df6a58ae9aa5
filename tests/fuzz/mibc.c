/* Whatever profiles were read can be merged and written, and the result can be read. */
#include "lab/mibc/mibc.h"

#include <stdio.h>

#include "loaders/load.h"
#include "tests/fuzz/fuzz.h"
#include "views/page/page_inputs.h"

static void read_back(Slice bytes)
{
    Error error;
    Workspace *workspace = workspace_new();
    FILE *file = tmpfile();
    require(file && fwrite(bytes.data, 1, bytes.len, file) == bytes.len && fflush(file) == 0,
            "there is room for the file");
    rewind(file);
    if (!load_spool(workspace, fileno(file), "written.mibc", &error)) {
        fprintf(stderr, "%s\n", error.message);
        require(false, "a written .mibc can be read");
    }
    fclose(file);
    workspace_free(workspace);
}

void exercise_mibc(const Workspace *workspace, const Query *given)
{
    MibcRequest request = {0};
    Error error = {""};
    for (size_t i = 0; i < workspace->inputs.count; i++)
        if (workspace->inputs.items[i]->profile)
            ARRAY_PUSH(request.inputs, workspace->inputs.items[i]);
    if (request.inputs.count && page_inputs_open_assemblies(workspace, given, &OPTION_ASSEMBLIES,
                                                            &request.assemblies, &error)) {
        MibcFile file;
        if (mibc_make(workspace, &request, &file, &error))
            read_back(text_slice(&file.bytes));
        else
            require(error.message[0], "a refusal gives its reason");
        mibc_free(&file);
    }
    ARRAY_FREE(request.inputs);
}

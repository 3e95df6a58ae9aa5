#include "cli/tools.h"

#include <string.h>

#include "cli/bundle/bundle.h"
#include "cli/collect.h"
#include "cli/experiment.h"
#include "cli/harness.h"
#include "cli/ps.h"

const Tool tour_tool = {"tour", "[DIR]", "open the sample investigations that come with the source",
                        .options = (const Option *const[]){NULL}};

const Tool *const tools[] = {
    &bundle_tool, &ps_tool, &collect_tool, &harness_tool, &experiment_tool, &tour_tool, NULL,
};

const Tool *tool_named(const char *command)
{
    for (const Tool *const *tool = tools; *tool; tool++)
        if (strcmp((*tool)->command, command) == 0)
            return *tool;
    return NULL;
}

const Option *tool_option(const Tool *tool, const char *name)
{
    for (const Option *const *option = tool->options; *option; option++)
        if (strcmp((*option)->name, name) == 0)
            return *option;
    return NULL;
}

#include "lab/browser/page_script.h"

#include <cjson/cJSON.h>

#include "model/core/array.h"

/* A page cannot be suspended, so `recording` waits for the runtime's first answer to the listener.
 *
 * When a session stops, the runtime sends only the events that are older than its clock's reading
 * then. A browser's clock moves in steps, so the end of rundown is lost whenever it falls in the
 * last step. From the request to stop, which alone has 28 bytes, no two readings are equal. */
static const char body[] =
    "const address = variables.CLRLENS_LISTEN;\n"
    "function keepClockMoving() {\n"
    "    const now = performance.now.bind(performance);\n"
    "    let last = 0;\n"
    "    performance.now = () => last = Math.max(now(), last + 0.001);\n"
    "}\n"
    "export const recording = new Promise(resolve => {\n"
    "    if (!address)\n"
    "        return resolve();\n"
    "    variables.DOTNET_DiagnosticPorts = address;\n"
    "    globalThis.WebSocket = class extends WebSocket {\n"
    "        #isOurs;\n"
    "        constructor(url, ...rest) {\n"
    "            super(url, ...rest);\n"
    "            this.#isOurs = url === address;\n"
    "            this.addEventListener('message', ({ data }) => {\n"
    "                if (this.#isOurs && (data.size ?? data.byteLength) === 28)\n"
    "                    keepClockMoving();\n"
    "            });\n"
    "        }\n"
    "        send(bytes) {\n"
    "            super.send(bytes);\n"
    "            if (this.#isOurs && String.fromCharCode(...bytes.slice(0, 10)) === 'DOTNET_IPC')\n"
    "                resolve();\n"
    "        }\n"
    "    };\n"
    "});\n"
    "export async function run(dotnet, args = []) {\n"
    "    const runtime = await dotnet.withEnvironmentVariables(variables).create();\n"
    "    await recording;\n"
    "    const code = await runtime.runMain(undefined, args);\n"
    "    if (code)\n"
    "        throw new Error(`Main returned ${code}`);\n"
    "    console.log('clrlens done');\n"
    "}\n";

const char *page_script_with(Strings environment, Arena *arena)
{
    cJSON *variables = cJSON_CreateObject();
    for (size_t i = 0; i < environment.count; i++) {
        const char *setting = environment.items[i];
        size_t equals = strcspn(setting, "=");
        const char *name = arena_copy(arena, setting, equals);
        cJSON_DeleteItemFromObjectCaseSensitive(variables, name);
        if (setting[equals])
            cJSON_AddStringToObject(variables, name, setting + equals + 1);
    }
    char *json = cJSON_PrintUnformatted(variables);
    if (!json)
        alloc_fail();
    const char *script = arena_printf(arena, "export const variables = %s;\n%s", json, body);
    cJSON_free(json);
    cJSON_Delete(variables);
    return script;
}

// Runs a browser build under Node, as a workload of `clrlens harness`. With CLRLENS_LISTEN the
// runtime connects there. With only CLRLENS_TRACE, its in-page client records that file.
// Arguments are options for Mono, such as --no-jiterpreter-traces-enabled.
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { dotnet } from "./_framework/dotnet.js";

const { CLRLENS_LISTEN: address, CLRLENS_TRACE: trace, CLRLENS_PROVIDERS: providers } = process.env;
const MAGIC = Buffer.from("DOTNET_IPC_V1\0");
const COLLECT = 3, STOP = 1, BUFFER_MB = 256, NETTRACE = 1, RUNDOWN = 1;

/** @type {(size: number, value: number | string) => Buffer} */
function number(size, value) {
    const bytes = Buffer.alloc(8);
    bytes.writeBigUInt64LE(BigInt(value));
    return bytes.subarray(0, size);
}

/** @type {(text: string) => Buffer} */
function string(text) {
    return Buffer.concat([number(4, text.length + 1), Buffer.from(text + "\0", "utf16le")]);
}

/** @type {(id: number, ...parts: Buffer[]) => Buffer} */
function eventPipeCommand(id, ...parts) {
    const body = Buffer.concat(parts);
    return Buffer.concat([MAGIC, number(2, 20 + body.length), Buffer.from([2, id, 0, 0]), body]);
}

/** @type {(text: string) => Buffer} */
function provider(text) {
    const [name, keywords, level] = text.split(":");
    return Buffer.concat([number(8, keywords), number(4, level), string(name), string("")]);
}

/** @type {(port?: string) => Promise<{runMain: Function}>} */
function start(port) {
    const builder = dotnet.withRuntimeOptions(process.argv.slice(2));
    return (port ? builder.withEnvironmentVariable("DOTNET_DiagnosticPorts", port) : builder).create();
}

/** @type {() => Promise<number>} */
async function runWithListener() {
    // A page cannot be suspended, so Main waits for the runtime's first answer to the listener.
    const answered = Promise.withResolvers();
    globalThis.WebSocket = class extends WebSocket {
        send(/** @type {Uint8Array} */ bytes) {
            super.send(bytes);
            if (MAGIC.equals(bytes.subarray(0, MAGIC.length)))
                answered.resolve();
        }
    };
    const runtime = await start(address);
    await answered.promise;
    const code = await runtime.runMain(undefined, []);
    console.log("clrlens done");
    while (!existsSync(trace))
        await sleep(50);
    return code;
}

/** @type {() => Promise<number>} */
async function runWithInPageClient() {
    const list = providers.split(",");
    const started = Promise.withResolvers();
    const closed = Promise.withResolvers();
    globalThis.dotnetDiagnosticClient = () => ({
        skipDownload: true,
        commandOnAdvertise: () => eventPipeCommand(COLLECT, number(4, BUFFER_MB), number(4, NETTRACE),
            number(1, RUNDOWN), number(4, list.length), ...list.map(provider)),
        onSessionStart: started.resolve,
        onClose: closed.resolve,
    });
    const runtime = await start("js://ready");
    const session = await started.promise;
    const code = await runtime.runMain(undefined, []);
    const [high, low] = session.session_id;
    session.sendCommand(eventPipeCommand(STOP, number(4, low >>> 0), number(4, high >>> 0)));
    writeFileSync(trace, Buffer.concat(await closed.promise));
    return code;
}

const code = address ? await runWithListener()
    : trace ? await runWithInPageClient()
    : await (await start()).runMain(undefined, []);
process.stdout.write("", () => process.exit(code));

// Runs the program under Node, traced from startup by the runtime's in-page client.
// Usage: node record.mjs OUTPUT.nettrace PROVIDER:KEYWORDS:LEVEL,...
import { writeFileSync } from "node:fs";
import { dotnet } from "./_framework/dotnet.js";

const output = process.argv[2];
const providers = process.argv[3].split(",");

function number(size, value) {
    const bytes = Buffer.alloc(8);
    bytes.writeBigUInt64LE(BigInt(value));
    return bytes.subarray(0, size);
}

function string(text) {
    return Buffer.concat([number(4, text.length + 1), Buffer.from(text + "\0", "utf16le")]);
}

function eventPipeCommand(id, ...parts) {
    const body = Buffer.concat(parts);
    return Buffer.concat([Buffer.from("DOTNET_IPC_V1\0"), number(2, 20 + body.length),
        Buffer.from([2, id, 0, 0]), body]);
}

function provider(text) {
    const [name, keywords, level] = text.split(":");
    return Buffer.concat([number(8, keywords), number(4, level), string(name), string("")]);
}

const COLLECT = 3, STOP = 1, BUFFER_MB = 256, NETTRACE = 1, RUNDOWN = 1;
const started = Promise.withResolvers();
const closed = Promise.withResolvers();
globalThis.dotnetDiagnosticClient = () => ({
    skipDownload: true,
    commandOnAdvertise: () => eventPipeCommand(COLLECT, number(4, BUFFER_MB), number(4, NETTRACE),
        number(1, RUNDOWN), number(4, providers.length), ...providers.map(provider)),
    onSessionStart: started.resolve,
    onClose: closed.resolve,
});

const runtime = await dotnet.withEnvironmentVariable("DOTNET_DiagnosticPorts", "js://ready").create();
const session = await started.promise;
await runtime.runMain(undefined, []);
const [high, low] = session.session_id;
session.sendCommand(eventPipeCommand(STOP, number(4, low >>> 0), number(4, high >>> 0)));
writeFileSync(output, Buffer.concat(await closed.promise));
process.exit(0);

"""A benchmark and its JIT in one small program, which plays back a table of masks.

It answers as the shim, a checked JIT or SuperPMI would, by their documented lines. Its table is
"table" in the working folder, and it notes each launch in launches.txt there.
"""
import marshal
import os
import sys
import time

settings = dict(os.environ)
for word in sys.argv[1:]:  # SuperPMI's: -jitoption force NAME=VALUE
    if "=" in word:
        settings["DOTNET_" + word.split("=")[0]] = word.split("=", 1)[1]
with open("table", "rb") as file:
    table = marshal.loads(file.read())  # importing json would double the time of a launch

checked = "DOTNET_JitMetrics" in settings
asked = settings.get("DOTNET_JitCSEMask" if checked else "CLRLENS_SHIM_MASK")
names_method = settings.get("DOTNET_JitCSEHash" if checked else "CLRLENS_SHIM_METHOD") == "c0ffee"
mask = int(asked, 16) if asked and names_method and not table.get("ignores") else table["default"]
for variable, bit in table.get("knobs", {}).items():
    mask |= bit if variable in settings else 0
row = next(row for row in table["rows"] if mask & row["offered"] == row["mask"])

host = settings.get("CLRLENS_HOST", "")
purpose = ("replay" if "-jitoption" in sys.argv else
           "compile" if "DOTNET_EnableDiagnostics" in settings else "time")
note = f"{purpose} {row['mask']:x} {host or '-'} {'ssh' if 'SSH_CONNECTION' in settings else '-'}\n"
with open("launches.txt", "a+") as file:
    file.seek(0)
    earlier = file.readlines().count(note)
    file.write(note)

cses = bin(row["mask"]).count("1")
code = row["code"] + table.get("code_by_host", {}).get(host, "")
code += "\n       nop" if table.get("shim_differs") and "CLRLENS_SHIM_LOG" in settings else ""
footer = f"; Total bytes of code {row['size']}"
if checked and not table.get("release"):
    footer += (f", prolog size 4, PerfScore {row['score']:.2f}, instruction count 9, allocated bytes"
               f" for code {row['size']}, num cse {cses} num cand {table['width']} Standard CSE"
               " Heuristic seq 0 (MethodHash=00c0ffee) for method K:Hot(int[],int,int):long (Tier1)")
if "CLRLENS_SHIM_LOG" in settings and not checked:
    with open(settings["CLRLENS_SHIM_LOG"], "w") as file:
        file.write(f"refused {table['refuses']}\n" if "refuses" in table else "")
        file.write(f"compiled c0ffee {row['size']}\n")
        for bit in range(table["width"]):
            if row["offered"] >> bit & 1:
                file.write(f"cse {bit} {bit + 1} {40 - bit} 5 2000 3500 0 {row['mask'] >> bit & 1}\n")
if "DOTNET_JitStdOutFile" in settings:
    with open(settings["DOTNET_JitStdOutFile"], "w") as file:
        for tier, text, end in (("Tier0", "       ret", "; Total bytes of code 1"), ("Tier1", code, footer)):
            file.write(f"; Assembly listing for method K:Hot(int[],int,int):long ({tier})\n"
                       f"; fgCalledCount is {os.getpid()}\n{text}\n\n{end}\n\n")

if purpose == "time":
    while os.path.exists(f"hold-{row['mask']:x}"):
        with open("held.tmp", "w") as file:
            file.write(str(os.getpid()))
        os.replace("held.tmp", "held")
        time.sleep(0.02)
    if row.get("crashes"):
        sys.exit(134)
    print("clrlens result", row.get("result", "42"))
    slowness = table.get("slowness", {}).get(host, 1)
    print("clrlens iteration", row["times"][earlier % len(row["times"])] * slowness)

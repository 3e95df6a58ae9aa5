#!/bin/sh
# Builds the control program five times, records it with Linux perf, and writes three studies of it
# into the given folder. Needs cc, perf 5.12 or later, and the right to use it. Takes about a minute.
# Times are processor time, and conditions take turns, so other load on the machine matters little.
set -eu
out=${1:?usage: record-study.sh OUTPUT-FOLDER}
here=$(cd "$(dirname "$0")" && pwd)
launches=${LAUNCHES:-20}
work=$(mktemp -d "${TMPDIR:-/tmp}/clrlens-XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir -p "$out" "$work/new/traces"
out=$(cd "$out" && pwd)
cd "$work/new"

for build in 1 2 3 4 5; do
    mkdir -p "builds/$build"
    (cd "$here/control" && ${CC:-cc} -std=c99 -O2 -fno-omit-frame-pointer -DBUILD="$build" \
        -Wl,--build-id -o "$work/new/builds/$build/control" control.c)
done

# profile EVENTS ROUNDS BUILD WORKLOAD...
profile() {
    events=$1 rounds=$2 program=builds/$3/control
    shift 3
    CONTROL_ROUNDS=$rounds perf record -q -N -B --no-bpf-event --buildid-mmap -e "$events" -F 997 -g \
        -o "$work/perf.data" "$program" "$@"
}

# trace NAME EVENTS ROUNDS BUILD WORKLOAD...: records it, and prints it as an input of a study.
# The range leaves out the first 10 ms, in which the program loads. Images lose their folders.
trace() {
    file=traces/$1.txt
    shift
    profile "$@" >/dev/null
    perf script -i "$work/perf.data" --show-mmap-events --show-lost-events \
        -F comm,pid,tid,time,period,event,ip,sym,dso | sed 's|\([ (]\)/[^ ()]*/|\1|' >"$file"
    end=$(awk '/^control .*: *$/ { if (!first) first = $3 + 0; last = $3 + 0 }
        END { printf "%d", 1000 * (last - first) }' "$file")
    gzip -9n "$file"
    printf '{"path": "%s.gz", "build": "builds/%s/control", "from": "10ms", "to": "%sms"}' \
        "$file" "$3" "$end"
}

# traces NAME ROUNDS BUILDS WORKLOAD...: one for each build, as a list.
traces() {
    name=$1 length=$2 count=$3
    shift 3
    for build in $(seq "$count"); do
        [ "$build" -eq 1 ] && printf '[\n        ' || printf ',\n        '
        trace "$name-$build" cpu-clock:u "$length" "$build" "$@"
    done
    printf ']'
}

# counter_control WORKLOAD LOW HIGH COUNTER. Most virtual machines have no counters.
counter_control() {
    if perf stat -x, -e "$4:u" true 2>&1 | grep -q '^[0-9]'; then
        printf '{"counter": "%s",\n        "low": %s,\n        "high": %s}' "$4" \
            "$(trace "$1-$2" "cpu-clock:u,$4:u" 200 1 "$1" "$2")" \
            "$(trace "$1-$3" "cpu-clock:u,$4:u" 200 1 "$1" "$3")"
    else
        printf '{"optional": "this machine has no %s counter"}' "$4"
    fi
}

# time_of WORKLOAD CONDITION ARGUMENT...
time_of() {
    printf '%s,%s,' "$1" "$2"
    shift 2
    "builds/$build/control" "$@"
}

{
    echo workload,condition,time_ms
    for launch in $(seq "$launches"); do
        build=$((launch % 5 + 1))
        for workload in mix sentinel; do
            time_of "$workload" dose-0 "$workload"
            for dose in 10 20; do
                time_of "$workload" "dose-$dose" "$workload" "$dose"
                time_of "$workload" "small-dose-$dose" "$workload" "$dose" small
            done
        done
        time_of mix profiler-off mix
        printf 'mix,profiler-on,'
        profile cpu-clock:u 500 "$build" mix
        [ "$launch" -le 5 ] || continue
        for cell in "direct 1" "direct 4" "direct 32" "table 1" "table 4" "table 32"; do
            for dose in 0 10 20; do
                time_of "emit $cell" "dose-$dose" emit "${cell% *}" "${cell#* }" "$dose"
            done
        done
    done
} >timings.csv

replicates=$(traces mix 5000 5 mix)
duty=$(for level in 10 30 60; do
    [ "$level" -eq 10 ] || echo ,
    printf '      {"level": %s, "inputs": %s}' "$level" "$(traces "duty-$level" 1500 2 duty "$level")"
done)
branch=$(counter_control branch easy hard "${BRANCH_COUNTER:-branch-misses}")
memory=$(counter_control memory near far "${MEMORY_COUNTER:-cache-misses}")
cells=$(for variant in direct table; do
    for fan in 1 4 32; do
        [ "$variant$fan" = direct1 ] || echo ,
        printf '      {"factors": {"variant": "%s", "fan-out": %s}, "target": "emit %s %s", "inputs": %s}' \
            "$variant" "$fan" "$variant" "$fan" \
            "$(traces "emit-$variant-$fan" 3500 3 emit "$variant" "$fan")"
    done
done)

# study CENTER HYPOTHESIS DOSE-PREFIX KEYS
study() {
    cat <<EOF
{
  "study": 1,
  "name": "Control program",
  "environment": {
    "system": "$(uname -sm)",
    "processor": "$(sed -n 's/^model name[^:]*: //p' /proc/cpuinfo | head -n 1)",
    "compiler": "$(${CC:-cc} --version | head -n 1)",
    "profiler": "$(perf --version), cpu-clock at 997 Hz"
  },
  "gates": [{
    "name": "$1",
    "command": "attribution",
    "hypothesis": "$2",
    "center": "$1",
    "thread": "control",
    $4,
    "duty": {"center": "duty_work", "levels": [
$duty]},
    "branch": $branch,
    "memory": $memory,
    "sensitivity": {"inputs": "timings.csv", "sentinels": ["sentinel"], "doses": [
      {"dose": 0, "condition": "dose-0"},
      {"dose": 10, "condition": "$3-10"},
      {"dose": 20, "condition": "$3-20"}]},
    "observer": {"inputs": "timings.csv", "workload": "mix",
      "on": {"condition": "profiler-on"}, "off": {"condition": "profiler-off"}}
  }]
}
EOF
}

mix="\"target\": \"mix\",
    \"inputs\": $replicates"
study planted_large "A fifth of the work is worth optimising." dose "$mix" >large.json
study planted_small "A hundredth of the work is worth optimising." small-dose "$mix" >small.json
study dispatch "Dispatch is worth optimising at some fan-out." dose "\"require\": \"any\",
    \"cells\": [
$cells]" >ladder.json

rm -rf "$out/builds" "$out/traces"
mv ./* "$out"

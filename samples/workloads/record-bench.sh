#!/bin/sh
# Records BenchmarkDotNet reports of OrderBench into the given folder. Needs the .NET 10 SDK.
#   revisions  orders-before and orders-after: five launches of each revision
#   jobs       orders-jobs: five launches with dynamic PGO on, and five with it off
#   history    history/run-N: eight runs of one case, the last three of the second revision
#   traced     traced-before and traced-after: artifacts of Total, with EventPipe profiles
set -eu
out=${1:?usage: record-bench.sh OUTPUT-FOLDER [revisions] [jobs] [history] [traced]}
shift
[ $# -gt 0 ] || set -- revisions jobs history traced
here=$(dirname "$0")

work=$(mktemp -d /tmp/clrlens-XXXXXX)
trap 'rm -rf "$work"' EXIT
cp -R "$here/OrderBench" "$work/src"
dotnet build "$work/src" -c Release --disable-build-servers -v quiet -nologo

# record NAME FILTER LAUNCHES VARIABLE=VALUE
record() {
    (cd "$work/src" && env "$4" dotnet run -c Release --no-build -- --filter "$2" \
        --launchCount "$3" --warmupCount 8 --iterationCount 15 --iterationTime 50 \
        --exporters json --artifacts "$work/$1")
    mkdir -p "$(dirname "$out/$1")"
    gzip -9n <"$work/$1/results/Shop.Orders-report-full-compressed.json" >"$out/$1.tmp"
    mv "$out/$1.tmp" "$out/$1.json.gz"
}

for part; do
    case $part in
    revisions)
        record orders-before '*' 5 ORDERS_REVISION=before
        record orders-after '*' 5 ORDERS_REVISION=after
        ;;
    jobs) record orders-jobs '*1000*' 5 ORDERS_JOBS=pgo ;;
    traced)
        for revision in before after; do
            (cd "$work/src" && ORDERS_REVISION=$revision dotnet run -c Release --no-build -- \
                --filter '*Total*1000*' --launchCount 1 --warmupCount 8 --iterationCount 15 \
                --iterationTime 50 --profiler EP --exporters json --artifacts "$work/traced-$revision")
            rm -rf "$out/traced-$revision"
            mkdir -p "$out/traced-$revision/results"
            for file in "$work/traced-$revision"/*.nettrace "$work/traced-$revision"/results/*.json; do
                gzip -9n <"$file" >"$out/${file#"$work/"}.gz"
            done
        done
        ;;
    history)
        for run in 1 2 3 4 5 6 7 8; do
            [ "$run" -le 5 ] && revision=before || revision=after
            record "history/run-$run" '*Total*1000*' 1 "ORDERS_REVISION=$revision"
        done
        ;;
    *)
        echo "record-bench.sh: no part is named $part" >&2
        exit 2
        ;;
    esac
done

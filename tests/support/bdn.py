"""Writes BenchmarkDotNet reports whose right answers are known by construction."""
import json
import math
import random
import statistics


def quantile(values, fraction):
    ordered = sorted(values)
    rank = fraction * (len(ordered) - 1)
    below = ordered[math.floor(rank)]
    return below + (rank % 1) * (ordered[math.ceil(rank)] - below)


def launches(count, ns, seed=0, noise=0.005, iterations=15):
    """Launches around `ns`, with the same relative noise between and within them."""
    draw = random.Random(f"{seed} {count} {ns}")
    levels = [ns * math.exp(draw.gauss(0, noise)) for _ in range(count)]
    return [[level * math.exp(draw.gauss(0, noise)) for _ in range(iterations)] for level in levels]


def case(method, times, job="DefaultJob", allocated=None, full=True, kind="Suite", **arguments):
    """`times` holds a list of iterations for each launch, or None for a case that failed."""
    shown = ", ".join(f"{name}={value}" for name, value in arguments.items())
    passed = ", ".join(f"{name}: {value}" for name, value in arguments.items())
    item = {"DisplayInfo": f"{kind}.{method}: {job}" + (f" [{shown}]" if shown else ""),
            "Namespace": "Lab", "Type": kind, "Method": method, "MethodTitle": method,
            "Parameters": shown.replace(", ", "&"),
            "FullName": f"Lab.{kind}.{method}" + (f"({passed})" if passed else ""),
            "Statistics": None}
    if allocated is not None:
        item["Memory"] = {"BytesAllocatedPerOperation": allocated}
    if times is None:
        return item
    values = [value for launch in times for value in launch]
    item["Statistics"] = {"OriginalValues": values, "N": len(values), "Min": min(values),
                          "Q1": quantile(values, 0.25), "Median": statistics.median(values),
                          "Mean": statistics.fmean(values), "Max": max(values)}
    if full:
        item["Measurements"] = [
            {"IterationMode": "Workload", "IterationStage": "Result", "LaunchIndex": launch,
             "IterationIndex": index, "Operations": 16, "Nanoseconds": 16 * value}
            for launch, iterations in enumerate(times, 1)
            for index, value in enumerate(iterations, 1)]
    return item


def document(*cases, title="Lab.Suite-20260102-030405", **host):
    return {"Title": title,
            "HostEnvironmentInfo": {"BenchmarkDotNetCaption": "BenchmarkDotNet",
                                    "BenchmarkDotNetVersion": "0.15.8", "OsVersion": "Linux",
                                    "ProcessorName": "One", "RuntimeVersion": ".NET 10.0.0",
                                    "Configuration": "RELEASE", **host},
            "Benchmarks": list(cases)}


def text(*cases, **details):
    return json.dumps(document(*cases, **details))

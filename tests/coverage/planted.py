"""The reason that samples/workloads/Precompiled plants in each method. A question mark is a guess."""
PLANTED = {
    "Precompiled.Reasons.Plain(int)": None,
    "Precompiled.Reasons.GeneratedLength(string)": None,
    "Precompiled.Box<Point>.Size()": None,
    "Parts.Pair.Of(int)": "il_only",
    "Precompiled.Reasons.Aggressive(int)": "aggressive_optimization",
    "Precompiled.Reasons.Bypassed(int)": "bypassed",
    "Precompiled.Reasons.Throws()": "always_throws",
    "Precompiled.Reasons.Synchronized(int)": "unsupported",
    "Precompiled.Reasons.DependsOnLayout()": "rejected",
    "Precompiled.Reasons.Wide(int[])": "instruction_set",
    "Precompiled.Reasons.WideInCallee(int)": "instruction_set",
    "Precompiled.Reasons.AsksForAvx2(int)": "instruction_set?",
    "Precompiled.Reasons.TakesInt128(Int128)": "vector_argument",
    "Precompiled.Reasons.TakesVector128(Vector128<int>)": "vector_argument",
    "Precompiled.Reasons.PassesVectors()": "vector_argument?",
    "Precompiled.Box<short>.Size()": "instantiation",
    "System.Collections.Generic.Dictionary<short, float>.get_Count()": "instantiation",
    "Precompiled.Box<Guid>.Size()": "version_bubble",
    "Precompiled.Box<KeyValuePair<Point, __Canon>>.Size()": "version_bubble",
    "Precompiled.Reasons.Field(ref Point)": "stub",
    "dynamicClass.IL_STUB_PInvoke(string)": "stub",
    "dynamicClass.Made()": "dynamic",
}

WITHOUT_FILES = {
    "Parts.Pair.Of(int)": "il_only?",
    "Precompiled.Reasons.Aggressive(int)": "aggressive_optimization?",
    "Precompiled.Reasons.Bypassed(int)": "unknown",
    "Precompiled.Reasons.Wide(int[])": "rejected",
    "Precompiled.Reasons.TakesInt128(Int128)": "vector_argument?",
    "Precompiled.Box<short>.Size()": "instantiation",
    "Precompiled.Box<Guid>.Size()": "version_bubble?",
    "System.Collections.Generic.List<Point>.Add(Point)": "version_bubble?",
    "dynamicClass.Made()": "dynamic",
}


def reasons(document):
    return {row["name"]: row["reason"] and row["reason"] + "?" * row["why_is_guess"] for row in document["rows"]}

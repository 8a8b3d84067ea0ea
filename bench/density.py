"""The size of compiled code and its metadata, and what compiling and packing them costs."""

import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

import versus
from measure import Command, Setup, compile_java, medians, row, succeed
from speed import benchmark, round_ms

Json = dict[str, Any]

# The line tables of JDK 17.0.15's java.base in HotSpot's form.
HOTSPOT_LINE_TABLE_BYTES = 568_259


def report(vm: Command, args: Command) -> Json:
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        succeed([*vm, f"-XX:CodeCacheReport={file.name}", *args], writes_a_file=True)
        return dict(json.loads(Path(file.name).read_text()))


def saving(packed: int, plain: int) -> str:
    return f"{1 - packed / plain:.1%}" if plain else ""


def code_and_metadata(sizes: Json) -> int:
    streams = ["scopes", "pc_table", "reference_maps", "dependencies"]
    code = sizes["code_bytes"] + sizes["padding_bytes"] + sizes["table_bytes"]
    return int(code + sum(sizes["streams"][name]["packed"] for name in streams))


def print_totals(label: str, totals: Json) -> None:
    streams = totals["streams"]
    row(label, "plain bytes", "packed", "saving")
    for name, size in streams.items():
        row(name, size["plain"], size["packed"], saving(size["packed"], size["plain"]))
    row("methods", totals["methods"])
    row("debug bytes a safepoint", (streams["scopes"]["packed"] + streams["pc_table"]["packed"]) / totals["safepoints"])
    row("all bytes a bytecode", code_and_metadata(totals) / totals["bytecode_bytes"])
    for purpose, size in totals["code_bytes_by_purpose"].items():
        row(f"  {purpose}", size / totals["bytecode_bytes"])


def density(setup: Setup) -> None:
    """All of java.base compiled: the streams plain and packed, and what zero suppression adds to pairing"""
    ours, _ = setup.vms()
    totals = report(ours, ["--density", "java.base"])["totals"]
    print_totals("java.base", totals)
    lines = totals["streams"]["line_tables"]["packed"]
    row("line tables, HotSpot 17's", HOTSPOT_LINE_TABLE_BYTES, lines, saving(lines, HOTSPOT_LINE_TABLE_BYTES))
    paired = report([*ours, "-XX:-SuppressZeros"], ["--density", "java.base"])["totals"]["streams"]["scopes"]
    row("scopes, pairing alone", paired["plain"], paired["packed"], saving(paired["packed"], paired["plain"]))


def code(setup: Setup) -> None:
    """The code cache after running H2 and javac, and the size of the methods that C2 compiles too"""
    ours, java = setup.vms()
    for name in setup.among(["h2", "javac"]):
        # Both VMs run in one folder, where the second would find the database of the first.
        arguments = [word.replace("h2:./", "h2:mem:") for word in versus.read_cases()[name].prepare()]
        compiled = report([*ours, "--versus", str(Path(java[0]).parents[1])], arguments)
        print_totals(name, compiled["totals"])
        sides = [compiled["versus"]["in_both"][side] for side in ("minijvm", "c2")]
        row(f"a bytecode, in {sides[0]['methods']} methods", "minijvm", "C2", "ratio")
        for part in ("code", "scopes", "pc"):
            our_bytes, c2_bytes = (side[f"{part}_bytes"] / side["bytecode_bytes"] for side in sides)
            row(part, our_bytes, c2_bytes, our_bytes / c2_bytes)
        print()


def transforms(setup: Setup) -> None:
    """What zero suppression and pairing cost where streams are read most"""
    ours, _ = setup.vms()
    row("ms a round", "packed", "plain", "ratio")
    for name in setup.among(["DeepTraces", "DeepCollections"]):
        program = ["-Xmn2m", *benchmark(name)]
        commands = [ours + program, [*ours, "-XX:-SuppressZeros", "-XX:-PairInts", *program]]
        packed, plain = medians(commands, setup.runs(7), round_ms)
        row(name, packed, plain, packed / plain)


def large_methods(steps: int) -> str:
    """A class of twenty methods, each with `steps` of loops, branches, array accesses, allocations and calls."""
    step = """
        for (int i = 0; i < data.length; i++) sum += data[i] * {n} ^ i;
        if (sum % {n} == 1) names.add(new int[] {{sum}}); else data[sum & {n}] = names.size();"""
    body = "".join(step.format(n=n + 2) for n in range(steps))
    methods = (
        f"static int m{i}(int[] data, java.util.List<Object> names, int sum) {{{body} return sum; }}" for i in range(20)
    )
    return f"class Large {{ {' '.join(methods)} }}"


def compile_time(setup: Setup) -> None:
    """Compile time for a method of usual size and for one ten times larger"""
    ours, _ = setup.vms()
    row("a method", "bytecodes", "ms", "µs each")
    for steps in (4, 40):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "Large.java")
            source.write_text(large_methods(steps))
            compile_java([source], Path(folder))
            reports = [report(ours, ["--density", folder])["totals"] for _ in range(setup.runs(5))]
        size = reports[0]["bytecode_bytes"] // 20
        ms = statistics.median(totals["compile_ms"] for totals in reports) / 20
        row(f"{steps} loops", size, ms, 1000 * ms / size)

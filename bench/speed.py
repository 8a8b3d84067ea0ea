"""Time against HotSpot: warmed up, interpreted, starting, and on whole applications."""

import sys
from pathlib import Path

import versus
from measure import (
    HUGE_PAGES,
    READY_HEAP,
    REPOSITORY,
    Command,
    Comparison,
    Setup,
    class_path,
    compile_java,
    find_jdk,
    medians,
    row,
    succeed,
    wall_ms,
)

# What classes/benchmarks holds beside the suite.
OUTSIDE_SUITE = {"Rounds", "BusyThreads", "DeepCollections", "DeepTraces", "ManyThreads"}
OUTSIDE_SUITE |= {"LongOperations", "Safepoints"}


def suite() -> list[str]:
    return sorted({file.stem for file in (REPOSITORY / "classes/benchmarks").glob("*.java")} - OUTSIDE_SUITE)


def benchmark(name: str, warm_up_ms: int = 1200, measured_ms: int = 400) -> Command:
    return [*class_path(), f"benchmarks.{name}", str(warm_up_ms), str(measured_ms)]


def round_ms(command: Command) -> float:
    return int(succeed(command).stdout) / 1000


def warm(setup: Setup) -> None:
    """The suite once warmed up, against JDK 25's C2 with huge pages, the parallel collector and compact headers"""
    ours, java = setup.vms(find_jdk("25"))
    vms = [ours, [*java, *READY_HEAP, "-XX:+UseParallelGC", "-XX:+UseCompactObjectHeaders"]]
    table = Comparison("ms a round", "C2")
    for name in setup.among(suite()):
        table.add(name, medians([vm + benchmark(name, 3000, 1000) for vm in vms], setup.runs(1), round_ms))
    table.finish()


def interpreter(setup: Setup) -> None:
    """The suite with -Xint on both sides"""
    table = Comparison("ms a round", "java -Xint")
    for name in setup.among(suite()):
        commands = [[*vm, "-Xint", *benchmark(name, 0, 0)] for vm in setup.vms()]
        table.add(name, medians(commands, setup.runs(3), round_ms))
    table.finish()


def startup(setup: Setup) -> None:
    """Whole process, against HotSpot without and with its class archive"""
    ours, java = setup.vms()
    table = Comparison("ms", "-Xshare:off", "java")
    for name in ["Hello", "HelloLambda"]:
        commands = [[*vm, *class_path(), name] for vm in [ours, [*java, "-Xshare:off"], java]]
        table.add(name, medians(commands, setup.runs(15), wall_ms))
    table.finish()


def apps(setup: Setup) -> None:
    """Real applications, whole process: time and peak resident memory with default settings"""
    cases = versus.read_cases()
    if not versus.compare([cases[name] for name in setup.among(cases)], setup.vms(), setup.runs(3)):
        sys.exit(1)


def steady(setup: Setup) -> None:
    """Applications after 25 s of the same work, against JDK 25's C2 and G1 with huge pages"""
    cases = {name: case for name, case in versus.read_cases().items() if case.entry}
    ours, java = setup.vms(find_jdk("25"))
    table = Comparison("ms a call", "HotSpot")
    for case in (cases[name] for name in setup.among(cases)):
        _, path, *words = case.prepare()
        compile_java([versus.APPS / "Repeat.java"], Path(path.split(":")[0]))
        properties = [word for word in words if word.startswith("-D")]
        _, *arguments = (word for word in words if word != "-m" and word not in properties)
        program = ["-Xmx2g", "-cp", path, *properties, "Repeat", "25", *case.entry.split(), *arguments]
        commands = [ours + program, [*java, "-XX:+UseG1GC", HUGE_PAGES, *program]]
        table.add(case.name, medians(commands, setup.runs(1), lambda it: float(succeed(it).stdout.split()[-1])))
    table.finish()


def cache(setup: Setup) -> None:
    """An LRU cache in the old generation, whole process, against G1 of JDK 25"""
    program = ["-Xms2g", "-Xmx2g", "-Xmn32m", *class_path(), "gc.Cache", "1000000", "10000000"]
    ours, java = setup.vms(find_jdk("25"))
    commands = [ours + program, [*java, "-XX:+UseG1GC", *program]]
    Comparison("ms", "G1").add("Cache", medians(commands, setup.runs(3), wall_ms))


def threads(setup: Setup) -> None:
    """How much more work two busy threads do than one"""
    row("ms a round", "one thread", "two threads", "work done")
    for label, vm in zip(["minijvm", "java"], setup.vms()):
        commands = [[*vm, f"-Dthreads={count}", *benchmark("BusyThreads", 1500, 1000)] for count in (1, 2)]
        one, two = medians(commands, setup.runs(1), round_ms)
        row(label, one, two, 2 * one / two)

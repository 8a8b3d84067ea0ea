"""How time and memory grow with the number of classes and of threads."""

import statistics

from measure import REPOSITORY, Command, Setup, alternate, class_path, compile_java, row, succeed


def many_classes(count: int) -> Command:
    return ["-cp", str(REPOSITORY / "target/scaling"), "ManyClasses", str(count), str(count)]


def many_threads(count: int) -> Command:
    return [*class_path(), "benchmarks.ManyThreads", str(count)]


def scaling(setup: Setup) -> None:
    """Whole process, with ten times the classes and ten times the threads"""
    sources = ["tests/classes/ManyClasses.java", "tests/programs/support/Assembler.java"]
    compile_java([REPOSITORY / source for source in sources], REPOSITORY / "target/scaling")
    cases = {f"{count:,} classes": many_classes(count) for count in (1, 5_000, 50_000)}
    cases |= {f"{count:,} threads": many_threads(count) for count in (1, 200, 2_000)}
    row("", "ms", "java", "peak MiB", "java")
    for label, program in cases.items():
        sides = alternate([vm + program for vm in setup.vms()], setup.runs(5), succeed)
        times = [statistics.median(outcome.seconds * 1000 for outcome in side) for side in sides]
        peaks = [statistics.median(outcome.peak_mib for outcome in side) for side in sides]
        row(label, *map(round, times + peaks))

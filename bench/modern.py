"""Programs for JDK 25: virtual threads, native calls, the Vector API, and kernels that are hard to compile."""

import functools
import re
import statistics
import subprocess
import sys

from measure import READY_HEAP, REPOSITORY, Command, Comparison, Setup, alternate, find_jdk, row, succeed

SOURCES = REPOSITORY / "bench/modern"
CLASSES = REPOSITORY / "target/bench-modern"
VECTOR_MODULE = "--add-modules=jdk.incubator.vector"
WORKLOADS = {"parked": 1_000_000, "sleeping": 200_000, "handover": 1_000_000, "server": 5_000}


@functools.cache
def class_path() -> Command:
    jdk = find_jdk("25")
    subprocess.run([jdk / "bin/javac", "-nowarn", VECTOR_MODULE, "-d", CLASSES, *SOURCES.glob("*.java")], check=True)
    includes = [f"-I{jdk}/include", f"-I{jdk}/include/linux"]
    library = ["-O2", "-shared", "-fPIC", "-o", str(CLASSES / "libNativeCalls.so")]
    subprocess.run(["cc", *library, *includes, SOURCES / "NativeCalls.c"], check=True)
    return ["-cp", str(CLASSES), f"-Djava.library.path={CLASSES}", "--enable-native-access=ALL-UNNAMED"]


def virtual_threads(setup: Setup) -> None:
    """Virtual threads, whole process: time and peak memory; and young pauses beside many parked threads"""
    vms = setup.vms(find_jdk("25"))
    row("", "seconds", "java", "ratio", "peak MiB", "java", "ratio")
    for name in setup.among(WORKLOADS):
        program = [*class_path(), "VirtualThreads", name, str(WORKLOADS[name])]
        sides = alternate([vm + program for vm in vms], setup.runs(3), succeed)
        if len({outcome.stdout for side in sides for outcome in side}) != 1:
            sys.exit(f"{name}: the answers differ")
        seconds = [statistics.median(outcome.seconds for outcome in side) for side in sides]
        mib = [statistics.median(outcome.peak_mib for outcome in side) for side in sides]
        row(f"{name}, {WORKLOADS[name]:,}", *seconds, seconds[0] / seconds[1], *map(round, mib), mib[0] / mib[1])

    def young_pause_ms(threads: int) -> float:
        log = succeed([*vms[0], "-Xmn64m", "-Xlog:gc", *class_path(), "VirtualThreads", "pauses", str(threads)]).stdout
        between = log.decode().split("System.gc()")[1]
        return statistics.median(map(float, re.findall(r"Pause Young.* ([\d.]+)ms", between)))

    Comparison("young pause, ms", "a thousand").add("a million parked", [*map(young_pause_ms, (1_000_000, 1_000))])


def kernels(commands: list[Command], runs: int) -> dict[str, list[float]]:
    """Each kernel's best nanoseconds on each VM, from a program that uses `Kernels`."""
    sides = alternate(commands, runs, lambda command: [it.split() for it in succeed(command).stdout.splitlines()])
    if len({tuple((name, answer) for name, _, answer in lines) for side in sides for lines in side}) != 1:
        sys.exit("The answers differ")
    return {
        name.decode(): [min(float(lines[place][1]) for lines in side) for side in sides]
        for place, (name, _, _) in enumerate(sides[0][0])
    }


def native_calls(setup: Setup) -> None:
    """A JNI call, a downcall and an upcall"""
    table = Comparison("ns", "java")
    commands = [[*vm, *class_path(), "NativeCalls"] for vm in setup.vms(find_jdk("25"))]
    for name, figures in kernels(commands, setup.runs(3)).items():
        table.add(name, figures)


def vectors(setup: Setup) -> None:
    """Kernels with the Vector API and without, against HotSpot at 128 bits and at its full width"""
    ours, java = setup.vms(find_jdk("25"))
    table = Comparison("ns for 4,096 elements", "128 bits", "full width")
    commands = [[*vm, VECTOR_MODULE, *class_path(), "Vectors"] for vm in [ours, [*java, "-XX:MaxVectorSize=16"], java]]
    for name, figures in kernels(commands, setup.runs(3)).items():
        table.add(name, figures)


def cliffs(setup: Setup) -> None:
    """Kernels of the kinds that can be far slower than C2's, against it with huge pages and 128-bit vectors"""
    ours, java = setup.vms(find_jdk("25"))
    table, program = Comparison("ns", "C2"), [*class_path(), "Cliffs", *filter(None, setup.only)]
    commands = [ours + program, [*java, *READY_HEAP, "-XX:MaxVectorSize=16", *program]]
    for name, figures in kernels(commands, setup.runs(1)).items():
        table.add(name, figures)
    table.finish()


def crowds(setup: Setup) -> None:
    """64 threads that allocate, intern, lock, hand over and trace stacks, against C2 and G1 with huge pages"""
    ours, java = setup.vms(find_jdk("25"))
    table, program = Comparison("ns a job", "HotSpot"), [*class_path(), "Crowds", *filter(None, setup.only)]
    commands = [ours + program, [*java, "-XX:+UseG1GC", *READY_HEAP, *program]]
    for name, figures in kernels(commands, setup.runs(1)).items():
        table.add(name, figures)
    table.finish()

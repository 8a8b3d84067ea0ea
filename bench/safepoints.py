"""How long a pause waits for a thread that is busy with one long operation."""

import re
import sys

from measure import Command, Setup, class_path, medians, row, succeed

MEGABYTES = 1024
SECONDS = 1
TARGET_MS = 10
PROGRAM = "benchmarks.Safepoints"


def longest_wait_ms(command: Command) -> float:
    waits = re.findall(rb"Reaching safepoint: (\d+) ns", succeed(command).stdout)
    if not waits:
        sys.exit(f"{' '.join(command)}\nlogged no safepoint")
    return max(map(int, waits)) / 1e6


def safepoints(setup: Setup) -> None:
    """Longest wait for a safepoint during one operation on 1 GB"""
    minijvm, java = setup.vms()
    options = ["-Xmx8g", "-Xlog:safepoint", *class_path(), PROGRAM]
    row("ms", "minijvm", "-Xint", "java")
    table = {}
    for name in setup.among(succeed([*java, *class_path(), PROGRAM]).stdout.decode().split()):
        commands = [[*vm, *options, name, str(MEGABYTES), str(SECONDS)] for vm in (minijvm, [*minijvm, "-Xint"], java)]
        table[name] = medians(commands, setup.runs(1), longest_wait_ms)
        row(name, *table[name])
    row("worst", *map(max, zip(*table.values())))
    late = [name for name, waits in table.items() if max(waits[:2]) > TARGET_MS]
    print(f"over {TARGET_MS} ms on minijvm: {', '.join(late) or 'none'}")

"""The collector's pauses against G1 of JDK 25, both read from the same kind of log."""

import re
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from measure import Command, Comparison, Setup, alternate, class_path, find_jdk, row, succeed

CARD_SIZES = [128, 256, 512, 1024]
CHURN_GOAL_MS = 50

PAUSE = re.compile(r"GC\((\d+)\) (Pause .*) \d+M->\d+M\(\d+M\) ([\d.]+)ms")
PHASE = re.compile(r"GC\((\d+)\) +([A-Z][\w ]+?)(?: \(ms\))?: +Min:.*Avg: +([\d.]+),.*Sum: +([\d.]+)")


@dataclass
class Pause:
    title: str
    ms: float
    phases: dict[str, float]  # a time is the workers' average, a count their sum


@dataclass
class Run:
    """One run's pauses after its first System.gc(), which ends each workload's set-up."""

    pauses: list[Pause]
    answer: str

    def evacuations(self) -> list[Pause]:
        return [pause for pause in self.pauses if "Young" in pause.title]

    def count(self, title: str) -> int:
        return sum(title in pause.title for pause in self.pauses)

    def median_ms(self) -> float:
        return statistics.median(pause.ms for pause in self.evacuations())

    def total_ms(self) -> float:
        return sum(pause.ms for pause in self.pauses)

    def phase(self, name: str) -> float:
        return statistics.mean(pause.phases.get(name, 0) for pause in self.evacuations())


def read_log(command: Command) -> Run:
    lines = succeed(command).stdout.decode().splitlines()
    phases: dict[str, dict[str, float]] = defaultdict(dict)
    pauses = []
    for line in lines:
        if phase := PHASE.search(line):
            number, name, average, total = phase.groups()
            phases[number][name] = phases[number].get(name, 0) + float(average if "(ms)" in line else total)
        elif pause := PAUSE.search(line):
            pauses.append(Pause(pause[2], float(pause[3]), phases[pause[1]]))
    set_up = next(index for index, pause in enumerate(pauses) if "System.gc()" in pause.title)
    return Run(pauses[set_up + 1 :], "".join(line for line in lines if not line.startswith("[")))


def vms(setup: Setup) -> list[Command]:
    ours, java = setup.vms(find_jdk("25"))
    return [ours, [*java, "-XX:+UseG1GC"]]


def logged(vm: Command, options: str, program: str) -> Command:
    return [*vm, "-Xlog:gc,gc+phases=debug", *options.split(), *class_path(), *f"gc.{program}".split()]


def compare(setup: Setup, options: str, program: str, runs: int = 1) -> list[list[Run]]:
    """minijvm's runs and G1's."""
    sides = alternate([logged(vm, options, program) for vm in vms(setup)], setup.runs(runs), read_log)
    if len({run.answer for side in sides for run in side}) > 1:
        sys.exit(f"{program}: the answers differ")
    return sides


def figures(sides: Sequence[list[Run]], figure: Callable[[Run], float]) -> list[float]:
    return [statistics.median(map(figure, runs)) for runs in sides]


def cache_table(title: str, results: dict[str, list[list[Run]]], figure: Callable[[Run], float]) -> None:
    print()
    table = Comparison(title, "G1")
    for label, sides in results.items():
        table.add(label, figures(sides, figure))


def gc_cache(setup: Setup) -> None:
    """Pauses of the LRU cache at each card size, those of two runs together"""
    options = "-Xms2g -Xmx2g -Xmn32m -XX:GCCardSizeInBytes="
    cases = {f"{size}": f"{options}{size}" for size in CARD_SIZES}
    cases |= {f"{size}, tenuring 0": f"{options}{size} -XX:MaxTenuringThreshold=0" for size in (256, 512)}
    results = {}
    for label in setup.among(cases):
        # One run has fewer than 30 pauses, which is few for a median.
        sides = compare(setup, cases[label], "Cache 1000000 10000000", 2)
        results[label] = [[Run([pause for run in runs for pause in run.pauses], "")] for runs in sides]
    cache_table("young and mixed pauses", results, lambda run: len(run.evacuations()))
    cache_table("median pause, ms", results, Run.median_ms)
    cache_table("all pauses, ms", results, Run.total_ms)
    cache_table("Scan Heap Roots, ms a pause", results, lambda run: run.phase("Scan Heap Roots"))
    print()
    row("roots found a kB scanned", "minijvm", "G1")
    for label, sides in results.items():
        per_card = figures(sides, lambda run: run.phase("Found Roots") / run.phase("Scanned Cards"))
        row(label, *(roots * 1024 / int(label.split(",")[0]) for roots in per_card))
    if {"256", "512"} <= results.keys():
        print()
        row("gain from 512 to 256, %", "minijvm", "G1")
        for label, figure in [("median pause", Run.median_ms), ("all pauses", Run.total_ms)]:
            pairs = zip(figures(results["256"], figure), figures(results["512"], figure))
            row(label, *(100 * (1 - small / large) for small, large in pairs))


def gc_clearing(setup: Setup) -> None:
    """Clearing cards after a 3 GB young generation with few old-to-young references"""
    row("ms a pause", "clearing", "G1", "whole pause", "G1")
    for size in CARD_SIZES:
        sides = compare(setup, f"-Xms4g -Xmx4g -Xmn3g -XX:GCCardSizeInBytes={size}", "HugeYoung 20")
        clearing = figures(sides, lambda run: run.phase("Clear Logged Cards"))
        row(str(size), *(f"{ms:.3f}" for ms in clearing), *figures(sides, Run.median_ms))


def gc_throughput(setup: Setup) -> None:
    """The sum of pauses for allocation-heavy trees and for random stores into old arrays"""
    table = Comparison("all pauses, ms", "G1")
    for program in ["Forest 21", "RandomStores 20000000 50000000"]:
        table.add(program.split()[0], figures(compare(setup, "-Xms1g -Xmx1g -Xmn64m", program, 3), Run.total_ms))


def gc_footprint(setup: Setup) -> None:
    """Young pauses beside dead old data, and resident memory when live data shrinks"""
    table = Comparison("median young pause, ms", "G1")
    for megabytes in (100, 1000):
        sides = compare(setup, "-Xms4g -Xmx4g -Xmn64m", f"DeadData {megabytes}")
        table.add(f"{megabytes} MB dead", figures(sides, Run.median_ms))
    print()
    row("resident MB", "2 GB alive", "100 MB alive")
    for label, vm in zip(["minijvm", "G1"], vms(setup)):
        row(label, *read_log(logged(vm, "-Xmx4g", "Shrink")).answer.split()[:2])


def gc_churn(setup: Setup) -> None:
    """Five minutes of old-generation churn in a half-live 1 GB heap, with a 50 ms goal"""
    run = read_log(logged(vms(setup)[0], f"-Xmx1g -XX:MaxGCPauseMillis={CHURN_GOAL_MS}", "Churn 512 100 300"))
    times = sorted(pause.ms for pause in run.pauses)
    row("MB a second", run.answer)
    row("pauses", len(times))
    for title in ["Mixed", "Remark", "Full"]:
        row(f"  {title.lower()}", run.count(title))
    row("within the goal, %", 100 * sum(ms <= CHURN_GOAL_MS for ms in times) / len(times))
    row("median, 95%, longest, ms", statistics.median(times), times[len(times) * 95 // 100], times[-1])

#!/usr/bin/env python3
"""Run real Java applications on a VM and on a reference VM, and compare.

    bench/versus.py --vm target/release/minijvm            every case in apps/cases.toml
    bench/versus.py --vm 'java -Xint' --runs 3 h2 rhino    some cases, median of three runs

A case matches when its exit status and standard output equal the reference's.
The ratios are whole-process wall time and peak resident memory, VM over reference, from alternating runs.
Exit status: 0 if every case matches.
"""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from measure import REPOSITORY, Command, Outcome, alternate, compile_java, row, run

APPS = REPOSITORY / "bench/apps"
JARS = Path("/usr/share/java")


@dataclass
class Case:
    name: str
    args: str
    packages: list[str] = field(default_factory=list)
    jars: list[str] = field(default_factory=list)
    source: str = ""  # a driver, compiled against the jars before the runs
    entry: str = ""  # Class#method: what `Repeat` calls again and again
    then: str = ""  # a shell command whose output joins the VM's: a digest of written files

    def prepare(self) -> Command:
        """Install the case's packages, compile its driver, and return the VM's arguments."""
        install(self.packages)
        classes = REPOSITORY / "target/apps" / self.name
        path = [classes]
        for pattern in self.jars:
            path += sorted(JARS.glob(pattern)) or sys.exit(f"{self.name}: no jar matches {pattern}")
        class_path = ":".join(map(str, path))
        if self.source:
            compile_java([APPS / self.source], classes, class_path)
        return ["-cp", class_path, *(word.replace("{here}", str(APPS)) for word in shlex.split(self.args))]


def read_cases(file: Path = APPS / "cases.toml") -> dict[str, Case]:
    return {name: Case(name, **settings) for name, settings in tomllib.loads(file.read_text()).items()}


def install(packages: list[str]) -> None:
    """Install those of Debian's packages that the machine lacks."""
    missing = [p for p in packages if subprocess.run(["dpkg", "-s", p], capture_output=True, check=False).returncode]
    if not missing:
        return
    apt = ["apt-get", "install", "-y", "--no-install-recommends", "--no-upgrade", *missing]
    if os.geteuid() != 0:
        sys.exit(f"An application is missing. Install it, then try again:\n    sudo {' '.join(apt)}")
    print("installing", *missing, file=sys.stderr)
    subprocess.run(["apt-get", "update"], check=True, capture_output=True)
    subprocess.run(apt, check=True, stdout=subprocess.DEVNULL)


def difference(ours: Outcome, theirs: Outcome) -> str:
    if ours.status is None:
        return f"no answer in {ours.seconds:.0f} s"
    if ours.status != theirs.status:
        first = ours.stderr.decode(errors="replace").strip().splitlines()[:2]
        return f"exit status {ours.status}: {' | '.join(first)[:300]}"
    for got, wanted in zip(ours.stdout.splitlines(), theirs.stdout.splitlines()):
        if got != wanted:
            return f"printed {got[:120]!r}, not {wanted[:120]!r}"
    return "" if ours.stdout == theirs.stdout else "the output's length differs"


def measure_case(case: Case, vms: tuple[Command, Command], runs: int, timeout: float) -> list[float] | None:
    """Print the case's row, and return its ratios of time and memory if it matches."""
    args = case.prepare()
    sides = alternate([vm + args for vm in vms], runs, lambda command: run(command, timeout, case.then))
    for theirs in sides[1]:
        if theirs.status != 0 or not theirs.stdout:
            sys.exit(f"{case.name}: the reference itself failed: {theirs.stderr.decode()[-600:]}")
    if fault := next(filter(None, map(difference, *sides)), ""):
        print(f"{case.name} DIFFERS: {fault}", flush=True)
        return None
    seconds = [statistics.median(outcome.seconds for outcome in side) for side in sides]
    mib = [statistics.median(outcome.peak_mib for outcome in side) for side in sides]
    ratios = [seconds[0] / seconds[1], mib[0] / mib[1]]
    row(f"{case.name} matches", *seconds, ratios[0], *map(round, mib), ratios[1])
    return ratios


def compare(cases: list[Case], vms: tuple[Command, Command], runs: int, timeout: float = 120) -> bool:
    """Print the table, and say whether every case matches."""
    row("", "seconds", "reference", "ratio", "peak MiB", "reference", "ratio")
    ratios = [ratio for case in cases if (ratio := measure_case(case, vms, runs, timeout))]
    if ratios:
        time, memory = map(statistics.geometric_mean, zip(*ratios))
        row("geometric mean", "", "", time, "", "", memory)
    print(f"{len(ratios)} of {len(cases)} match")
    return len(ratios) == len(cases)


def command(text: str) -> Command:
    program, *flags = shlex.split(text)
    return [os.path.abspath(shutil.which(program) or sys.exit(f"no such program: {program}")), *flags]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="cases to run (default: all)")
    parser.add_argument("--vm", required=True, type=command)
    parser.add_argument("--reference", default="java", type=command)
    parser.add_argument("--cases", type=Path, default=APPS / "cases.toml")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--timeout", type=float, default=120)
    options = parser.parse_args()

    cases = read_cases(options.cases)
    if unknown := set(options.names) - set(cases):
        sys.exit(f"no such case: {', '.join(sorted(unknown))}")
    chosen = [cases[name] for name in options.names or cases]
    return 0 if compare(chosen, (options.vm, options.reference), options.runs, options.timeout) else 1


if __name__ == "__main__":
    sys.exit(main())

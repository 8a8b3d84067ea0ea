"""What the benchmarks share: running a VM, alternating runs, and printing ratios."""

import functools
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

REPOSITORY = Path(__file__).resolve().parent.parent
HUGE_PAGES = "-XX:+UseTransparentHugePages"
# For HotSpot in short rounds, where the first touch of its growing heap would count as the program's time.
READY_HEAP = [HUGE_PAGES, "-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"]

Command = list[str]
Result = TypeVar("Result")


@dataclass
class Outcome:
    status: int | None  # None: it ran out of time
    stdout: bytes
    stderr: bytes
    seconds: float
    peak_mib: float


@dataclass
class Setup:
    """What the user chose to measure."""

    minijvm: Command
    jdk: Path
    chosen_runs: int | None
    only: list[str]

    def vms(self, jdk: Path | None = None, cache: Path | None = None) -> tuple[Command, Command]:
        """minijvm and HotSpot on the same class library. minijvm has no cache between runs, unless it is given one."""
        home, caching = jdk or self.jdk, f"-XX:CacheDirectory={cache}" if cache else "-Xshare:off"
        return [*self.minijvm, "--java-home", str(home), caching], [str(home / "bin/java")]

    def runs(self, default: int) -> int:
        return self.chosen_runs or default

    def among(self, names: Iterable[str]) -> list[str]:
        """Those of the names that the user chose, or all if none of them was chosen."""
        names = list(names)
        return [name for name in names if name in self.only] or names


def find_jdk(*release: str) -> Path:
    found = subprocess.run([REPOSITORY / "scripts/jdk", *release], stdout=subprocess.PIPE, text=True, check=True)
    return Path(found.stdout.strip())


def compile_java(sources: Iterable[Path], into: Path, class_path: str = ".", release: int = 17) -> None:
    """Compile for the oldest supported JDK or an older one, so that the classes run on all."""
    options = ["--release", str(release), "-nowarn", "-proc:none", "-encoding", "UTF-8", "-cp", class_path]
    subprocess.run([find_jdk() / "bin/javac", *options, "-d", into, *sources], check=True)


@functools.cache
def class_path() -> Command:
    """The options that find the programs of classes/."""
    classes = REPOSITORY / "target/bench"
    compile_java((REPOSITORY / "classes").rglob("*.java"), classes)
    return ["-cp", str(classes)]


def run(command: Command, timeout: float = 600, then: str = "") -> Outcome:
    """Run a command in an empty folder. The output of the shell command `then`, run there afterwards, joins its own."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=scratch, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        watchdog = threading.Timer(timeout, process.kill)
        watchdog.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            watchdog.cancel()
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if then:
            subprocess.run(then, shell=True, cwd=scratch, stdout=out, check=False)
        out.seek(0)
        err.seek(0)
        ending = process.returncode if seconds < timeout else None
        return Outcome(ending, out.read(), err.read(), seconds, usage.ru_maxrss / 1024)


def succeed(command: Command, writes_a_file: bool = False) -> Outcome:
    """Run a command that must exit with 0, and print or write something to show that it did its work."""
    outcome = run(command)
    if outcome.status != 0 or not (outcome.stdout or writes_a_file):
        said = (outcome.stdout + outcome.stderr).decode(errors="replace")[-2000:]
        sys.exit(f"{' '.join(command)}\nexit status {outcome.status}\n{said}")
    return outcome


def alternate(commands: Sequence[Command], runs: int, measure: Callable[[Command], Result]) -> list[list[Result]]:
    """Each command's results. The commands take turns, so that the machine's drift falls on all alike."""
    rounds = [[measure(command) for command in commands] for _ in range(runs)]
    return [list(results) for results in zip(*rounds)]


def medians(commands: Sequence[Command], runs: int, measure: Callable[[Command], float]) -> list[float]:
    return [statistics.median(results) for results in alternate(commands, runs, measure)]


def wall_ms(command: Command) -> float:
    return succeed(command).seconds * 1000


def row(label: str, *cells: float | str) -> None:
    texts = (
        cell if isinstance(cell, str) else f"{cell:,}" if isinstance(cell, int) else f"{cell:.2f}" for cell in cells
    )
    print(f"{label:28}" + "".join(f"{text:>14}" for text in texts), flush=True)


class Comparison:
    """A table of minijvm's figures, its peers' and the ratios, which ends in the ratios' geometric means."""

    def __init__(self, unit: str, *peers: str) -> None:
        self.ratios: list[list[float]] = []
        row(unit, "minijvm", *peers, *(f"/ {peer}" for peer in peers))

    def add(self, label: str, figures: Sequence[float]) -> None:
        self.ratios.append([figures[0] / theirs for theirs in figures[1:]])
        row(label, *figures, *self.ratios[-1])

    def finish(self) -> None:
        columns = list(zip(*self.ratios))
        blanks = [""] * (len(columns) + 1)
        row("geometric mean", *blanks, *map(statistics.geometric_mean, columns))
        row("worst", *blanks, *map(max, columns))

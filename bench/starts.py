"""The cache between runs: first and later runs, against HotSpot 25 as it comes and as an expert would tune it."""

import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import versus
from measure import (
    HUGE_PAGES,
    REPOSITORY,
    Command,
    Comparison,
    Outcome,
    Setup,
    alternate,
    class_path,
    find_jdk,
    medians,
    row,
    run,
    succeed,
)

TUNED = [HUGE_PAGES, "-XX:+UseCompactObjectHeaders", "-Xlog:disable"]
# The best of these counts, for each program.
CHOICES = [["-XX:+UseSerialGC"], ["-XX:+UseParallelGC"], ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]]
RUNS_TO_LEARN = 2
MAVEN = ["maven", "libmaven-compiler-plugin-java", "libmaven-resources-plugin-java", "libsurefire-java", "junit4"]


def with_jars_only(arguments: Command, scratch: Path) -> Command:
    """HotSpot's AOT cache takes no folder on the class path, so the driver's is packed."""
    folder, *jars = arguments[1].split(":")
    if Path(folder).is_dir() and os.listdir(folder):
        jars.insert(0, shutil.make_archive(str(scratch / "driver"), "zip", folder))
    return (["-cp", ":".join(jars)] if jars else []) + arguments[2:]


def measure_program(setup: Setup, arguments: Command, then: str, runs: int) -> list[float] | None:
    """Seconds with no cache and at a first and a later run; `java`'s and tuned; and later peak memory over uncached."""
    jdk = find_jdk("25")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        arguments, (uncached, java) = with_jars_only(arguments, scratch), setup.vms(jdk)
        first, later = (setup.vms(jdk, scratch / name)[0] for name in ("empty", "filled"))
        if run([*java, *TUNED, *CHOICES[0], f"-XX:AOTCacheOutput={scratch}/aot", *arguments]).status != 0:
            return None
        for _ in range(RUNS_TO_LEARN):
            run(later + arguments)

        def measure(vm: Command) -> Outcome:
            shutil.rmtree(scratch / "empty", ignore_errors=True)
            return run(vm + arguments, then=then)

        tuned = [[*java, *TUNED, f"-XX:AOTCache={scratch}/aot", *choice] for choice in CHOICES]
        results = alternate([uncached, first, later, java, *tuned], runs, measure)
    for ours in results[:3]:
        if fault := next(filter(None, map(versus.difference, ours, results[3])), ""):
            sys.exit(f"{' '.join(arguments)}: {fault}")
    seconds = [statistics.median(outcome.seconds for outcome in side) for side in results]
    mib = [statistics.median(outcome.peak_mib for outcome in side) for side in results]
    return [*seconds[:4], min(seconds[4:]), mib[2] / mib[0]]


def compare(setup: Setup, programs: dict[str, tuple[Command, str]], runs: int) -> None:
    row("", "", "", "first run", "", "", "later runs")
    row("ms", "first", "later", "/ no cache", "/ java", "/ tuned", "/ java", "/ tuned", "memory")
    table = []
    for name, (arguments, then) in programs.items():
        if not (figures := measure_program(setup, arguments, then, setup.runs(runs))):
            print(f"{name} does not run on this JDK's java")
            continue
        uncached, first, later, java, tuned, memory = figures
        table.append([first / uncached, first / java, first / tuned, later / java, later / tuned, memory])
        row(name, first * 1000, later * 1000, *table[-1])
    if len(table) > 1:
        row("geometric mean", "", "", *map(statistics.geometric_mean, zip(*table)))
        row("worst", "", "", *map(max, zip(*table)))


def compare_cases(setup: Setup, file: str) -> None:
    cases = versus.read_cases(versus.APPS / file)
    compare(setup, {name: (cases[name].prepare(), cases[name].then) for name in setup.among(cases)}, 3)


def rivals(setup: Setup) -> None:
    """The applications' first and later runs, against HotSpot 25: default, and tuned with an AOT cache"""
    compare_cases(setup, "cases.toml")


def short_tools(setup: Setup) -> None:
    """The same for compilers, script engines and other short tools"""
    compare_cases(setup, "more.toml")


def hello(setup: Setup) -> None:
    """The same for hello world"""
    compare(setup, {"Hello": ([*class_path(), "Hello"], "")}, 31)


def maven(setup: Setup) -> None:
    """A Maven build with a forked compiler and a test after one source file is edited, through a made JDK"""
    versus.install(MAVEN)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        project, made = shutil.copytree(REPOSITORY / "tests/made_jdk/project", scratch / "project"), scratch / "jdk"
        succeed([*setup.minijvm, "--java-home", str(setup.jdk), "--make-jdk", str(made)])
        source = project / "src/main/java/Sums.java"

        def build(environment: Command) -> float:
            text = source.read_text().rstrip().removesuffix("}")
            source.write_text(f"{text}    int field{len(text)};\n}}\n")
            options = ["--offline", "--batch-mode", "-Dmaven.repo.local=/usr/share/maven-repo", "-f", str(project)]
            # The other test asks for minijvm. Debian's Surefire would sleep for ten seconds after a forked test.
            options += ["-Dtest=SumsTest#adds", "-DforkCount=0"]
            return succeed(["env", *environment, "mvn", *options, "test"]).seconds * 1000

        sides = [[f"JAVA_HOME={home}", f"XDG_CACHE_HOME={scratch}"] for home in (made, setup.jdk)]
        table = Comparison("ms", "java")
        table.add("first build", medians(sides, 1, build))
        medians(sides, RUNS_TO_LEARN - 1, build)
        table.add("after an edit", medians(sides, setup.runs(5), build))

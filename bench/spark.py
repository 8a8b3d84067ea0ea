"""A standalone Spark cluster on loopback: a master, two workers with an executor each, and a driver."""

import contextlib
import os
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from measure import REPOSITORY, Comparison, Setup, row

VERSION = "4.3.0"
HOST = "127.0.0.1"
ROWS = {"1m": 1_000_000, "10m": 10_000_000}
SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.driver.host": HOST,
    "spark.sql.shuffle.partitions": "8",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.cores.max": "2",
}


@dataclass
class Run:
    answers: list[str] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)


def install() -> Path:
    """Spark's home, in a Python environment under target/ unless SPARK_HOME names one."""
    if home := os.environ.get("SPARK_HOME"):
        return Path(home)
    environment = REPOSITORY / "target/spark"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([environment / "bin/pip", "install", "-q", f"pyspark=={VERSION}"], check=True)
    return next(environment.glob("lib/*/site-packages/pyspark"))


def free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return int(server.getsockname()[1])


class Cluster:
    """Starts processes, and watches the JVMs among them and their descendants."""

    def __init__(self, spark: Path, jdk: Path, folder: Path) -> None:
        self.spark, self.jdk, self.folder = spark, jdk, folder
        self.started: list[subprocess.Popen[bytes]] = []
        self.peak_mib = 0.0
        self.seconds: dict[int, float] = {}
        self.executors: set[int] = set()

    def start(self, name: str, script: str, *arguments: str) -> subprocess.Popen[bytes]:
        settings = {"JAVA_HOME": str(self.jdk), "SPARK_HOME": str(self.spark), "PYSPARK_PYTHON": sys.executable}
        settings |= {"SPARK_LOCAL_IP": HOST, "SPARK_LOCAL_DIRS": str(self.folder), "SPARK_SCALA_VERSION": "2.13"}
        settings |= {"SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false", "XDG_CACHE_HOME": str(self.folder)}
        with open(self.folder / f"{name}.out", "w") as out, open(self.folder / f"{name}.log", "w") as log:
            command = [str(self.spark / "bin" / script), *arguments]
            environment = os.environ | settings
            process = subprocess.Popen(
                command, cwd=self.folder, env=environment, stdout=out, stderr=log, process_group=0
            )
        self.started.append(process)
        return process

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def await_line(self, name: str, text: str, count: int = 1) -> None:
        while self.log(name).count(text) < count:
            if any(process.poll() is not None for process in self.started):
                sys.exit(f"Spark's cluster did not start:\n{self.log(name)[-3000:]}")
            time.sleep(0.05)

    def descendants(self, process: int) -> Iterator[int]:
        yield process
        with contextlib.suppress(OSError):
            for children in Path(f"/proc/{process}/task").glob("*/children"):
                with contextlib.suppress(OSError):
                    for child in children.read_text().split():
                        yield from self.descendants(int(child))

    def sample(self) -> None:
        """Adds up the JVMs' memory, counting what they share once, and checks that each is the JDK's own."""
        mib = 0.0
        for process in (each for started in self.started for each in self.descendants(started.pid)):
            with contextlib.suppress(OSError, IndexError):
                facts = Path(f"/proc/{process}")
                if (executable := (facts / "exe").readlink()).name != "java":
                    continue
                if executable != (self.jdk / "bin/java").resolve():
                    sys.exit(f"Spark started {executable}, which is not of {self.jdk}")
                mib += int((facts / "smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
                ticks = (facts / "stat").read_text().rsplit(")")[-1].split()[11:13]
                self.seconds[process] = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
                if b"ExecutorBackend" in (facts / "cmdline").read_bytes():
                    self.executors.add(process)
        self.peak_mib = max(self.peak_mib, mib)

    def stop(self) -> None:
        for process in reversed(self.started):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
            process.wait()


def run_job(cluster: Cluster, rows: int, kills: bool) -> Run:
    start, port, marker = time.perf_counter(), free_port(), cluster.folder / "joining"
    url, place = f"spark://{HOST}:{port}", ["--host", HOST, "--webui-port", "0"]
    cluster.start("master", "spark-class", "org.apache.spark.deploy.master.Master", *place, "--port", str(port))
    cluster.await_line("master", "I have been elected leader")
    for name in ("worker1", "worker2"):
        share = ["--cores", "1", "--memory", "1g", "--work-dir", str(cluster.folder / name)]
        cluster.start(name, "spark-class", "org.apache.spark.deploy.worker.Worker", *place, *share, url)
    cluster.await_line("master", "Registering worker", 2)

    settings = [word for name, value in SETTINGS.items() for word in ("--conf", f"{name}={value}")]
    job = [str(REPOSITORY / "bench/spark_job.py"), str(rows), *[str(marker)] * kills]
    driver = cluster.start("driver", "spark-submit", "--master", url, *settings, *job)
    while driver.poll() is None:
        cluster.sample()
        if marker.exists():
            os.kill(min(cluster.executors), signal.SIGKILL)
            marker.unlink()
        time.sleep(0.1 if kills else 0.5)
    if driver.returncode != 0 or kills != ("Lost executor" in cluster.log("driver")):
        sys.exit(f"Spark's job failed on {cluster.jdk}:\n{cluster.log('driver')[-3000:]}")

    run = Run(figures={"whole, s": time.perf_counter() - start, "processor, s": sum(cluster.seconds.values())})
    run.figures["memory, MiB"] = cluster.peak_mib
    for line in (cluster.folder / "driver.out").read_text().splitlines():
        query, seconds, answer = line.split("\t")
        run.figures[f"{query}, s"] = float(seconds)
        run.answers.append(answer)
    return run


def spark(setup: Setup) -> None:
    """A Spark cluster whose JVMs all come from one JAVA_HOME: time and memory (--only 1m, 10m or kill)"""
    home, made, answers = install(), REPOSITORY / "target/bench-jdk", dict[int, list[str]]()
    subprocess.run(
        [*setup.minijvm, "--java-home", setup.jdk, "--make-jdk", made], check=True, stdout=subprocess.DEVNULL
    )

    def run(jdk: Path, rows: int, kills: bool = False) -> Run:
        with tempfile.TemporaryDirectory() as folder:
            cluster = Cluster(home, jdk, Path(folder))
            try:
                result = run_job(cluster, rows, kills)
            finally:
                cluster.stop()
        if answers.setdefault(rows, result.answers) != result.answers or not result.answers:
            sys.exit(f"The answers differ:\n{answers[rows]}\n{result.answers}")
        return result

    for case in setup.among([*ROWS, "kill"]):
        if case == "kill":
            if ROWS["1m"] not in answers:
                run(setup.jdk, ROWS["1m"])
            run(made, ROWS["1m"], kills=True)
            row("with an executor killed", "same answers")
            continue
        rows, table = ROWS[case], Comparison(f"{ROWS[case]:,} rows", "HotSpot")
        results = list(zip(*([run(jdk, rows) for jdk in (made, setup.jdk)] for _ in range(setup.runs(1)))))
        for label in results[0][0].figures:
            table.add(label, [statistics.median(result.figures[label] for result in runs) for runs in results])

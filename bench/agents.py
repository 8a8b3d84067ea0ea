"""What agents cost: test suites under JaCoCo and Mockito, and a debugger that is attached and does nothing."""

import socket
import statistics
import subprocess
import sys
import zipfile

import speed
import versus
from measure import REPOSITORY, Command, Comparison, Setup, compile_java, medians, wall_ms

PACKAGES = ["junit4", "libmockito-java", "libjacoco-java"]
JARS = ["junit4", "hamcrest", "mockito-core", "byte-buddy", "byte-buddy-agent", "objenesis"]
SOURCES = REPOSITORY / "tests/outside_tools"


def agents(setup: Setup) -> None:
    """JUnit suites under JaCoCo's agent, whole process: one with Mockito's inline mocks, and Guava's collection tests"""
    versus.install(PACKAGES)
    folder = REPOSITORY / "target/apps/mocks"
    with zipfile.ZipFile(versus.JARS / "org.jacoco.agent.jar") as archive:
        jacoco = f"-javaagent:{archive.extract('jacocoagent.jar', folder)}=includes="
    path = ":".join(map(str, [folder, SOURCES, *(versus.JARS / f"{jar}.jar" for jar in JARS)]))
    compile_java([SOURCES / "ShopTest.java", SOURCES / "Shop.java"], folder, path, release=10)
    suites = {
        "JaCoCo and Mockito": [jacoco + "Shop*", "-Dnet.bytebuddy.experimental=true", "-cp", path, "ShopTest"],
        "JaCoCo on Guava": [jacoco + "com.google.*", *versus.read_cases()["junit"].prepare()],
    }
    table = Comparison("ms", "java")
    for label, arguments in suites.items():
        table.add(label, medians([vm + arguments for vm in setup.vms()], setup.runs(3), wall_ms))


def debugged_ms(command: Command, is_attached: bool) -> float:
    """The time of a benchmark's round. The debugger is a socket that shakes hands, and then says nothing."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        agent = f"-agentlib:jdwp=transport=dt_socket,suspend=n,address=127.0.0.1:{server.getsockname()[1]}"
        process = subprocess.Popen([command[0], *[agent] * is_attached, *command[1:]], stdout=subprocess.PIPE)
        if is_attached:
            debugger = server.accept()[0]
            debugger.sendall(b"JDWP-Handshake")
        output = process.communicate()[0]
    if process.returncode != 0:
        sys.exit(f"{' '.join(command)}\nexit status {process.returncode}")
    return int(output) / 1000


def debugger(setup: Setup) -> None:
    """The suite once warmed up, with an idle debugger attached, against minijvm without one"""
    table = Comparison("ms a round", "alone")
    for name in setup.among(speed.suite()):
        command = setup.vms()[0] + speed.benchmark(name)
        rounds = [[debugged_ms(command, is_attached) for is_attached in (True, False)] for _ in range(setup.runs(1))]
        table.add(name, [*map(statistics.median, zip(*rounds))])
    table.finish()

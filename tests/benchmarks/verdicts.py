#!/usr/bin/env python3
"""Measure how often opscope's verdicts are right, and how soon they come.

Run it on an otherwise idle machine, after ./dev build.
"""

import argparse
import contextlib
import json
import math
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[2] / "build/release"
PLANTED = str(BUILD / "test-bin/planted.so")
TYPES = ["f32", "f16", "q4_0", "q8_0", "q4_K", "q6_K"]
CASES_PER_COMPARISON = 25
Verdict = dict[str, Any]


def matmul(kind: str, m: int, n: int, k: int) -> str:
    return f"MUL_MAT(type_a={kind},type_b=f32,m={m},n={n},k={k})"


def cached_case(draw: random.Random) -> str:
    width, rows = 256 * draw.randint(1, 8), draw.randint(4, 32)
    return draw.choice([
        matmul(draw.choice(TYPES), 8 * rows, 1, width),
        matmul(draw.choice(TYPES), 4 * rows, draw.randint(2, 8), width),
        f"GET_ROWS(type={draw.choice(TYPES)},n={width},m=128,r={rows})",
        f"RMS_NORM(type=f32,ne=[{width},{rows},1,1],eps=0.00001)",
        f"SOFT_MAX(type=f32,ne=[{width},{rows},1,1],scale=0.125)",
        f"ADD(type=f32,ne=[{width},{rows},1,1])",
    ])


def memory_bound_case(draw: random.Random) -> str:
    return matmul(draw.choice(TYPES), 512 * draw.randint(2, 8), 1, 1024 * draw.randint(2, 8))


KINDS = {"cached": (cached_case, "hot"), "memory-bound": (memory_bound_case, "cold")}


def compare(arguments: list[str], cases: list[str]) -> list[Verdict]:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(BUILD / "bin/opscope"), "compare", *arguments, "--format", "json"]
        command += ["--db", f"{folder}/scratch.db", *(f"--case={case}" for case in cases)]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    verdicts: list[Verdict] = json.loads(done.stdout)["cases"]
    return verdicts


def sweep(kind: str, arguments: list[str], count: int, seed: int) -> tuple[list[Verdict], float]:
    """Collect verdicts on random shapes at 1 and 2 threads, from comparisons of ordinary size."""
    make_case, cache = KINDS[kind]
    draw = random.Random(seed)
    verdicts: list[Verdict] = []
    start = time.monotonic()
    while len(verdicts) < count:
        cases: set[str] = set()
        while len(cases) < CASES_PER_COMPARISON:
            cases.add(make_case(draw))
        verdicts += compare([*arguments, "--cache", cache, "--threads", "1,2"], sorted(cases))
    return verdicts, time.monotonic() - start


def tally(verdicts: list[Verdict], seconds: float) -> str:
    counts = Counter(verdict["verdict"] for verdict in verdicts)
    rounds = statistics.mean(verdict["rounds"] for verdict in verdicts)
    return f"{len(verdicts)} verdicts in {seconds:.0f} s, {rounds:.1f} rounds each: {dict(counts)}"


@contextlib.contextmanager
def busy_neighbour() -> Iterator[None]:
    """Run a process that alternately streams through memory and sleeps, for random spells."""
    program = (
        "import random, time\n"
        "data = bytearray(64 << 20)\n"
        "other = bytearray(64 << 20)\n"
        "while True:\n"
        "    end = time.monotonic() + random.uniform(0.01, 0.4)\n"
        "    while time.monotonic() < end: other[:] = data\n"
        "    time.sleep(random.uniform(0, 0.1))\n"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as neighbour:
        try:
            yield
        finally:
            neighbour.kill()


def against_itself(options: argparse.Namespace) -> None:
    limit = ["--time-limit", options.time_limit] if options.time_limit else []
    with busy_neighbour() if options.neighbour else contextlib.nullcontext():
        for kind in options.kinds:
            result = sweep(kind, [options.build] * 2 + limit, options.count, options.seed)
            print(f"{kind}: {tally(*result)}", flush=True)


def planted(options: argparse.Namespace) -> None:
    truth = 1 + options.percent / 100
    sides = [PLANTED, PLANTED, "--after-env", f"PLANTED_SLOWDOWN={options.percent}"]
    for kind in options.kinds:
        verdicts, seconds = sweep(kind, sides, options.count, options.seed)
        bounded = [verdict for verdict in verdicts if verdict["low"] is not None]
        covered = sum(verdict["low"] <= truth <= verdict["high"] for verdict in bounded)
        stated = sum(verdict["confidence"] for verdict in bounded)
        mean = 100 * (statistics.geometric_mean(verdict["ratio"] for verdict in verdicts) - 1)
        print(f"{kind}, +{options.percent}%: {tally(verdicts, seconds)};"
              f" mean estimate {mean:+.2f}%;"
              f" {covered} of {len(bounded)} intervals cover, {stated:.1f} stated", flush=True)


def peer_run(program: Path) -> dict[str, float]:
    command = [str(program), "perf", "-b", "CPU", "-o", "MUL_MAT", "-p", "m=4096,n=1,k=14336"]
    log = subprocess.check_output(command, text=True)
    return {kind: float(us) for kind, us in re.findall(r"type_a=(\w+).*?([\d.]+) us/run", log)}


def gaps(first: dict[str, float], second: dict[str, float]) -> str:
    logs = [math.log(second[kind] / first[kind]) for kind in first]
    sizes = [100 * abs(log) for log in logs]
    return (f"geometric mean {math.exp(statistics.mean(logs)):.3f}, "
            f"median gap {statistics.median(sizes):.1f}%, worst {max(sizes):.1f}%")


def against_peer(options: argparse.Namespace) -> None:
    program = Path(options.build) / "bin/test-backend-ops"
    start = time.monotonic()
    first = peer_run(program)
    peer_seconds = time.monotonic() - start

    # Ours run between the peer's two, so that a drifting machine treats both alike.
    cases = [matmul(kind, 4096, 1, 14336) for kind in first]
    ours = {}
    settings: dict[str, list[str]] = {"hot, plain": ["--cache=hot", "--weights=plain"]}
    settings["default"] = []
    for name, flags in settings.items():
        start = time.monotonic()
        verdicts = compare([options.build, options.build, *flags], cases)
        ours[name] = (verdicts, time.monotonic() - start)

    start = time.monotonic()
    second = peer_run(program)
    peer_seconds += time.monotonic() - start
    print(f"peer: {len(first)} cases twice in {peer_seconds:.0f} s")
    for name, (verdicts, seconds) in ours.items():
        print(f"{name}: {peer_seconds / seconds:.1f} times as fast; {tally(verdicts, seconds)}")
    by_case = {verdict["case"]: verdict["before_us"] for verdict in ours["hot, plain"][0]}
    times = {kind: by_case[case] for kind, case in zip(first, cases)}
    print("peer's second run against its first:", gaps(first, second))
    print("ours against the peer's first:", gaps(first, times))
    print("ours against the peer's second:", gaps(second, times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    itself = commands.add_parser("itself", help="false alarms: a build against itself")
    itself.set_defaults(run=against_itself)
    itself.add_argument("build", nargs="?", default="builtin")
    itself.add_argument("--neighbour", action="store_true", help="beside a busy process")
    itself.add_argument("--time-limit", help="for each comparison")
    plant = commands.add_parser("planted", help="detection and coverage of a known slowdown")
    plant.set_defaults(run=planted)
    plant.add_argument("percent", type=float)
    for command in (itself, plant):
        command.add_argument("--count", type=int, default=250, help="verdicts of each kind")
        command.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
        command.add_argument("--seed", type=int, default=1, help="chooses the shapes")
    peer = commands.add_parser("peer", help="time and agreement against test-backend-ops perf")
    peer.set_defaults(run=against_peer)
    peer.add_argument("build", help="a ggml build folder that has bin/test-backend-ops")
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Measure how well replayed ops predict a model, and how well regressions are traced to commits.

Run it on an otherwise idle machine, after ./dev build.
"""

import argparse
import json
import math
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
OPSCOPE = ROOT / "build/release/bin/opscope"
COMMITS = 64
SERIES = 1000
POINTS = 60
NOISE_CASES = [
    "--case=MUL_MAT(type_a={f16,q4_0,q8_0,q4_K},type_b=f32,m=1024,n={1,8},k=1024)",
    "--case=RMS_NORM(type=f32,ne=[4096,8,1,1],eps=0.00001)",
    "--case=SOFT_MAX(type=f32,ne=[4096,8,1,1],scale=0.125)",
]


def opscope(folder: str, *arguments: str) -> Any:
    command = [str(OPSCOPE), *arguments, "--format=json", f"--db={folder}/scratch.db"]
    done = subprocess.run(command, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def speed_interval(change: dict[str, Any]) -> str:
    if change["low"] is None:
        return "no interval"
    return f"{100 / change['high'] - 100:+.1f}% to {100 / change['low'] - 100:+.1f}%"


def prediction(options: argparse.Namespace) -> None:
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        report = opscope(folder, "compare", "--confirm", *options.compare)
    for impact in report["impact"]:
        real = impact["confirmed"]
        errors = [100 * (real[key] / impact[key] - 1)
                  for key in ("before_tokens_per_s", "after_tokens_per_s")]
        print(f"{impact['phase']}: replayed time against real {errors[0]:+.1f}% before, "
              f"{errors[1]:+.1f}% after (real: {real['before_tokens_per_s']:.1f} and "
              f"{real['after_tokens_per_s']:.1f} tokens/s); predicted "
              f"{impact['speed_change_percent']:+.1f}% ({speed_interval(impact)}), confirmed "
              f"{real['speed_change_percent']:+.1f}% ({speed_interval(real)}) in {real['rounds']} "
              f"rounds; {100 * impact['uncovered_share']:.1f}% not covered")
    print(f"{time.monotonic() - start:.0f} s")


def bisection(options: argparse.Namespace) -> None:
    draw = random.Random(options.seed)
    right = 0
    for _ in range(options.count):
        culprit = draw.randint(3, COMMITS - 1)
        # No search can tell the culprit from a broken commit that is, or comes just before, it.
        others = [number for number in range(2, COMMITS) if number not in (culprit - 1, culprit)]
        broken = draw.sample(others, 8)
        with tempfile.TemporaryDirectory() as folder:
            repository = f"{folder}/repository"
            subprocess.check_call([ROOT / "tests/end_to_end/make_repository.sh", repository,
                                   *map(str, [COMMITS, culprit, 5, *broken])])
            start = time.monotonic()
            report = opscope(folder, "bisect", f"--repo={repository}", "--good=c1", "--threads=1",
                             "--build=sh build.sh", f"--work-dir={folder}/work",
                             "--case=ADD(type=f32,ne=[1024,1,1,1])")
        right += report["subject"] == f"Change {culprit}"
        skipped = sum(trial["outcome"] == "skipped" for trial in report["trials"])
        print(f"planted in {culprit}, found {report['subject']} at "
              f"{100 * (report['ratio'] - 1):+.1f}%; {len(report['trials'])} tried, {skipped} "
              f"skipped, {time.monotonic() - start:.1f} s", flush=True)
    print(f"{right} of {options.count} right")


def noise(options: argparse.Namespace) -> None:
    """Append one unchanged build's log times, as one point of a history each, to a file."""
    for _ in range(options.count):
        with tempfile.TemporaryDirectory() as folder:
            select = [*NOISE_CASES, "--threads=1"]
            if options.way == "alone":
                results = opscope(folder, "run", *select)["runs"][0]["results"]
                values = {result["case"]: result["time_us"] for result in results}
            else:
                cases = opscope(folder, "compare", "builtin", "builtin", *select)["cases"]
                values = {case["case"]: case["ratio"] for case in cases}
        with open(options.file, "a") as file:
            print(json.dumps({case: math.log(value) for case, value in values.items()}), file=file)


def resampled(real: list[float], draw: random.Random) -> list[float]:
    """Stretches of the real series keep its drift and its runs of disturbed measurements."""
    stretch = 5
    series: list[float] = []
    while len(series) < POINTS:
        first = draw.randrange(len(real))
        series += [real[(first + offset) % len(real)] for offset in range(stretch)]
    return series[:POINTS]


def history(options: argparse.Namespace) -> None:
    lines = [json.loads(line) for line in Path(options.file).read_text().splitlines()]
    real = [[line[case] for line in lines] for case in lines[0]]
    draw = random.Random(options.seed)
    steps = [draw.randint(6, POINTS - 6) for _ in range(SERIES)]
    series = {}
    for number, step in enumerate(steps):
        series[f"RISE(n={number})"] = [value + math.log(1.05) * (point >= step) for point, value
                                       in enumerate(resampled(draw.choice(real), draw))]
    series |= {f"FLAT(n={number})": resampled(draw.choice(real), draw) for number in range(SERIES)}
    runs = [{"label": str(point),
             "build": {"facts": {"commit": f"r{point}", "build number": str(point + 1)}},
             "results": [{"case": case, "backend": "cpu", "threads": 1, "status": "ok",
                          "time_us": math.exp(values[point])} for case, values in series.items()]}
            for point in range(POINTS)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "runs.json").write_text(json.dumps({"runs": runs}))
        opscope(folder, "import", f"{folder}/runs.json")
        start = time.monotonic()
        report = opscope(folder, "history")
        seconds = time.monotonic() - start
    found = {step["case"] for step in report["steps"] if step["case"].startswith("RISE")
             and step["ratio"] > 1
             and abs(int(step["commit"][1:]) - steps[int(step["case"][7:-1])]) <= 1}
    invented = {step["case"] for step in report["steps"] if step["case"].startswith("FLAT")}
    deviations = sorted(100 * statistics.stdev(values) for values in real)
    print(f"noise: {len(lines)} measurements of {len(real)} cases, deviating by "
          f"{deviations[0]:.1f}% to {deviations[-1]:.1f}%; "
          f"{len(found)} of {SERIES} steps found within one commit; "
          f"{len(invented)} of {SERIES} flat series have a step; {len(report['series'])} series "
          f"of {POINTS} commits in {seconds:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    predict = commands.add_parser("prediction", help="replayed against real speeds and changes")
    predict.set_defaults(run=prediction)
    predict.add_argument("compare", nargs=argparse.REMAINDER, help="BEFORE AFTER --model FILE ...")
    bisect = commands.add_parser("bisect", help="a 5%% slowdown among 64 commits, 8 of them broken")
    bisect.set_defaults(run=bisection)
    bisect.add_argument("--count", type=int, default=10)
    collect = commands.add_parser("noise", help="collect real noise for `history`")
    collect.set_defaults(run=noise)
    collect.add_argument("way", choices=["alone", "paired"])
    collect.add_argument("--count", type=int, default=40)
    simulate = commands.add_parser("history", help="5%% steps and flat series, with that noise")
    simulate.set_defaults(run=history)
    for command in (collect, simulate):
        command.add_argument("file")
    for command in (bisect, simulate):
        command.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()

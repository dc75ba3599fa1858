#!/usr/bin/env python3
"""Time the Vulkan kernels against ggml's, and tune's race against an exhaustive search."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

OPSCOPE = Path(__file__).resolve().parents[2] / "build/release/bin/opscope"


def opscope(options: argparse.Namespace, arguments: list[str]) -> tuple[Any, float]:
    """Return the command's JSON and its seconds."""
    with tempfile.TemporaryDirectory() as folder:
        command = [options.opscope, *arguments, "--backend", options.backend, "--format", "json"]
        start = time.monotonic()
        done = subprocess.run([*command, "--db", f"{folder}/scratch.db"], capture_output=True)
    if done.returncode != 0:
        sys.exit(done.stderr.decode())
    return json.loads(done.stdout), time.monotonic() - start


def peer(options: argparse.Namespace) -> None:
    cases = [f"--case=MUL_MAT(type_a=*,type_b=f32,m=4096,n={n},k=14336)" for n in options.n]
    limits = ["--tolerance", "20", "--time-limit", options.time_limit]
    verdicts = opscope(options, ["compare", options.ggml, "builtin", *cases, *limits])[0]["cases"]
    for n in options.n:
        speedups = []
        for each in verdicts:
            kind = each["case"].split("type_a=")[1].split(",")[0]
            if f",n={n}," in each["case"] and each["ratio"]:
                print(f"n={n:<4}{kind:8}{each['before_us']:8.1f} us{each['after_us']:8.1f} us"
                      f"{1 / each['ratio']:6.2f}x")
                if kind not in ("f32", "f16", "bf16"):
                    speedups.append(1 / each["ratio"])
        print(f"n={n}: {statistics.geometric_mean(speedups):.2f} times as fast as ggml "
              f"over {len(speedups)} block formats")


def race(options: argparse.Namespace) -> None:
    tune = ["tune", options.build, *(f"--case={case}" for case in options.cases)]
    # The race goes first, so that it is the one that fills the driver's cache of shaders.
    raced, race_seconds = opscope(options, tune)
    truth, all_seconds = opscope(options, [*tune, "--exhaustive"])
    for found, whole in zip(raced["dispatch"], truth["dispatch"]):
        ratios = {each["variant"]: each["ratio"] for each in whole["variants"]}
        print(f"{found['case']}: {found['variant']} of {len(ratios)} is "
              f"{ratios[found['variant']] - 1:.1%} behind the exhaustive winner; "
              f"the default, {whole['default_ratio'] - 1:.1%}")
    print(f"race {race_seconds:.1f} s, exhaustive {all_seconds:.1f} s: "
          f"{race_seconds / all_seconds:.2f} of the time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opscope", default=str(OPSCOPE))
    parser.add_argument("--backend", default="vulkan")
    commands = parser.add_subparsers(required=True)
    against = commands.add_parser("peer", help="every weight type against a ggml build")
    against.add_argument("ggml")
    against.add_argument("--n", type=int, nargs="+", default=[1, 512])
    against.add_argument("--time-limit", default="5m")
    against.set_defaults(measure=peer)
    racing = commands.add_parser("race", help="tune against tune --exhaustive")
    racing.add_argument("cases", nargs="+")
    racing.add_argument("--build", default="builtin")
    racing.set_defaults(measure=race)
    options = parser.parse_args()
    options.measure(options)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Time the built-in CPU kernels against a ggml build, and print Markdown tables of speed-ups.

Run it on an otherwise idle machine, after ./dev build.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SHAPES = {
    "n=1": "m=4096,n=1,k=14336",
    "n=512": "m=4096,n=512,k=4096",
    "n=8": "m=4096,n=8,k=4096",
    "small": "m=128,n=1,k=512",
    "odd": "m=1003,n=37,k=2816",
}
OTHER_OPS = [
    "{ADD,MUL}(type=f32,ne=[4096,1,1,1],nr=[1,{1,512},1,1])",
    "ADD(type=f32,ne=[1001,7,3,1])",
    "SCALE(type=f32,ne=[4096,{1,512},1,1])",
    "RMS_NORM(type=f32,ne={[4096,1,1,1],[4096,512,1,1],[67,33,1,1]},eps=0.00001)",
    "SOFT_MAX(type=f32,ne={[4096,1,1,1],[512,512,1,1],[77,5,1,1]},mask=1,nr23=[32,1],scale=0.1)",
    "ROPE(type=f32,ne_a=[128,32,{1,512},1],n_dims=128,mode={0,2})",
    "{SILU,GELU}(type=f32,ne_a=[14336,{1,512},1,1])",
    "{SWIGLU,GEGLU,REGLU}(type=f32,ne_a=[14336,{1,512},1,1],split)",
    "GET_ROWS(type={f32,f16,q4_0,q8_0,q4_K,q6_K,iq2_xs},n=4096,m=4096,r={1,512})",
    "CPY(type_src=f32,type_dst={f32,f16,bf16},ne_src=[1024,{1,512},1,1])",
    "CPY(type_src={f16,q4_0,q8_0,q4_K},type_dst=f32,ne_src=[1024,512,1,1])",
    "CPY(type_src=f32,type_dst=f32,ne_src=[128,64,32,1],permute_src={[0,2,1,3],[1,0,2,3]})",
    "FLASH_ATTN_EXT(hsk=128,hsv=128,nh=8,nr23=[4,1],kv={256,4096},nb=1,type_K=f16,type_V=f16)",
    "FLASH_ATTN_EXT(hsk=128,hsv=128,nh=8,nr23=[4,1],kv=4096,nb=1,type_K=q8_0,type_V=q8_0)",
    "FLASH_ATTN_EXT(hsk=128,hsv=128,nh=8,nr23=[4,1],kv=512,nb={7,512},type_K=f16,type_V=f16)",
    "MUL_MAT_ID(type_a={q4_K,mxfp4},type_b=f32,n_mats=32,n_used=4,b=1,m=768,n={1,128},k=2048)",
]


class Outcome:
    """One case's speed-up, with the built-in kernel's bandwidth and its error against ggml's."""

    def __init__(self, verdict: dict[str, Any], ggml: dict[str, Any], ours: dict[str, Any]):
        self.case: str = verdict["case"]
        self.speedup: float = 1 / verdict["ratio"]
        self.gb_per_s: float = ours["gb_per_s"]
        self.errors: tuple[float, float] = (ggml["nmse"] or 0, ours["nmse"] or 0)


def compare(options: argparse.Namespace, patterns: list[str]) -> list[Outcome]:
    with tempfile.TemporaryDirectory() as folder:

        def opscope(*arguments: str) -> Any:
            command = [options.opscope, *arguments, "--db", f"{folder}/db", "--format", "json"]
            return json.loads(subprocess.check_output(command))

        # These differences are large, so a wide tolerance costs no verdict and saves most rounds.
        select = [f"--case={pattern}" for pattern in patterns] + ["--tolerance", "10"]
        select += ["--time-limit", options.time_limit, *options.extra]
        verdicts = opscope("compare", options.build, "builtin", *select)["cases"]
        ggml, ours = (
            {result["case"]: result for result in opscope("show", run)["runs"][0]["results"]}
            for run in "12"
        )
    for verdict in verdicts:
        if verdict["ratio"] is None:
            print(f"{verdict['case']}: {verdict['reason']}\n")
    return [Outcome(v, ggml[v["case"]], ours[v["case"]]) for v in verdicts if v["ratio"]]


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |")


def products(options: argparse.Namespace) -> None:
    columns = {
        name: {
            re.findall(r"type_a=(\w+)", outcome.case)[0]: outcome
            for outcome in compare(options, [f"MUL_MAT(type_a=*,type_b=f32,{SHAPES[name]})"])
        }
        for name in options.shapes
    }
    first = columns[options.shapes[0]]
    print_row(["Type", *columns, f"GB/s, {options.shapes[0]}", "NMSE of ggml", "Ours"])
    print_row(["---"] + ["--:"] * (len(columns) + 3))
    for kind, outcome in first.items():
        speedups = [f"{c[kind].speedup:.2f}" if kind in c else "" for c in columns.values()]
        errors = [f"{error:.0e}" for error in outcome.errors]
        print_row([kind, *speedups, f"{outcome.gb_per_s:.0f}", *errors])
    means = [statistics.geometric_mean(o.speedup for o in c.values()) for c in columns.values()]
    rate = statistics.geometric_mean(outcome.gb_per_s for outcome in first.values())
    print_row(["Geometric mean", *(f"{mean:.2f}" for mean in means), f"{rate:.0f}", "", ""])


def other_ops(options: argparse.Namespace) -> None:
    by_op: dict[str, list[Outcome]] = {}
    for outcome in compare(options, OTHER_OPS):
        by_op.setdefault(outcome.case.partition("(")[0], []).append(outcome)
    print_row(["Op", "Cases", "Geometric mean", "Worst", "Cases that lose"])
    print_row(["---", "--:", "--:", "--:", "---"])
    for op, outcomes in by_op.items():
        speedups = [outcome.speedup for outcome in outcomes]
        losses = [f"`{o.case}` {o.speedup:.2f}" for o in outcomes if o.speedup < 0.97]
        figures = [f"{statistics.geometric_mean(speedups):.2f}", f"{min(speedups):.2f}"]
        print_row([op, str(len(outcomes)), *figures, ", ".join(losses)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["products", "ops"])
    parser.add_argument("build", help="a ggml build for this machine's own instruction set")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--time-limit", default="60s", help="for each comparison")
    parser.add_argument("--opscope", default=str(ROOT / "build/release/bin/opscope"))
    parser.add_argument("--extra", nargs=argparse.REMAINDER, default=[], help="for compare")
    options = parser.parse_args()
    (products if options.what == "products" else other_ops)(options)


if __name__ == "__main__":
    main()

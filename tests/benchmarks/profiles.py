#!/usr/bin/env python3
"""Measure how right and how costly `opscope profile` is, and print Markdown tables.

Run it on an otherwise idle machine, after ./dev build. `shares` needs root and perf.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[2] / "build/release"
OPSCOPE = str(BUILD / "bin/opscope")
WORKLOAD = str(BUILD / "test-bin/workload")
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
# Appends the program's output and its own time to files, so both passes leave a record.
TIMED = ["bash", "-c", 'start=$EPOCHREALTIME; "$@" >> output 2>/dev/null; '
         'echo "$start $EPOCHREALTIME" >> times', "timed"]
KNOWN_CASES = {
    "MUL_MAT(type_a=f32,type_b=f32,m=1024,n=1,k=4096)": 2 * 1024 * 4096,
    "MUL_MAT(type_a=f32,type_b=f32,m=512,n=64,k=4096)": 2 * 512 * 64 * 4096,
    "MUL_MAT(type_a=f16,type_b=f32,m=768,n=8,k=8192)": 2 * 768 * 8 * 8192,
    "ADD(type=f32,ne=[4096,128,1,1])": 4096 * 128,
}
Q4_K_CASE = "MUL_MAT(type_a=q4_K,type_b=f32,m=4096,n=1,k=4096)"

Profile = dict[str, Any]


def profile(folder: Path, arguments: list[str], prefix: list[str] | None = None) -> Profile:
    done = subprocess.run([*(prefix or []), OPSCOPE, "profile", "--format", "json", *arguments],
                          cwd=folder, capture_output=True, text=True)
    if not done.stdout:
        raise SystemExit(done.stderr)
    return {**json.loads(done.stdout), "status": done.returncode, "messages": done.stderr}


def total(taken: Profile, field: str, wanted: Callable[[Profile], object]) -> float:
    return float(sum(loop["by_threads"][-1][field] or 0 for loop in taken["loops"] if wanted(loop)))


def take_times(folder: Path) -> list[float]:
    lines = (folder / "times").read_text().replace(",", ".").splitlines()
    (folder / "times").unlink()
    return [float(line.split()[1]) - float(line.split()[0]) for line in lines]


def table(titles: list[str], rows: list[list[str]]) -> None:
    for row in [titles, ["---"] * len(titles), *rows]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def counts(folder: Path, builds: list[str]) -> None:
    """Counted FLOP against known work, for cases of these builds and for a program."""
    rows = []
    for build in builds or ["builtin"]:
        for case, known in KNOWN_CASES.items():
            taken = profile(folder, [build, "--case", case, "--threads", "2", "--cache", "hot",
                                     "--duration", "300ms"])
            flop = total(taken, "flop", lambda loop: True)
            rows.append([Path(build).name, case, f"{flop / known - 1:+.2%}"])
    taken = profile(folder, ["--threads", "2", "--", WORKLOAD, "known", "2", "200"])
    flop = total(taken, "flop", lambda loop: True)
    rows.append(["", "workload known", f"{flop / (36 * 200e6) - 1:+.2%}"])
    table(["Build", "Work", "Counted against known"], rows)


def cost(folder: Path, command: list[str]) -> None:
    """What each sampler and the counting pass add to a program's own time."""
    command = command or [WORKLOAD, "known", "2", "150"]
    ratios: dict[str, list[float]] = {"perf": [], "timers": [], "nothing": []}

    def plain() -> float:
        subprocess.run([*TIMED, *command], cwd=folder, check=True)
        return take_times(folder)[0]

    before = plain()
    for _ in range(15):
        for sampler, found in ratios.items():
            if sampler == "nothing":
                seconds = plain()
            else:
                profile(folder, ["--sampler", sampler, "--no-count", "--", *TIMED, *command])
                seconds = take_times(folder)[0]
            after = plain()
            found.append(2 * seconds / (before + after))
            before = after
    rows = []
    for sampler, found in ratios.items():
        low, median, high = statistics.quantiles(found, n=4)
        rows.append([f"sampling by {sampler}", f"{median:.3f}×", f"{low:.3f} to {high:.3f}"])
    (folder / "output").unlink()
    own = plain()
    expected = (folder / "output").read_text()
    profile(folder, ["--", *TIMED, *command])
    same = (folder / "output").read_text() == 3 * expected
    rows.append(["counting", f"{take_times(folder)[1] / own:.2f}×",
                 "same output" if same else "the output differs, as it will if it has times"])
    table(["Pass", "Time", "Quartiles"], rows)


def perf_shares(folder: Path, program: str) -> Counter[str]:
    report = subprocess.run(["perf", "report", "--stdio", "--quiet", "--comms", program[:15],
                             "--fields", "sample,sym", "--field-separator", "\t",
                             "--input", "perf.data"],
                            cwd=folder, capture_output=True, text=True, check=True).stdout
    samples: Counter[str] = Counter()
    for line in filter(str.strip, report.splitlines()):
        count, symbol = line.split("\t")[:2]
        samples[symbol.strip()[4:]] += int(count)
    return samples


def shares(folder: Path, command: list[str]) -> None:
    """Each function's share of the CPU time against perf's, which watches the very same run."""
    folder.chmod(0o777)
    perf = ["perf", "record", "--quiet", "--event", "cpu-clock", "--freq", "1499",
            "--output", "perf.data", "--"]
    rows: list[list[str]] = []
    for user, sampler in [("root", "perf"), ("nobody", "perf"), ("nobody", "timers")]:
        taken = profile(folder, ["--db", f"{len(rows)}.db", "--sampler", sampler, "--no-count",
                                 "--", *command], perf if user == "root" else perf + AS_NOBODY)
        theirs = perf_shares(folder, Path(command[0]).name)
        awake = total(taken, "coverage", lambda loop: loop["function"] != "[asleep]")
        differences = []
        for symbol, count in theirs.most_common(12):
            ours = total(taken, "coverage", lambda loop: loop["function"].split("(")[0] == symbol)
            # Waiting and the kernel have rows by their kind, and not by function.
            if ours > 0:
                differences.append((100 * abs(ours / awake - count / theirs.total()),
                                    100 * count / theirs.total()))
        rows.append([f"{sampler}, as {user}", str(len(differences)),
                     f"{sum(d[1] for d in differences):.0f}%", f"{max(differences)[0]:.2f}"])
    table(["Sampler", "Functions", "Their share", "Largest difference, points"], rows)


def analysis(folder: Path, libraries: list[str]) -> None:
    """Nesting on both compilers' output, and the time to analyse these libraries whole."""
    subprocess.run([BUILD / "test-bin/binary_tests", "--gtest_brief=1", "--gtest_filter=*Nesting*"],
                   cwd=folder, check=True)
    subprocess.run([BUILD / "test-bin/binary_benchmark", *libraries], check=True)


def findings(folder: Path, builds: list[str]) -> None:
    """What it says of q4_K on these builds, and how it sizes planted faults."""
    for build in builds:
        taken = profile(folder, [build, "--case", Q4_K_CASE])
        print(build, *taken["findings"], sep="\n- ", end="\n\n")
    taken = profile(folder, ["--threads", "1,2", "--", WORKLOAD, "planted", "{threads}", "400"])
    gap = taken["gaps"][0]
    unit = 2 * gap["ideal_s"] / 5
    limit = max(loop["speedup_limit"] or 0 for loop in taken["loops"]
                if loop["function"] == "serialPart" and loop["kind"] == "loop")
    print("planted", *taken["findings"], sep="\n- ", end="\n\n")
    table(["", "Planted", "Found"],
          [["Speed-up limit", "5", f"{limit:.2f}"],
           ["Gap from serial work", f"{unit / 2:.3f} s", f"{gap['serial_s']:.3f} s"],
           ["Gap from imbalance", f"{unit / 2:.3f} s", f"{gap['imbalance_s']:.3f} s"],
           ["The rest of the gap", "0", f"{gap['barriers_s'] + gap['slower_loops_s']:.3f} s"]])


def faults(folder: Path, _: list[str]) -> None:
    """What is left of a program that crashes, forks, calls exec or never ends."""
    rows = []
    for mode in ["crash", "fork", "exec", "forever"]:
        taken = profile(folder, ["--timeout", "2s", "--", WORKLOAD, mode, "1", "50"])
        rows.append([mode, str(taken["status"]), str(len(taken["loops"])),
                     " ".join(taken["runs"][0]["notes"])])
    table(["Program", "Exit status", "Rows", "Notes"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (counts, cost, shares, analysis, findings, faults)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="\n".join(f"{name}: {part.__doc__}" for name, part in parts.items()))
    parser.add_argument("part", choices=parts)
    parser.add_argument("words", nargs=argparse.REMAINDER,
                        help="builds, libraries or a command, by absolute paths")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[options.part](Path(folder), options.words)


if __name__ == "__main__":
    main()

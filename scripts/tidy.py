#!/usr/bin/env python3
"""Run clang-tidy over a built tree, skipping files that passed with the same inputs before."""

import argparse
import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "opscope-dev/tidy"
TIDY = os.environ.get("CLANG_TIDY", "clang-tidy-19")


@functools.cache
def digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


def included_files(build: Path) -> dict[Path, list[Path]]:
    """Map each compiled source to the files that the compiler read for it."""
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    records = [record.splitlines()[1:] for record in listing.split("\n\n")]
    files = [[build / line.strip() for line in record] for record in records if record]
    return {read[0].resolve(): read for read in files}


def passes(source: Path, command: str, inputs: list[Path], build: Path) -> bool:
    # Without the checkout's path in the key, every clone shares the cache.
    key = hashlib.sha256(command.replace(str(ROOT), "").encode() + TIDY.encode())
    for file in [ROOT / ".clang-tidy", *inputs]:
        key.update(digest(file))
    stamp = CACHE / key.hexdigest()
    if stamp.exists():
        return True
    flags = ["--quiet", "--extra-arg=-Wno-unknown-warning-option"]
    flags.append("--extra-arg=-Wno-ignored-optimization-argument")
    # Clang reports a deprecated call inside libstdc++ 12's own std::stable_sort.
    flags.append("--extra-arg=-Wno-deprecated-declarations")
    done = subprocess.run([TIDY, "-p", build, *flags, source], capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout, done.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="files or folders")
    parser.add_argument("--build", type=Path, default=ROOT / "build/release")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    wanted = [path.resolve() for path in arguments.paths]

    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in entries}
    sources = [
        source
        for source in commands
        if source.suffix != ".cu"
        and not source.is_relative_to(build)
        and any(source.is_relative_to(p) for p in wanted)
    ]
    inputs = included_files(build)
    unbuilt = [str(source) for source in sources if source not in inputs]
    if unbuilt or not sources:
        sys.exit(f"build first: no dependency record for {', '.join(unbuilt) or 'these paths'}")

    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda s: passes(s, commands[s], inputs[s], build), sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

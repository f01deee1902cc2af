"""Paths, child processes and parallel work."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import TypeVar

BENCHES = Path(__file__).resolve().parent.parent
ROOT = BENCHES.parent
SIMULATOR = BENCHES / "simulator"
PEERS = BENCHES / "peers"
BUILD = ROOT / "target" / "measure"

# The Debian package of each program, by the start of its name.
PACKAGES = {
    "aarch64-linux-gnu": "g++-aarch64-linux-gnu",
    "arm-linux-gnueabihf": "g++-arm-linux-gnueabihf",
    "cc": "gcc",
    "nm": "binutils",
    "qemu": "qemu-user",
    "readelf": "binutils",
}

Command = Sequence[str | Path]
Item = TypeVar("Item")
Result = TypeVar("Result")


class Failure(Exception):
    """A fault that the user can mend, reported without a traceback."""


def find(program: str | Path) -> str:
    """The path of a program, or a failure that says what to install."""
    if path := shutil.which(program):
        return path
    for start, package in PACKAGES.items():
        if str(program).startswith(start):
            raise Failure(f"{program} is missing: apt-get install {package}")
    raise Failure(f"{program} is missing")


def run(command: Command, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> str:
    """The standard output of a command that must succeed."""
    done = subprocess.run(
        [find(command[0]), *command[1:]],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        env=env,
        cwd=cwd,
        check=False,
    )
    if done.returncode:
        words = shlex.join(map(str, command))
        raise Failure(f"{done.stderr[-6000:]}exit status {done.returncode} from: {words}")
    return done.stdout


def rows(path: Path) -> list[list[str]]:
    """The rows of a tab-separated table, its heading first, without comments."""
    lines = path.read_text().splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


def write_rows(path: Path, lines: Sequence[Sequence[str]]) -> None:
    """Replaces the file in one step, so that an interruption leaves it whole."""
    draft = path.with_suffix(".draft")
    draft.write_text("".join("\t".join(line) + "\n" for line in lines))
    draft.replace(path)


def in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result as soon as that is known, on every core or on `JOBS` of them."""
    pool = ThreadPoolExecutor(int(os.environ.get("JOBS") or os.cpu_count() or 1))
    shown = sys.stderr.isatty()
    try:
        futures = {pool.submit(work, item): item for item in items}
        for done, future in enumerate(as_completed(futures), 1):
            if shown:
                print(f"measured {done} of {len(items)}", end="\r", file=sys.stderr)
            yield futures[future], future.result()
    finally:
        pool.shutdown(cancel_futures=True)
        if shown:
            print("\033[K", end="", file=sys.stderr)


def exit_with(main: Callable[[], None]) -> None:
    """Runs a script's `main`, and turns a failure into a message and a status."""
    try:
        main()
    except Failure as failure:
        sys.exit(f"{Path(sys.argv[0]).name}: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)

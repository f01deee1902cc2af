"""Runs the checks of the real models and of the small ones, on all cores.

usage: main.py MODELS host=PROGRAM [ARCH=PROGRAM]...
"""

import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

import networks
import operators
from program import HOST, Fault, Program

T = TypeVar("T")


def attempt(check: Callable[[Path], T]) -> tuple[T | Fault, float]:
    """What a check gives in a folder of its own, and its seconds."""
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        try:
            return check(Path(folder)), time.monotonic() - start
        except Fault as fault:
            return fault, time.monotonic() - start


def main() -> None:
    models, programs = Path(sys.argv[1]), [Program(*word.split("=", 1)) for word in sys.argv[2:]]
    wrong, answers = [], {}
    with ProcessPoolExecutor() as pool:
        real = [
            (trial, one.arch, pool.submit(attempt, partial(networks.check, trial, one, models)))
            for trial in networks.TRIALS
            for one in programs
            if one.arch in trial.arches
        ]
        small = [
            (case, pool.submit(attempt, partial(operators.check, case, programs)))
            for case in operators.cases()
        ]
        for trial, arch, job in real:
            outcome, seconds = job.result()
            if isinstance(outcome, Fault):
                wrong.append(f"{trial} on {arch}: {outcome}")
                continue
            answers[trial, arch], verdict = outcome
            print(f"{trial} on {arch}, in {seconds:.0f} s: {verdict}", flush=True)
            if trial.has_one_answer_on(arch) and answers[trial, arch] != answers.get((trial, HOST)):
                wrong.append(f"{trial} has other bits on {arch} than here")
        wrong += [f"{case}: {fault}" for case, job in small if (fault := job.result()[0])]
    if wrong:
        sys.exit("\n".join([*wrong, f"{len(wrong)} checks failed"]))
    print(f"{len(real)} runs of real models and {len(small)} small models agree with onnxruntime.")


if __name__ == "__main__":
    main()

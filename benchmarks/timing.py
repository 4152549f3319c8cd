"""Wall-clock timing of calls and of whole processes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Floats

HERE = Path(__file__).parent


class Finished(NamedTuple):
    seconds: float
    peak_bytes: int
    lines: list[str]


def in_turns(calls: Iterable[Callable[[Any], object]], inputs: Iterable[Any]) -> Floats:
    """Seconds as (calls, inputs), after the first input as a warm-up. Taking turns shares any drift evenly."""
    calls, seconds = list(calls), []
    for each in inputs:
        for call in calls:
            started = time.perf_counter()
            call(each)
            seconds.append(time.perf_counter() - started)
    return np.reshape(seconds, (-1, len(calls)))[1:].T


def users_environment() -> dict[str, str]:
    """Without caps on threads or on cached bytecode, which users do not set."""
    unusual = ("_NUM_THREADS", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if not name.endswith(unusual)}


def run_python(*words: object, statuses: tuple[int, ...] = (0,)) -> Finished:
    """Run Python with these arguments, from its start to its exit."""
    command = [sys.executable, "-IS", str(HERE / "launcher.py"), sys.executable, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, env=users_environment())
    if done.returncode not in statuses:
        raise RuntimeError(f"{' '.join(command[3:])} exited with {done.returncode}: {done.stderr[-1000:]}")
    *lines, measures = done.stdout.splitlines()
    seconds, peak_bytes = measures.split()
    return Finished(float(seconds), int(peak_bytes), lines)


def median_runs(commands: Iterable[Callable[[int], Finished]], rounds: int) -> list[Finished]:
    """Each command's median run, in turns and after one round as a warm-up. A command gets the round's number."""
    commands = list(commands)
    runs = [[command(number) for command in commands] for number in range(rounds + 1)][1:]
    return [sorted(own)[rounds // 2] for own in zip(*runs, strict=True)]

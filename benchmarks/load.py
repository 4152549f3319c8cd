"""A bounded load run against `earmark serve` on loopback, beside the library doing the same work in batches.

    python benchmarks/load.py [--requests 2000] [--clients 16] [--engine auto] [--model FILE]

The audio is the demo voices. Exits with 1 if a request failed or an enrolment was lost; speed and memory are printed.
"""

import argparse
import io
import json
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path

from earmark import Recognizer, demo
from earmark.audio import load, write

ENROL_EVERY = 40
HEALTH_EVERY_S = 0.1
BOUNDARY = "earmark-load-run"


@dataclass(frozen=True)
class Job:
    wav: bytes
    enrol_as: str | None


@dataclass(frozen=True)
class Measured:
    seconds: float
    errors: list[str]
    health_s: list[float]
    memory_mb: list[float]


def make_jobs(count: int) -> list[Job]:
    wavs = []
    for path in (path for voice in (*demo.ENROLLED, demo.STRANGER) for path in demo.clips(voice)):
        write(file := io.BytesIO(), load(path))
        wavs.append(file.getvalue())
    numbered = zip(range(count), cycle(wavs))
    return [Job(wav, f"speaker-{number}" if number % ENROL_EVERY == 0 else None) for number, wav in numbered]


def open_store(path: Path, arguments: argparse.Namespace) -> Recognizer:
    voices = Recognizer(path, engine=arguments.engine, model=arguments.model)
    for voice in demo.ENROLLED:
        voices.enroll(voice, *demo.clips(voice)[:2])
    return voices


def library_seconds(voices: Recognizer, jobs: list[Job]) -> float:
    started = time.perf_counter()
    list(voices.enroll_many({job.enrol_as: [job.wav] for job in jobs if job.enrol_as}, force=True))
    for result in voices.identify_many(job.wav for job in jobs if not job.enrol_as):
        json.dumps(result.to_dict())
    return time.perf_counter() - started


@contextmanager
def running_service(db: Path, arguments: argparse.Namespace) -> Iterator[int]:
    """Yields the port."""
    command = [sys.executable, "-c", "from earmark.cli import main; main()", "serve", "--port", "0", "--db", str(db)]
    command += ["--engine", arguments.engine, *(["--model", arguments.model] if arguments.model else [])]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        assert service.stderr is not None
        try:
            yield next(int(found[1]) for line in service.stderr if (found := re.search(r"127\.0\.0\.1:(\d+)", line)))
        finally:
            service.send_signal(signal.SIGINT)
            service.communicate()


def drive(port: int, jobs: list[Job], clients: int) -> Measured:
    """The clients share the cores with the service, so they use the leanest HTTP client there is."""
    own, finished = threading.local(), threading.Event()
    errors: list[str] = []
    health_s: list[float] = []
    memory_mb: list[float] = []

    def call(path: str, wav: bytes | None = None) -> str:
        if not hasattr(own, "connection"):
            own.connection = HTTPConnection("127.0.0.1", port, timeout=120)
        if wav is None:
            own.connection.request("GET", path)
        else:
            head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="audio"; filename="clip.wav"\r\n\r\n'
            if "speakers" in path:  # the few demo voices enrol under many names
                head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="force"\r\n\r\ntrue\r\n{head}'
            body = head.encode() + wav + f"\r\n--{BOUNDARY}--\r\n".encode()
            own.connection.request("POST", path, body, {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"})
        response = own.connection.getresponse()
        text = response.read().decode()
        if response.status != 200:
            errors.append(f"{path}: {response.status} {text}")
        return text

    def send(job: Job) -> None:
        call(f"/v1/speakers/{job.enrol_as}" if job.enrol_as else "/v1/identify", job.wav)

    def watch() -> None:
        while not finished.is_set():
            asked = time.perf_counter()
            call("/health")
            health_s.append(time.perf_counter() - asked)
            if len(health_s) % 5 == 1:
                resident = re.findall(r"^process_resident_memory_bytes (\S+)", call("/metrics"), re.MULTILINE)
                memory_mb.extend(float(each) / 1e6 for each in resident)  # Linux only
            finished.wait(HEALTH_EVERY_S)

    with ThreadPoolExecutor(1) as watcher, ThreadPoolExecutor(clients) as pool:
        watcher.submit(call, "/health").result()
        watching, started = watcher.submit(watch), time.perf_counter()
        try:
            list(pool.map(send, jobs))
        finally:
            finished.set()
        seconds = time.perf_counter() - started
        watching.result()
    return Measured(seconds, errors, health_s, memory_mb)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--requests", type=int, default=2000)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--engine", default="auto")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    jobs = make_jobs(arguments.requests)
    with tempfile.TemporaryDirectory() as scratch:
        with open_store(Path(scratch, "library.db"), arguments) as voices:
            batch_s = library_seconds(voices, jobs)
        with open_store(Path(scratch, "service.db"), arguments) as voices:
            with running_service(voices.store.path, arguments) as port:
                run = drive(port, jobs, arguments.clients)
            wanted = {job.enrol_as for job in jobs if job.enrol_as}
            lost = wanted - {speaker.name for speaker in voices.speakers()}
            engine = voices.engine.name
    print(f"{len(jobs)} requests from {arguments.clients} clients, {engine} engine: {len(run.errors)} errors")
    print(f"enrolments: {len(wanted)} sent, {len(lost)} lost")
    print(
        f"throughput: {len(jobs) / run.seconds:.1f} requests/s, "
        f"{batch_s / run.seconds:.0%} of the library's {len(jobs) / batch_s:.1f}"
    )
    print(f"/health: median {statistics.median(run.health_s) * 1e3:.0f} ms, slowest {max(run.health_s) * 1e3:.0f} ms")
    if run.memory_mb:
        quarters = (run.memory_mb[(len(run.memory_mb) - 1) * quarter // 4] for quarter in range(1, 5))
        print("memory after each quarter:", ", ".join(f"{each:.0f}" for each in quarters), "MB")
    for error in run.errors[:5]:
        print(error, file=sys.stderr)
    return 1 if run.errors or lost else 0


if __name__ == "__main__":
    sys.exit(main())

"""A real scheduler and two worker processes, all on loopback."""

import json
import pickle
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import dask
import distributed
import numpy as np
import pytest

from earmark import Recognizer
from earmark.archive import Archive
from earmark.corpus import read_corpus
from earmark.engines.portable import PortableEngine
from earmark.errors import AudioError, ClusterError, InputError
from earmark.evaluation import EngineFamily, conditions, make_split, run
from earmark.plumbing import dask_workers

ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        self.scheduler = self.start("scheduler", "--port", "0")
        self.address = self.patiently(lambda: json.loads((folder / "scheduler.json").read_text())["address"])

    def start(self, kind, *words):
        command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", "--scheduler-file", "scheduler.json"]
        return subprocess.Popen([*command, *ON_LOOPBACK, *words], cwd=self.folder, stderr=subprocess.DEVNULL)

    def two_workers(self):
        while len(self.workers) < 2:
            self.workers.append(self.start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", "."))
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)

    def kill_a_worker(self):
        worker = self.workers.pop(0)
        worker.kill()
        worker.wait()

    def killing_midway(self, task):
        """A progress callback that kills a worker when the task's first result is in."""

        def progress(name, done, total):
            if name == task and 0 < done < total and len(self.workers) == 2:
                self.kill_a_worker()

        return progress

    @staticmethod
    def patiently(read):
        for _ in range(1200):
            try:
                return read()
            except OSError, ValueError:
                time.sleep(0.1)
        pytest.fail("the scheduler did not start")


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    running = Cluster(tmp_path_factory.mktemp("cluster"))
    yield running
    for process in (*running.workers, running.scheduler):
        process.kill()
        process.wait()


@pytest.fixture
def two_workers(started):
    started.two_workers()
    return started


def test_an_evaluation_equals_the_local_one_also_when_a_worker_is_killed(two_workers, workspace):
    split = make_split(read_corpus("voices"))
    heard = conditions(noises=["noise.wav"], snrs_db=[5], telephone=True)

    def scores(folder, **where):
        done = run(split, heard, [EngineFamily("gmm")], folder=workspace / folder, **where)
        return [np.append(*done.read("gmm", each.name)) for each in heard]

    local = scores("local")
    np.testing.assert_allclose(scores("whole", cluster=two_workers.address), local, atol=1e-4)
    killed = scores("killed", cluster=two_workers.address, progress=two_workers.killing_midway("Scoring"))
    assert len(two_workers.workers) == 1
    np.testing.assert_allclose(killed, local, atol=1e-4)


def test_an_index_equals_the_local_one_also_when_a_worker_is_killed(two_workers, workspace):
    (workspace / "voices" / "broken.wav").write_text("no audio")

    def contents(name, *, address=None, progress=None):
        with Recognizer(engine="gmm") as voices, Archive(voices, name, progress=progress) as archive:
            update = archive.index("voices", cluster=address)
        assert (update.new, len(update.unreadable)) == (6, 1)
        with closing(sqlite3.connect(name)) as connection:
            return list(connection.iterdump())

    local = contents("local")
    assert sum('INTO "segments"' in line for line in local) >= 6
    assert contents("whole", address=two_workers.address) == local
    assert contents("killed", address=two_workers.address, progress=two_workers.killing_midway("Indexing")) == local
    assert len(two_workers.workers) == 1


@contextmanager
def tls_cluster(folder):
    key, certificate = str(folder / "key.pem"), str(folder / "certificate.pem")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -days 1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    files = {role: {"cert": certificate, "key": key} for role in ("client", "scheduler", "worker")}
    tls = dask.config.get("distributed.comm.tls") | files | {"ca-file": certificate}
    where = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with dask.config.set({"distributed.comm.tls": tls}):
        security = distributed.Security(require_encryption=True)
        with distributed.LocalCluster(
            n_workers=1, processes=False, protocol="tls://", security=security, local_directory=folder, **where
        ) as running:
            yield running.scheduler_address


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_tasks_and_their_errors_travel_over_tls(tmp_path):
    def refuse(number):
        raise AudioError(f"not {number}")

    with tls_cluster(tmp_path) as address, dask_workers.workers(address) as mapper:
        assert address.startswith("tls://127.0.0.1")
        assert list(mapper(abs, range(-50, 0))) == list(range(50, 0, -1))
        with pytest.raises(AudioError, match="not 1"):
            list(mapper(refuse, [1]))


@pytest.fixture
def offline(monkeypatch):
    """Fails the test at the first step towards a connection."""

    def forbidden(*arguments, **options):
        pytest.fail("tried to connect")

    for owner, name in ((distributed, "Client"), (socket, "getaddrinfo"), (socket.socket, "connect")):
        monkeypatch.setattr(owner, name, forbidden)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("tcp://192.0.2.1:8786", "needs Dask's TLS"),
        ("scheduler.invalid:8786", "needs Dask's TLS"),
        ("localhost.invalid:8786", "needs Dask's TLS"),
        ("[2001:db8::1]:8786", "needs Dask's TLS"),
        ("tls://scheduler.invalid:8786", "ca-file"),
        ("ws://127.0.0.1:8786", "not a scheduler's address"),
        ("scheduler.invalid@127.0.0.1:8786", "not a scheduler's address"),
        ("127.0.0.1", "not a scheduler's address"),
        ("", "not a scheduler's address"),
    ],
)
def test_off_loopback_it_refuses_without_tls(offline, address, cause):
    with pytest.raises(InputError, match=cause), dask_workers.workers(address):
        pass


@pytest.mark.parametrize("command", ["index", "evaluate"])
def test_both_commands_refuse_and_leave_nothing(offline, cli, workspace, command):
    before = set(workspace.iterdir())
    done = cli(command, "voices", "--engine", "gmm", "--scheduler", "tcp://scheduler.invalid:8786")
    assert (done.exit_code, "needs Dask's TLS" in done.stderr) == (2, True)
    assert set(workspace.iterdir()) == before


def test_a_scheduler_that_is_not_there_gets_one_line(monkeypatch):
    monkeypatch.setattr(dask_workers, "WAIT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(ClusterError, match="cannot reach"), dask_workers.workers(address):
            pass


def test_a_worker_with_another_engine_is_refused(monkeypatch):
    portable = PortableEngine("gmm")
    packed = pickle.dumps(portable)
    monkeypatch.setattr(portable.engine, "key", "newer")
    with pytest.raises(ClusterError, match="differs"):
        pickle.loads(packed)

"""Where tasks run: on this machine's cores, or on a Dask cluster whose workers see the same files."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from earmark.errors import ClusterError, EarmarkError, InputError, MissingExtraError
from earmark.plumbing.addresses import is_loopback
from earmark.plumbing.parallel import ordered_map

if TYPE_CHECKING:
    from distributed import Client, Future

# (task, items) -> the task's results, in the items' order, with bounded look-ahead.
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

WAIT_S = 20  # for the scheduler, and then for its first worker
_TASKS_PER_THREAD = 8


@contextmanager
def workers(scheduler: str | None) -> Iterator[Mapper]:
    """A way to map tasks: local threads, or the Dask cluster behind the scheduler's address."""
    if scheduler is None:
        yield ordered_map
        return
    encrypted = check_address(scheduler)
    try:
        import dask
        import distributed
    except ImportError as error:
        raise MissingExtraError("a cluster needs Dask: pip install 'earmark[cluster]'") from error
    security: Any = distributed.Security(require_encryption=encrypted)  # its attributes are made at run time
    if encrypted and not (security.tls_ca_file and security.tls_client_cert):
        raise InputError("TLS needs distributed.comm.tls.ca-file, .client.cert and .client.key in Dask's configuration")
    try:
        client = distributed.Client(
            scheduler, security=security, timeout=WAIT_S, set_as_default=False, direct_to_workers=False
        )
    except OSError as error:
        raise ClusterError(f"cannot reach a Dask scheduler at {scheduler}: {error.__cause__ or error}") from error
    # A gallery goes through the scheduler on purpose: unlike scattered data, it then outlives any worker.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
        try:
            client.wait_for_workers(1, timeout=WAIT_S)
        except TimeoutError as error:
            raise ClusterError(f"the Dask scheduler at {scheduler} has no workers") from error
        yield partial(_remote_map, client)


def check_address(scheduler: str) -> bool:
    """Whether the address asks for TLS. Voices never leave the machine without it; no name is looked up."""
    try:
        address = urlsplit(scheduler if "://" in scheduler else f"tcp://{scheduler}")
        usable = address.scheme in ("tcp", "tls") and address.port and "@" not in address.netloc
    except ValueError:
        usable = False
    if not usable or not address.hostname or address.path or address.query or address.fragment:
        raise InputError(f"{scheduler!r} is not a scheduler's address, such as tls://HOST:8786")
    if address.scheme != "tls" and not is_loopback(address.hostname):
        raise InputError(f"{scheduler} is not on loopback, so it needs Dask's TLS and a tls:// address")
    return address.scheme == "tls"


class _Parcel:
    """A task that travels as bytes and is opened once per worker, so that what it builds there never has to travel."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed
        self._task: Callable[[Any], Any] | None = None
        self._lock = Lock()

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return _Parcel, (self._packed,)

    def run(self, item: Any) -> Any:
        try:
            with self._lock:
                if self._task is None:
                    self._task = pickle.loads(self._packed)
            return self._task(item)
        except EarmarkError as error:  # raised by the client: a worker would print a traceback for it
            return _Refusal(error)


class _Refusal:
    def __init__(self, error: EarmarkError) -> None:
        self.error = error


def _remote_map(client: Client, task: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    import cloudpickle

    parcel = client.submit(_Parcel, cloudpickle.dumps(task), pure=False)
    ahead = _TASKS_PER_THREAD * max(sum(client.nthreads().values()), 4)
    pending: deque[Future] = deque()
    for item in items:
        pending.append(client.submit(_Parcel.run, parcel, item, pure=False))
        if len(pending) >= ahead:
            yield _result(pending.popleft())
    while pending:
        yield _result(pending.popleft())


def _result(future: Future) -> Any:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        result = future.result()
    except (KilledWorker, CancelledError, OSError) as error:
        raise ClusterError(f"the cluster lost a task ({type(error).__name__}); run again to resume") from error
    if isinstance(result, _Refusal):
        raise result.error
    return result

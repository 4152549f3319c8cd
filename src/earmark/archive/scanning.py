"""Bring an index up to date with the files under some roots."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from earmark.archive.index import Index, Root, Scan, Stretch
from earmark.audio import channel_count, describe, find_audio
from earmark.cluster import Mapper, PortableEngine
from earmark.engines.base import SKETCH
from earmark.errors import AudioError, EarmarkError, LimitError
from earmark.fingerprint import stamp
from earmark.parallel import ordered_map
from earmark.results import Progress
from earmark.store import Profile
from earmark.store.batches import save_in_batches
from earmark.store.encoding import encode_profile, encode_sketch
from earmark.timeline import segments

# Smaller files get a core each. A larger one gets all cores, and can be interrupted at any point.
LARGE_FILE_BYTES = 2 << 20
_TASK = "Indexing"


class Unreadable(NamedTuple):
    file: str
    error: EarmarkError


@dataclass
class Update:
    """What indexing did, in numbers of files."""

    new: int = 0
    changed: int = 0
    unchanged: int = 0
    deleted: int = 0
    unreadable: list[Unreadable] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"unreadable": len(self.unreadable)}


@dataclass(frozen=True, slots=True)
class _Job:
    path: str
    state: str
    size_bytes: int
    by_channel: bool
    replaces: bool


def update(index: Index, roots: Sequence[Root], portable: PortableEngine, mapper: Mapper, progress: Progress) -> Update:
    """Unreadable files are not kept, so each run tries them, and lists them, again."""
    done = Update()
    for root in roots:
        if not Path(root.path).exists():  # perhaps a drive that is not plugged in
            message = f"{root.path} is not there; what was indexed stays until `earmark index --remove` takes it out"
            done.unreadable.append(Unreadable(root.path, AudioError(message)))
    roots = sorted(root for root in roots if Path(root.path).exists())
    index.save_roots([root._replace(finished=False) for root in roots])
    jobs = _survey(index, roots, done)
    total_bytes, done_bytes = sum(job.size_bytes for job in jobs), 0

    def scan_with_all_cores(job: _Job) -> Scan | EarmarkError:
        return _scan(
            portable, job, lambda share: progress(_TASK, done_bytes + int(share * job.size_bytes), total_bytes)
        )

    def scans() -> Iterator[Scan]:
        nonlocal done_bytes
        large = sum(job.size_bytes > LARGE_FILE_BYTES for job in jobs) if mapper is ordered_map else 0
        results = chain(map(scan_with_all_cores, jobs[:large]), mapper(partial(_scan, portable), jobs[large:]))
        for job, scan in zip(jobs, results, strict=True):
            if isinstance(scan, Scan):
                done.changed += job.replaces
                done.new += not job.replaces
                yield scan
            else:
                done.unreadable.append(Unreadable(job.path, scan))
            done_bytes += job.size_bytes
            progress(_TASK, done_bytes, total_bytes)

    save_in_batches(scans(), lambda batch: index.add(batch, portable.engine))
    index.save_roots([root._replace(finished=True) for root in roots])
    done.unreadable.sort(key=lambda each: each.file)
    return done


def _survey(index: Index, roots: Sequence[Root], done: Update) -> list[_Job]:
    """The files to scan, largest first. What is gone or out of date leaves the index at once."""
    known = {path: state for root in roots for path, state in index.states(root.path).items()}
    found = {os.fspath(path): root.by_channel for root in roots for path in find_audio([root.path])}
    jobs = []
    for path, by_channel in found.items():
        try:
            state, size_bytes = f"{stamp(Path(path))}:{by_channel:d}", Path(path).stat().st_size
        except (AudioError, OSError):  # scanning it tells why
            state, size_bytes = "", 0
        if known.get(path) == state:
            del known[path]
            done.unchanged += 1
        else:
            jobs.append(_Job(path, state, size_bytes, by_channel, replaces=path in known))
    index.remove(list(known))
    done.deleted = len(known.keys() - found.keys())
    return sorted(jobs, key=lambda job: -job.size_bytes)


def _scan(portable: PortableEngine, job: _Job, report: Callable[[float], None] | None = None) -> Scan | EarmarkError:
    """Scan one file, here or on a cluster's worker. With `report`, which hears the share done, it takes all cores."""
    stretches, sketches = [], []
    try:
        count = channel_count(job.path) if job.by_channel else 1
        duration_s = describe(job.path).duration_s if report else None
        for channel in range(count) if count > 1 else [None]:
            for each in segments(job.path, portable.engine, channel=channel, parallel=report is not None):
                profile = encode_profile(Profile(each.features, each.quality))
                stretches.append(Stretch(channel, each.start_s, each.end_s, profile))
                sketches.append(encode_sketch(each.features[SKETCH]))
                if report and duration_s:
                    report(((channel or 0) + min(each.end_s / duration_s, 1)) / count)
    except (AudioError, LimitError) as error:
        return error
    return Scan(job.path, job.state, stretches, b"".join(sketches))

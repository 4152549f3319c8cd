"""Bring an index up to date with the files under some roots."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from earmark.archive.index import Index, Root, Scan, Stretch
from earmark.archive.survey import Job, PresentFile, Update, survey
from earmark.audio import channel_count, describe
from earmark.cluster import Mapper, PortableEngine
from earmark.engines.base import SKETCH
from earmark.errors import AudioError, EarmarkError, LimitError, Refusal
from earmark.parallel import ordered_map
from earmark.results import Progress
from earmark.store import Profile
from earmark.store.batches import save_in_batches
from earmark.store.encoding import encode_profile, encode_sketch
from earmark.timeline import segments

# Smaller files get a core each. A larger one gets all cores, and can be interrupted at any point.
LARGE_FILE_BYTES = 2 << 20
_TASK = "Indexing"


def update(
    index: Index, roots: Sequence[Root], portable: PortableEngine, mapper: Mapper, progress: Progress, *, inherit: bool
) -> Update:
    """Unreadable files are not kept, so each run tries them, and lists them, again."""
    done = Update()
    present = [root for root in roots if Path(root.path).exists()]
    index.save_roots(root._replace(finished=False) for root in present)
    jobs = survey(index, roots, portable.engine.key, done, inherit=inherit)
    total_bytes, done_bytes = sum(job.size_bytes for job in jobs), 0

    def scan_with_all_cores(job: Job) -> Scan | EarmarkError:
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
                done.unreadable.append(Refusal(job.path, scan))
            done_bytes += job.size_bytes
            progress(_TASK, done_bytes, total_bytes)

    save_in_batches(scans(), lambda batch: index.add(batch, portable.engine))
    with index.writing():
        # Only now, so that a mistaken --engine can be interrupted.
        index.remove_superseded(portable.engine)
        scanned = {root.path for root in present}
        index.save_roots([root._replace(finished=True) for root in index.roots() if root.path in scanned])
        for root in index.roots():
            if not Path(root.path).exists() and not index.entries(root.path):
                index.remove_roots(root.path)
    done.unreadable.sort(key=lambda each: each.file)
    return done


def _scan(portable: PortableEngine, job: Job, report: Callable[[float], None] | None = None) -> Scan | EarmarkError:
    """Scan one file, here or on a cluster's worker. With `report`, which hears the share done, it takes all cores."""
    stretches, sketches = [], []
    try:
        state = PresentFile(job.path).state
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
    return Scan(state, job.by_channel, stretches, b"".join(sketches))

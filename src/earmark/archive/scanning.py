"""Bring an index up to date with the files under some roots."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from earmark.archive import voices
from earmark.archive.index import Index, Root, Scan
from earmark.archive.marks import sound_digest
from earmark.archive.survey import Changes, Job, PresentFile, survey
from earmark.audio import describe
from earmark.engines.base import require_embeddings
from earmark.engines.portable import PortableEngine
from earmark.errors import AudioError, EarmarkError, LimitError, Refusal
from earmark.plumbing.dask_workers import Mapper
from earmark.plumbing.parallel import ordered_map
from earmark.results import Progress
from earmark.store.batches import save_in_batches
from earmark.timeline import segments
from earmark.timeline.segmenters import Segmenter, best_segmenter, detector, rank_of

# Smaller files get a core each. A larger one gets all cores, and can be interrupted at any point.
LARGE_FILE_BYTES = 2 << 20
_TASK = "Indexing"


def update(
    index: Index,
    roots: Sequence[Root],
    portable: PortableEngine,
    segmenter: Segmenter,
    mapper: Mapper,
    progress: Progress,
    *,
    inherit: bool,
) -> Changes:
    """Unreadable files are not kept, so each run tries them, and lists them, again."""
    done = Changes()
    present = [root for root in roots if Path(root.path).exists()]
    index.save_roots(root._replace(finished=False) for root in present)
    jobs = survey(index, roots, portable.engine.key, rank_of(segmenter), done, inherit=inherit)
    total_bytes, done_bytes = sum(job.size_bytes for job in jobs), 0
    scan_one = partial(_scan, portable, segmenter is not detector)

    def scan_with_all_cores(job: Job) -> Scan | EarmarkError:
        return scan_one(job, lambda share: progress(_TASK, done_bytes + int(share * job.size_bytes), total_bytes))

    def scans() -> Iterator[Scan]:
        nonlocal done_bytes
        large = sum(job.size_bytes > LARGE_FILE_BYTES for job in jobs) if mapper is ordered_map else 0
        results = chain(map(scan_with_all_cores, jobs[:large]), mapper(scan_one, jobs[large:]))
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
    with index.writing() as connection:
        voices.group_new(connection, portable.engine.key, partial(progress, "Grouping voices"))
        # Only now, so that a mistaken --engine can be interrupted.
        index.remove_superseded(portable.engine)
        scanned = {root.path for root in present}
        index.save_roots([root._replace(finished=True) for root in index.roots() if root.path in scanned])
        for root in index.roots():
            if not Path(root.path).exists() and not index.entries(root.path):
                index.remove_roots(root.path)
    done.unreadable.sort(key=lambda each: each.file)
    return done


def _scan(
    portable: PortableEngine, with_network: bool, job: Job, report: Callable[[float], None] | None = None
) -> Scan | EarmarkError:
    """Scan one file, here or on a cluster's worker. With `report`, which gets the share done, it takes all cores."""
    segmenter = best_segmenter() if with_network else detector
    try:
        state, header, sound = PresentFile(job.path).state, describe(job.path), sound_digest(job.path)
        found = segments(
            job.path,
            portable.engine,
            segmenter=segmenter,
            by_channel=job.by_channel and header.channels > 1,
            parallel=report is not None,
            progress=lambda done_s, total_s: report(done_s / total_s) if report and total_s else None,
        )
    except (AudioError, LimitError) as error:
        return error
    for segment in found:
        require_embeddings(portable.engine, segment.features)
    return Scan(state, job.by_channel, rank_of(segmenter), header.duration_s, found, sound)

"""Measure timelines and live identification: python -m benchmarks.timelines DATA MODEL"""

import resource
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.bench import Bench
from benchmarks.conversations import Conversation, conversations
from benchmarks.timing import HERE, run_python
from benchmarks.turn_scoring import described, diarization_errors, naming_errors
from earmark.arrays import RATE_HZ, Floats
from earmark.audio import write_blocks
from earmark.clip import analyse
from earmark.corpus import read_corpus
from earmark.engines import registry
from earmark.engines.base import Engine
from earmark.evaluation import Split, hear, make_split
from earmark.gallery import Gallery, measure
from earmark.parallel import ordered_map, worker_count
from earmark.timeline import Stream, turns

CORPORA = ("speechocean", "an4", "librispeech")
SNRS_DB = (None, 5)
LIVE_LIMIT_S = 2.0
LENGTHS_MIN = (12, 120)


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds the corpora, noise/ and meeting/.")],
    model: Annotated[Path, typer.Argument(exists=True, help="An ONNX network that sherpa-onnx reads too.")],
    parts: Annotated[str, typer.Option(help="What to measure.")] = "turns,live,meeting,cost",
    engine: str = "neural",
    count: Annotated[int, typer.Option(help="Conversations for each corpus and condition.")] = 16,
    live_count: Annotated[int, typer.Option(help="How many of them are also streamed.")] = 4,
    dev: Annotated[bool, typer.Option("--dev", help="For tuning: background speakers, training noises.")] = False,
) -> None:
    wanted, chosen = parts.split(","), registry.create(engine, model)
    noises = data / "noise" / ("train" if dev else "test")
    # LibriSpeech's background speakers have one recording each, which is too little for a conversation.
    for corpus in CORPORA[: 2 if dev else None] if {"turns", "live"} & set(wanted) else ():
        split = make_split(read_corpus(data / corpus / "manifest.csv"), dev=dev)
        gallery = _gallery(chosen, split)
        for snr_db in SNRS_DB:
            built = list(conversations(split, count, noises=noises, snr_db=snr_db))
            label = f"{corpus}, {'clean' if snr_db is None else f'{snr_db} dB'}"
            if "turns" in wanted:
                print(f"{label}: {_turn_errors(built, gallery)}", flush=True)
            if "live" in wanted:
                print(f"{label}, live: {_live(built[:live_count], gallery)}", flush=True)
    if "meeting" in wanted:
        _meeting(data / "meeting", chosen)
    if "cost" in wanted:
        with tempfile.TemporaryDirectory(prefix="earmark-benchmark-") as scratch:
            _cost(Bench(data.absolute(), model.absolute(), Path(scratch), quick=False), engine)


def _gallery(engine: Engine, split: Split) -> Gallery:
    statistics = ordered_map(
        lambda own: [measure(engine, analyse(hear(each))) for each in own], split.enrolment.values()
    )
    return Gallery.from_statistics(engine, dict(zip(split.enrolment, statistics, strict=True)))


def _turn_errors(built: Sequence[Conversation], gallery: Gallery) -> str:
    errors = sum((naming_errors(each.turns, turns(each.audio, gallery), gallery.names) for each in built), Counter())
    return (
        f"{described(errors)} of {errors['total'] / 60:.0f} min; "
        f"{errors['stranger named'] / errors['stranger']:.1%} of strangers' speech named"
    )


def _live(built: Sequence[Conversation], gallery: Gallery) -> str:
    delays_s, strangers_named = [], []
    for each in built:
        updates = Stream(lambda: gallery, RATE_HZ).feed(each.audio.samples)
        for start_s, end_s, name in each.turns:
            during = [update for update in updates if start_s < update.end <= end_s]
            if name not in gallery.names:
                strangers_named += [bool(u.result.speaker) for u in during if u.end > start_s + LIVE_LIMIT_S]
            elif end_s - start_s >= LIVE_LIMIT_S:
                delays_s.append(next((u.end - start_s for u in during if u.result.speaker == name), np.inf))
    return (
        f"{np.mean(np.array(delays_s) <= LIVE_LIMIT_S):.0%} of {len(delays_s)} turns named within {LIVE_LIMIT_S:g} s, "
        f"median {np.median(delays_s):.1f} s; {np.mean(strangers_named):.1%} of strangers' updates named"
    )


def _meeting(folder: Path, engine: Engine) -> None:
    for labels in sorted(folder.glob("*.rttm")):
        fields = [line.split() for line in labels.read_text().splitlines()]
        reference = [(float(each[3]), float(each[3]) + float(each[4]), each[7]) for each in fields]
        found = turns(labels.with_suffix(".flac"), Gallery(engine, (), ()))
        for overlap in (False, True):
            errors = described(diarization_errors(reference, found, overlap=overlap))
            print(f"{labels.stem}, {'with' if overlap else 'without'} overlapped speech: {errors}")


def _cost(bench: Bench, engine: str) -> None:
    """Whole processes, with an empty store. The recordings are conversations in noise, repeated."""
    built = list(conversations(bench.split(), 8, noises=bench.data / "noise" / "test", snr_db=10))
    for minutes in LENGTHS_MIN:
        path = bench.scratch / "long.wav"
        write_blocks(path, _repeated(built, minutes * 60 * RATE_HZ), rate=RATE_HZ, channels=1)
        words = bench.arguments("timeline", path, "--json", "--db", bench.scratch / "none.db", "--engine", engine)
        _report(f"timeline of {minutes} min", minutes * 60, words)
    clips = bench.wavs(bench.split().tests[:300])
    np.save(bench.scratch / "one.npy", np.zeros((1, 192)))
    peer = [HERE / "sherpa_peer.py", bench.model, bench.scratch / "one.npy", clips[0].parent, worker_count()]
    _report("sherpa-onnx on short clips", sum(each.stat().st_size for each in clips) / 2 / RATE_HZ, peer)


def _repeated(built: Sequence[Conversation], samples: int) -> Iterator[Floats]:
    for each in cycle(built):
        yield each.audio.samples[:samples, None]
        if (samples := samples - len(each.audio.samples)) <= 0:
            return


def _report(work: str, audio_s: float, words: Sequence[object]) -> None:
    before_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = run_python(*words)
    cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before_s
    speeds = f"{audio_s / done.seconds:.0f} s of audio a second, {audio_s / cpu_s:.0f} a CPU second"
    print(f"{work}: {speeds}, {done.peak_bytes / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    typer.run(main)

"""Whole commands on a usual input and on ten times as much."""

from collections.abc import Callable, Iterator

from benchmarks.bench import Bench
from benchmarks.rows import Row, relative
from benchmarks.timing import Finished
from earmark.arrays import RATE_HZ
from earmark.audio import Audio, write
from earmark.corpus import read_corpus

FACTOR = 10
FLAT = 1.25  # memory counts as flat below this ratio: more files also bring a longer longest one


def ten_times_the_input(bench: Bench) -> Iterator[Row]:
    recordings = read_corpus(bench.data / "speechocean" / "manifest.csv")
    enrolments, tests = ([each for each in recordings if each.role == role] for role in ("enroll", "test"))

    def enroll(files: int) -> Finished:
        manifest = bench.manifest(f"enroll-{files}", {"enroll": enrolments[:files]})
        return bench.earmark("enroll", "--from", manifest, "--force", "--db", manifest.with_suffix(".db"))

    def identify(files: int) -> Finished:
        return bench.earmark("identify", *bench.wavs(tests[:files]), "--json", "--db", bench.store())

    def compare(seconds: int) -> Finished:
        paths = [bench.scratch / f"compare-{side}.wav" for side in range(2)]
        for side, path in enumerate(paths):
            write(path, Audio(bench.speech(seconds, skip=100 * side), RATE_HZ))
        return bench.earmark("compare", *paths, "--json")

    def evaluate(files: int) -> Finished:
        gallery = enrolments[::5][: bench.size(10, quick=2)]
        tested = sorted(tests, key=lambda each: each.speaker != gallery[0].speaker)[:files]
        manifest = bench.manifest(f"evaluate-{files}", {"enroll": gallery, "test": tested})
        noise = ["--noise", bench.noise.noises[0], "--snr", bench.noise.snr_db]
        return bench.earmark("evaluate", manifest, *noise, "--out", manifest.with_suffix(""))

    def embed(files: int) -> Finished:
        return bench.earmark("embed", *bench.wavs(tests[:files]), "--json")

    def timeline(minutes: int) -> Finished:
        write(path := bench.scratch / "timeline.wav", Audio(bench.speech(60 * minutes), RATE_HZ))
        return bench.earmark("timeline", path, "--json", "--db", bench.store())

    def index(files: int) -> Finished:
        (folder := bench.scratch / f"archive-{files}").mkdir()
        for number in range(files):
            write(folder / f"{number}.wav", Audio(bench.speech(60, skip=7 * number), RATE_HZ))
        return bench.earmark("index", folder, "--index", folder.with_suffix(".index"), "--db", bench.store())

    def discover(files: int) -> Finished:
        return bench.earmark(
            "discover", "--json", "--index", bench.scratch / f"archive-{files}.index", "--db", bench.store()
        )

    timeline(1)  # fetching and preparing the networks belongs to no row
    yield from _growth("enroll", enroll, bench.size(15, quick=1), "files", memory_at_most=FLAT)
    yield from _growth("identify", identify, bench.size(50, quick=2), "files", memory_at_most=FLAT)
    yield from _growth("evaluate", evaluate, bench.size(40, quick=2), "test files", memory_at_most=FLAT)
    yield from _growth("compare", compare, bench.size(10, quick=1), "s a side", memory_at_most=None)
    yield from _growth("embed", embed, bench.size(50, quick=2), "files", memory_at_most=FLAT)
    yield from _growth("timeline", timeline, bench.size(3, quick=1), "minutes", memory_at_most=FLAT)
    yield from _growth("index", index, bench.size(4, quick=1), "files of a minute", memory_at_most=FLAT)
    yield from _growth("discover", discover, bench.size(4, quick=1), "files of a minute", memory_at_most=FLAT)


def _growth(
    command: str, run: Callable[[int], Finished], size: int, what: str, *, memory_at_most: float | None
) -> Iterator[Row]:
    usual, large = run(size), run(FACTOR * size)
    work, beside = f"{command}, {FACTOR * size} {what}", f"{size} {what}"
    yield relative(work, large.seconds, beside, usual.seconds, "s", at_most=FACTOR)
    yield relative(f"{work}, peak memory", large.peak_bytes, beside, usual.peak_bytes, "MB", at_most=memory_at_most)

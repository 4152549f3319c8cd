"""A simulated month of households, with and without learning: python -m benchmarks.household DATA MODEL"""

import tempfile
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer

from benchmarks.accuracy.cache import Cache
from benchmarks.accuracy.corpora import NAMES, Corpus
from benchmarks.accuracy.systems import Earmark
from benchmarks.discussions import speech_of
from earmark.arrays import RATE_HZ, Floats
from earmark.audio import load
from earmark.clip import analyse
from earmark.dsp import channels, synthesis
from earmark.dsp.mixing import add_noise
from earmark.engines import registry
from earmark.engines.base import EMBEDDING, Profile
from earmark.enrolment import learning
from earmark.gallery import Gallery, measure
from earmark.gallery.occasions import Held, voiceprint_of
from earmark.plumbing.parallel import ordered_map
from earmark.results import Result

FAMILY, GUESTS, GUEST_SHARE = 4, 6, 0.2
SET_UPS, ROOMS = 6, 3  # of all households, and of each
DAYS, COMMANDS_A_DAY, ENROLMENT_COMMANDS = 30, 8, 5
LENGTHS_S, TELEVISIONS_DB = (1, 2), (None, 10, 5)
_USED = 8  # different commands of each person in each set-up
_DAY_S = 86_400


class Command(NamedTuple):
    person: int
    set_up: int
    share: int  # of the person's recordings: for enrolment, for use, or for the test
    number: int
    seconds: float
    television_db: float | None


class Population:
    """The same command is always the same sound, so households share the work."""

    def __init__(self, corpus: Corpus, system: Earmark) -> None:
        self.corpus, self.system, self.engine = corpus, system, system.engine_for(corpus)
        self.people = len(corpus.people)
        self.probe, self.statistics = cache(self._probe), cache(self._statistics)
        self._speech = list(ordered_map(speech_of, corpus.people))
        microphones = [load(each, rate=RATE_HZ).samples for each in corpus.files("microphones")]
        self._responses = [
            _set_up(np.random.default_rng(at), microphones[at % len(microphones)]) for at in range(SET_UPS)
        ]
        self._programme = corpus.broadcaster.television(np.random.default_rng(0), 12 * RATE_HZ)

    def _sound(self, command: Command) -> Floats:
        random = np.random.default_rng([*command[:4], round(10 * command.seconds), round(command.television_db or 0)])
        speech, length = (
            np.concatenate(self._speech[command.person][command.share :: 3]),
            round(command.seconds * RATE_HZ),
        )
        said = np.pad(speech[random.integers(max(len(speech) - length, 1)) :][:length], RATE_HZ // 3)
        heard = channels.reverberate(said, self._responses[command.set_up])
        heard = add_noise(heard, synthesis.rumble(random, len(heard), swell_db=1), 25, rate_hz=RATE_HZ, seed=0)
        if command.television_db is None:
            return heard
        return add_noise(heard, self._programme, command.television_db, rate_hz=RATE_HZ, seed=random.integers(999))

    def _probe(self, command: Command) -> Profile:
        clip = analyse(self._sound(command), expect_speech=True)
        return Profile(self.engine.features(clip), clip.quality)

    def _statistics(self, command: Command) -> Profile:
        return measure(self.engine, analyse(self._sound(command)))

    def gallery(self, held: dict[int, list[Held]]) -> Gallery:
        return Gallery(self.engine, list(map(str, held)), [voiceprint_of(self.engine, each) for each in held.values()])

    def identify(self, gallery: Gallery, command: Command) -> Result:
        return gallery.identify_pooled([self.probe(command)])


def _set_up(random: np.random.Generator, microphone: Floats) -> Floats:
    room = synthesis.room_response(random, reverberation_s=random.uniform(0.25, 0.7), direct_db=random.uniform(-5, 5))
    return synthesis.convolve(room, microphone) if random.random() < 0.7 else room


def month(population: Population, seed: int) -> Counter[tuple[object, ...]]:
    """The family enrols in one room, and lives in three. It is then tested on speech that the month did not hold."""
    random, tally = np.random.default_rng(seed), Counter[tuple[object, ...]]()
    family, guests = np.split(random.permutation(population.people)[: FAMILY + GUESTS], [FAMILY])
    rooms = [0, *(1 + random.permutation(SET_UPS - 1)[: ROOMS - 1])]
    held = {
        int(person): [
            Held(population.statistics(Command(person, 0, 0, n, 2, None)), 0) for n in range(ENROLMENT_COMMANDS)
        ]
        for person in family
    }
    before = gallery = population.gallery(held)
    for now_s in np.sort(random.uniform(_DAY_S, (DAYS + 1) * _DAY_S, DAYS * COMMANDS_A_DAY)):
        person, number = random.choice(guests if random.random() < GUEST_SHARE else family), int(random.integers(_USED))
        television_db = (None, None, 10, 5)[number // 2]
        command = Command(int(person), int(random.choice(rooms)), 1, number, LENGTHS_S[number % 2], television_db)
        result = population.identify(gallery, command)
        if learning.is_beyond_doubt(gallery, result):
            own, embedding = held[int(result.speaker or 0)], population.probe(command).arrays[EMBEDDING]
            if learning.is_new(population.engine, embedding, own, now_s):
                own.append(Held(population.statistics(command), now_s, is_learnt=True))
                del own[ENROLMENT_COMMANDS : max(len(own) - learning.MOST_LEARNT, ENROLMENT_COMMANDS)]
                gallery = population.gallery(held)
                tally[
                    "learnt", "own" if result.speaker == str(person) else "guest" if person in guests else "other"
                ] += 1
    for person in map(int, (*family, *guests)):
        for room, seconds, television_db in ((r, s, t) for r in rooms for s in LENGTHS_S for t in TELEVISIONS_DB):
            command = Command(person, int(room), 2, 0, seconds, television_db)
            for stage, known in enumerate((before, gallery)):
                speaker = population.identify(known, command).speaker
                kind, is_wrong = (
                    (("missed", seconds, television_db), speaker != str(person))
                    if person in held
                    else (("named",), bool(speaker))
                )
                tally[(*kind, stage)] += is_wrong
            tally[(*kind, "of")] += 1
    return tally


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds the corpora and microphones/.")],
    model: Annotated[Path, typer.Argument(exists=True, help="An ONNX speaker network.")],
    corpora: Annotated[str, typer.Option(help="Those to judge on, with commas.")] = ",".join(NAMES),
    households: Annotated[int, typer.Option(help="Of each corpus.")] = 17,
    people: Annotated[int, typer.Option(help="Of each corpus, from whom households are drawn.")] = 16,
    dev: Annotated[bool, typer.Option("--dev", help="For tuning: background speakers.")] = False,
    cache: Annotated[Path | None, typer.Option(help="As for benchmarks.accuracy.")] = None,
) -> None:
    with tempfile.TemporaryDirectory(prefix="earmark-benchmark-") as scratch:
        system = Earmark(registry.create("neural", model), data, Cache(cache or Path(scratch)), left_out=True)
        tally = Counter[tuple[object, ...]]()
        for name in corpora.split(","):
            population = Population(Corpus(data, name, people, dev), system)
            tally += sum(ordered_map(lambda seed, own=population: month(own, seed), range(households)), Counter())
    report(tally)


def report(tally: Counter[tuple[object, ...]]) -> None:
    def shares(*kinds: tuple[object, ...]) -> str:
        before, after, total = (sum(tally[(*kind, each)] for kind in kinds) for each in (0, 1, "of"))
        return f"{before / total:.1%} without learning, {after / total:.1%} with it"

    kinds = [("missed", seconds, television_db) for seconds in LENGTHS_S for television_db in TELEVISIONS_DB]
    for kind in kinds:
        print(f"{kind[1]} s, television {f'at {kind[2]} dB' if kind[2] else 'off'}, missed: {shares(kind)}")
    print(f"all missed: {shares(*kinds)}\nguests named: {shares(('named',))}")
    print("clips learnt:", *(f"{tally['learnt', whose]} {whose}" for whose in ("own", "other", "guest")))


if __name__ == "__main__":
    typer.run(main)

"""calibrate: fit llrs and thresholds for one store."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earmark.cli.fitting import CLIPS_EACH, Clips, Noise, load_noises
from earmark.cli.options import Db, Engine, Model, open_recognizer
from earmark.cli.output import print_table, say
from earmark.errors import InputError

if TYPE_CHECKING:
    from earmark.training.validation import Comparison


def calibrate(
    corpus: Annotated[Path | None, typer.Argument(help="A manifest, a folder per speaker or a Kaldi folder.")] = None,
    noise: Noise = None,
    clips: Clips = CLIPS_EACH,
    reset: Annotated[bool, typer.Option("--reset", help="Return to the calibration that ships.")] = False,
    db: Db = None,
    engine: Engine = "auto",
    model: Model = None,
) -> None:
    """Refit llrs and thresholds on your own labelled recordings, and keep them in the store.

    It takes 10 speakers or more, with 2 recordings or more each. A manifest's test rows are left out.

    Examples:
      earmark calibrate labelled/ --noise our-noises/
      earmark calibrate --reset
    """
    from earmark.corpus import read_corpus
    from earmark.training.calibration import refit
    from earmark.training.simulation import simulate
    from earmark.training.validation import cross_validate

    if reset == (corpus is not None):
        raise InputError("name either a corpus to calibrate on or --reset")
    with open_recognizer(db, engine, model) as (voices, report):
        if corpus is None:
            voices.save_calibration(None)
            say(f"{voices.engine.name} no longer has a calibration of its own in this store")
            return
        recordings = [each for each in read_corpus(corpus) if each.role != "test"]
        populations = simulate(voices.engine, recordings, load_noises(noise), clips_each=clips, progress=report)
        before = voices.own_calibration.load() or voices.engine.calibration
        comparisons = cross_validate(voices.engine, populations, before)
        voices.save_calibration(refit(voices.engine, [populations]))
    _print(comparisons)
    say(f"calibrated {voices.engine.name} on {len(populations[0].people)} speakers; --reset undoes it")


def _print(comparisons: list[Comparison]) -> None:
    rows = [
        [size, *("-" if shares is None else f"{shares[kind]:.1%}" for kind in (0, 1) for shares in (before, after))]
        for size, before, after in comparisons
    ]
    header = ["Enrolled", "Strangers named, before", "after", "Known clips missed, before", "after"]
    print_table(header, rows, title="On speakers left out of the fit, in simulated noises, channels and rooms:")

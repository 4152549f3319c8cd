"""calibrate: fit llrs and thresholds for one store."""

from pathlib import Path
from typing import Annotated

import typer

from earmark.cli.fitting import Clips, Noise, load_noises
from earmark.cli.options import Db, Engine, Model, open_recognizer
from earmark.cli.output import say
from earmark.errors import InputError


def calibrate(
    corpus: Annotated[Path | None, typer.Argument(help="A manifest, a folder per speaker or a Kaldi folder.")] = None,
    noise: Noise = None,
    clips: Clips = 24,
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
    from earmark.training.calibration import fit_calibration

    if reset == (corpus is not None):
        raise InputError("name either a corpus to calibrate on or --reset")
    with open_recognizer(db, engine, model) as (voices, report):
        if corpus is None:
            voices.save_calibration(None)
            say(f"{voices.engine.name} no longer has a calibration of its own in this store")
            return
        recordings = [each for each in read_corpus(corpus) if each.role != "test"]
        fitted = fit_calibration(
            voices.engine, recordings, noises=load_noises(noise), clips_each=clips, progress=report
        )
        voices.save_calibration(fitted)
    say(f"calibrated {voices.engine.name}; false-accept rates are measured down to {fitted.alone.rates[-1]:g}")

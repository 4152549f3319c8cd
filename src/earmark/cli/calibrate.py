"""calibrate and train calibration: fit llrs and thresholds, for one store or to ship."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earmark.cli.options import Db, Engine, Model, audio_files, open_recognizer
from earmark.cli.output import progress, say
from earmark.errors import InputError

if TYPE_CHECKING:
    from earmark.arrays import Floats

Noise = Annotated[str | None, typer.Option("--noise", metavar="FOLDER", help="Noise recordings to mix in.")]
Clips = Annotated[int, typer.Option("--clips", min=2, help="Simulated test clips for each speaker.")]


def load_noises(folder: str | None) -> list["Floats"]:
    from earmark.arrays import RATE_HZ
    from earmark.audio import load

    noises = [load(file, rate=RATE_HZ, end_s=120).samples for file in (audio_files([folder]) if folder else [])]
    return [noise for noise in noises if noise.any()]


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


def train_calibration(
    corpora: Annotated[list[Path], typer.Argument(help="Corpora. Where they mark roles, only background rows count.")],
    engine: Annotated[list[str], typer.Option("--engine", metavar="NAME", help="May be repeated.")],
    noise: Noise = None,
    clips: Clips = 24,
    speakers: Annotated[int | None, typer.Option(min=10, help="Use only this many of each corpus.")] = None,
    model: Model = None,
) -> None:
    """Rebuild the calibrations that ship, in place.

    Examples:
      earmark train calibration an4/manifest.csv speechocean/manifest.csv --noise noise/train --engine gmm
    """
    from earmark.calibration import SHIPPED
    from earmark.corpus import read_corpus
    from earmark.engines import registry
    from earmark.training.calibration import fit_calibration
    from earmark.training.trials import speakers_of

    backgrounds = [[each for each in read_corpus(corpus) if each.role in ("background", None)] for corpus in corpora]
    backgrounds = [[each for own in speakers_of(rows)[:speakers] for each in own] for rows in backgrounds]
    noises = load_noises(noise)
    for name in engine:
        chosen = registry.create(name, model)
        with progress() as report:
            fitted = fit_calibration(chosen, *backgrounds, noises=noises, clips_each=clips, progress=report)
        # A network's calibration goes by the network's name.
        target = SHIPPED / f"{chosen.network.identity if hasattr(chosen, 'network') else chosen.name}.json"
        target.write_text(fitted.to_json())
        say(f"wrote {target}")

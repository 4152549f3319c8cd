"""train svm: rebuild the background class of the svm engine."""

from pathlib import Path
from typing import Annotated

import typer

from earmark.cli.options import audio_files
from earmark.cli.output import progress, say


def train_svm(
    corpora: Annotated[list[Path], typer.Argument(help="Corpora. Where they mark roles, only background rows count.")],
    noise: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Noise recordings to mix into some clips.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Where to save it. Default: in place of the shipped file.")] = None,
) -> None:
    """Rebuild the background class of the svm engine. Then recalibrate it with `earmark train calibration`.

    Examples:
      earmark train svm an4/manifest.csv speechocean/manifest.csv --noise noise/train
    """
    import numpy as np

    from earmark.arrays import RATE_HZ
    from earmark.audio import load
    from earmark.corpus import read_corpus
    from earmark.engines.svm import BACKGROUND_FILE
    from earmark.outputs import check_output
    from earmark.training.svm import fit_background

    target = out or BACKGROUND_FILE
    recordings = [each for corpus in corpora for each in read_corpus(corpus) if each.role in ("background", None)]
    noise_files = audio_files([noise]) if noise else []
    check_output(target, [*corpora, *noise_files, *(each.path for each in recordings)])
    noises = [load(file, rate=RATE_HZ, end_s=60).samples for file in noise_files]
    with progress() as report:
        arrays = fit_background(recordings, noises, report)
    with target.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    say(f"wrote {target}")

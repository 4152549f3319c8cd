"""train svm: rebuild the background class of the svm engine."""

from pathlib import Path
from typing import Annotated

import typer

from earmark.cli.calibrate import Noise, load_noises
from earmark.cli.output import progress, say


def train_svm(
    corpora: Annotated[list[Path], typer.Argument(help="Corpora. Where they mark roles, only background rows count.")],
    noise: Noise = None,
) -> None:
    """Rebuild the background class of the svm engine, in place. Then recalibrate it with `earmark train calibration`.

    Examples:
      earmark train svm an4/manifest.csv speechocean/manifest.csv --noise noise/train
    """
    import numpy as np

    from earmark.corpus import read_corpus
    from earmark.engines.svm import BACKGROUND_FILE
    from earmark.training.svm import fit_background

    backgrounds = [[each for each in read_corpus(corpus) if each.role in ("background", None)] for corpus in corpora]
    with progress() as report:
        arrays = fit_background(backgrounds, load_noises(noise), report)
    np.savez_compressed(BACKGROUND_FILE, allow_pickle=False, **arrays)
    say(f"wrote {BACKGROUND_FILE}")

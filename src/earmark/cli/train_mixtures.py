"""train gmm and train subband: rebuild the background models of the engines made of Gaussian mixtures."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earmark.cli.calibrate import Noise, load_noises
from earmark.cli.evaluate import sound_files
from earmark.cli.output import progress, say

if TYPE_CHECKING:
    from earmark.arrays import Arrays
    from earmark.corpus import Recording

Corpora = Annotated[list[Path], typer.Argument(help="Corpora. Where they mark roles, only background rows count.")]
Target = Annotated[Path | None, typer.Option("--out", help="Where to save it. Default: in place of the shipped file.")]


def train_gmm(corpora: Corpora, noise: Noise = None, out: Target = None) -> None:
    """Rebuild the background model of the gmm engine. Then recalibrate it with `earmark train calibration`.

    Examples:
      earmark train gmm an4/manifest.csv speechocean/manifest.csv --noise noise/train
    """
    from earmark.engines.gmm.model import MODEL_FILE
    from earmark.training.gmm import fit_model

    target = out or MODEL_FILE
    recordings = background(corpora, target, sound_files([Path(noise)] if noise else []))
    with progress() as report:
        model = fit_model(recordings, load_noises(noise), progress=report)
    _save(target, model.to_arrays())


def train_subband(corpora: Corpora, out: Target = None) -> None:
    """Rebuild the background models of subband and its variants. Then recalibrate with `earmark train calibration`.

    Examples:
      earmark train subband an4/manifest.csv speechocean/manifest.csv
    """
    from earmark.arrays import RATE_HZ
    from earmark.engines.subband.engine import BACKGROUNDS_FILE
    from earmark.training.subband import shipped_arrays

    target = out or BACKGROUNDS_FILE
    recordings = background(corpora, target)
    with progress() as report:
        clips = (each.load(rate=RATE_HZ).samples for each in recordings)
        arrays = shipped_arrays(clips, len(recordings), report)
    _save(target, arrays)


def background(corpora: list[Path], target: Path, others: Sequence[Path] = ()) -> list["Recording"]:
    from earmark.corpus import read_corpus
    from earmark.outputs import check_output

    recordings = [each for corpus in corpora for each in read_corpus(corpus)]
    check_output(target, [*corpora, *others, *(each.path for each in recordings)])
    return [each for each in recordings if each.role in ("background", None)]


def _save(target: Path, arrays: "Arrays") -> None:
    import numpy as np

    with target.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    say(f"wrote {target}")

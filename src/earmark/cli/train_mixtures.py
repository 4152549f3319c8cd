"""train gmm and train subband: rebuild the background models of the engines made of Gaussian mixtures."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earmark.cli.output import progress, say

if TYPE_CHECKING:
    from earmark.arrays import Arrays
    from earmark.corpus import Recording

Corpora = Annotated[list[Path], typer.Argument(help="Corpora. Where they mark roles, only background rows count.")]
Target = Annotated[Path | None, typer.Option("--out", help="Where to save it. Default: in place of the shipped file.")]


def train_subband(corpora: Corpora, out: Target = None) -> None:
    """Rebuild the background models of subband and its variants. Then recalibrate with `earmark train calibration`.

    Examples:
      earmark train subband an4/manifest.csv speechocean/manifest.csv
    """
    from earmark.arrays import RATE_HZ
    from earmark.engines.subband.engine import BACKGROUNDS_FILE
    from earmark.training.subband import shipped_arrays

    target = out or BACKGROUNDS_FILE
    recordings = _background(corpora, target)
    with progress() as report:
        clips = (each.load(rate=RATE_HZ).samples for each in recordings)
        arrays = shipped_arrays(clips, len(recordings), report)
    _save(target, arrays)


def _background(corpora: list[Path], target: Path) -> list["Recording"]:
    from earmark.corpus import read_corpus
    from earmark.outputs import check_output

    recordings = [each for corpus in corpora for each in read_corpus(corpus)]
    check_output(target, [*corpora, *(each.path for each in recordings)])
    return [each for each in recordings if each.role in ("background", None)]


def _save(target: Path, arrays: "Arrays") -> None:
    import numpy as np

    with target.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    say(f"wrote {target}")

"""What `calibrate` and the `train` commands share: their options, and reading the audio that they fit on."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earmark.cli.options import audio_files
from earmark.errors import InputError

if TYPE_CHECKING:
    from earmark.arrays import Floats
    from earmark.corpus import Recording

CLIPS_EACH = 24  # the library's default, which cannot be imported without NumPy
USED_NOISE_S = 120  # of each file

Corpora = Annotated[list[Path], typer.Argument(help="Corpora. Where they mark roles, only background rows count.")]
Noise = Annotated[str | None, typer.Option("--noise", metavar="FOLDER", help="Noise recordings to mix in.")]
Clips = Annotated[int, typer.Option("--clips", min=2, help="Simulated test clips for each speaker.")]
Target = Annotated[Path | None, typer.Option("--out", help="Where to save it. Default: in place of the shipped file.")]


def load_noises(folder: str | None) -> list[Floats]:
    from earmark.arrays import RATE_HZ
    from earmark.audio import load

    noises = [load(file, rate=RATE_HZ, end_s=USED_NOISE_S).samples for file in audio_files([folder] if folder else [])]
    return [noise for noise in noises if noise.any()]


def backgrounds(
    corpora: list[Path], target: Path | None = None, other_inputs: Iterable[str | Path | None] = ()
) -> list[list[Recording]]:
    """Each corpus's recordings to train on. A `target` that would overwrite any input is refused."""
    from earmark.audio.overwriting import check_output
    from earmark.corpus import read_corpus

    read = [read_corpus(corpus) for corpus in corpora]
    if target:
        others = audio_files([str(each) for each in other_inputs if each])
        check_output(target, [*corpora, *others, *(each.path for recordings in read for each in recordings)])
    usable = [[each for each in recordings if each.role in ("background", None)] for recordings in read]
    if not any(usable):
        raise InputError(f"{', '.join(map(str, corpora))}: no row has the role 'background', so none may be trained on")
    return usable

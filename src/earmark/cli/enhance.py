"""enhance: take noise out of a recording."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from earmark.cli.options import STDIN, source_of
from earmark.cli.output import progress


def enhance(
    file: Annotated[str, typer.Argument(help="The noisy recording, or - for standard input.")],
    out: Annotated[Path, typer.Argument(help="Where to save it: .wav, .flac, .ogg, .opus or .mp3.")],
    method: Annotated[
        Literal["perceptual", "subspace", "subtraction"],
        typer.Option(help="Subspace filters in critical bands, one on the full band, or spectral subtraction."),
    ] = "perceptual",
    noise: Annotated[
        Path | None,
        typer.Option(help="A sample of the noise alone, at its level in the recording. Default: the pauses."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace OUT even if it holds audio.")] = False,
) -> None:
    """Take steady noise out of a recording, keeping its length, rate and channels.

    This is for listening: give `identify` the original.

    Examples:
      earmark enhance car.m4a clean.wav
      earmark enhance car.m4a clean.flac --noise engine.wav --method subtraction
    """
    from earmark.audio.overwriting import check_output
    from earmark.enhancement import enhance_file

    if file == STDIN:
        check_output(out, ["/dev/stdin"], over_audio=True)  # it may be redirected from that very file
    with progress() as report:
        enhance_file(source_of(file), out, method=method, noise=noise, overwrite=force, progress=report)

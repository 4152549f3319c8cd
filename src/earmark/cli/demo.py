"""demo: the whole job on the synthetic voices, in a store that is thrown away."""

from pathlib import Path
from typing import Annotated

import typer

from earmark.cli import options
from earmark.cli.output import print_table, say
from earmark.errors import InputError

ENROLMENT_CLIPS = 4


def demo(
    snr: Annotated[
        float, typer.Option(min=-20, max=60, metavar="DB", help="How far the voice is above the noise.")
    ] = 10,
    save: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also save the clips here, to hear and to try commands on.")
    ] = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Enrol two synthetic voices, then name them in noise and reject a third. Your store is not touched.

    Examples:
      earmark demo
      earmark demo --snr 0 --engine gmm
      earmark demo --save clips
    """
    import tempfile

    from earmark.demo import ENROLLED, STRANGER, clips, in_noise

    if save:
        _save_clips(save, snr)
    rows = []
    with (
        tempfile.TemporaryDirectory() as folder,
        options.open_recognizer(Path(folder, "demo.db"), engine, model) as opened,
    ):
        voices, _ = opened
        for name in ENROLLED:
            enrolment = voices.enroll(name, *clips(name)[:ENROLMENT_CLIPS])
            say(f"Enrolled {name}, a synthetic voice, from {enrolment.speech_s:.1f} s of clean speech.")
        for name in (*ENROLLED, STRANGER):
            result = voices.identify(in_noise(clips(name)[-1], snr))
            answer = result.speaker or result.decision
            rows.append(
                [
                    name if name in ENROLLED else f"{name} (not enrolled)",
                    answer,
                    *(None if llr is None else f"{llr:.1f}" for llr in (result.llr, result.threshold)),
                    "right" if answer == (name if name in ENROLLED else "unknown") else "wrong",
                ]
            )
    say("")
    title = f"New sentences, in noise at {snr:g} dB SNR, with the {result.engine} engine:"
    print_table(["Who speaks", "earmark says", "llr", "Needs", ""], rows, title=title)
    say("")
    say("Now your own voice: `earmark enroll NAME FILE...`, then `earmark identify FILE`.")


def _save_clips(folder: Path, snr_db: float) -> None:
    from earmark.audio import Audio, load, write
    from earmark.demo import ENROLLED, STRANGER, clips, in_noise

    files: dict[Path, Audio] = {}
    for name in (*ENROLLED, STRANGER):
        *clean, last = clips(name)
        files |= {folder / f"{name}{clip.stem}.wav": load(clip) for clip in clean}
        files[folder / f"{name}-noisy.wav"] = in_noise(last, snr_db)
    if taken := [path for path in files if path.exists()]:
        raise InputError(f"{taken[0]} exists already; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for path, audio in files.items():
        write(path, audio)
    say(f"Saved {len(files)} synthetic clips in {folder}.")

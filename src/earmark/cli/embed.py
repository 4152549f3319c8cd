"""embed: a vector for each clip."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from earmark.cli import options
from earmark.cli.clips import Files, Manifest, clips_of, each_clip, record_of
from earmark.cli.failures import ERROR
from earmark.cli.output import count, json_line, notice
from earmark.errors import EarmarkError, InputError

if TYPE_CHECKING:
    from earmark.results import Embedding

_FORM_OF_SUFFIX = {".json": "json", ".jsonl": "json", ".npy": "npy", ".ark": "kaldi", ".txt": "kaldi"}


def embed(
    files: Files = None,
    manifest: Manifest = None,
    json: options.Json = False,
    form: Annotated[Literal["json", "npy", "kaldi"] | None, typer.Option("--format", help="Default: json.")] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="A .jsonl, .npy or .ark file.")] = None,
    channel: options.Channel = None,
    start: options.Start = None,
    end: options.End = None,
    db: Annotated[Path | None, typer.Option("--db", hidden=True)] = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Give each clip's embedding: a vector that is comparable only with those of the same `model`.

    Examples:
      earmark embed ada1.wav ben1.wav --json
      earmark embed recordings/ -o voices.npy
    """
    import numpy as np

    from earmark.audio.overwriting import check_output
    from earmark.plumbing.atomic import replacing

    chosen = options.form_of(form, json) or (_FORM_OF_SUFFIX.get(out.suffix.lower()) if out else "json")
    if not chosen or (chosen == "npy" and not out):
        raise InputError(f"name an output that ends in {', '.join(_FORM_OF_SUFFIX)}, or give --format json or kaldi")
    clips = clips_of(files, manifest, channel, start, end)
    if out:
        check_output(out, [manifest, model, *(each.file for each in clips)])
    stems = [Path(each.file).stem for each in clips]
    keys = stems if len(set(stems)) == len(stems) else [each.id for each in clips]
    lines, vectors, failed = [], [], False
    with options.open_recognizer(db, engine, model) as (voices, report):
        outcomes = each_clip(clips, lambda clip: voices.embed(clip.source(), **clip.part), report, "Embedding")
        for key, (clip, outcome) in zip(keys, outcomes, strict=True):
            failed |= isinstance(outcome, EarmarkError)
            if chosen == "npy":
                vectors += [] if isinstance(outcome, EarmarkError) else [outcome.vector]
            elif out:
                lines.append(_line(chosen, key, clip.file, outcome))
            else:
                sys.stdout.buffer.write(_line(chosen, key, clip.file, outcome).encode(errors="replace"))
        if out and chosen == "npy" and failed:
            raise InputError(f"{out} is not written, as its rows would not match the files")
        if out:
            with replacing(out, mode=0o600) as file:
                np.save(file, np.array(vectors)) if vectors else file.write("".join(lines).encode(errors="replace"))
        if chosen != "json":
            notice(f"{count(len(clips), 'clip')}, by the model {voices.engine.key}")
    if failed:
        raise typer.Exit(ERROR)


def _line(form: str, key: str, file: str, outcome: Embedding | EarmarkError) -> str:
    if form == "json":
        return json_line(record_of(file, outcome)) + "\n"
    if isinstance(outcome, EarmarkError):
        return ""
    return re.sub(r"\s", "_", key) + f"  [ {' '.join(f'{each:.6g}' for each in outcome.vector)} ]\n"

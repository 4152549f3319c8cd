"""enroll: one speaker from files, or many from a corpus."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earmark.cli import options
from earmark.cli.failures import ERROR
from earmark.cli.output import count, notice, print_json, say
from earmark.errors import InputError

if TYPE_CHECKING:
    from earmark.audio import Audio, Source
    from earmark.corpus import Recording
    from earmark.results import Enrolment


def enroll(
    name: Annotated[str | None, typer.Argument(help="Whose voice this is. An enrolled name is added to.")] = None,
    files: Annotated[
        list[str] | None, typer.Argument(help="Audio files, folders of them, or - for standard input.")
    ] = None,
    corpus: Annotated[
        Path | None,
        typer.Option("--from", help="Enrol everyone in a CSV manifest, a folder per speaker or a Kaldi folder."),
    ] = None,
    voice: Annotated[
        str | None, typer.Option("--voice", metavar="ID", help="Enrol a voice that `earmark discover` lists.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Take clips and names that enrolment doubts.")] = False,
    channel: options.Channel = None,
    start: options.Start = None,
    end: options.End = None,
    ranges: Annotated[
        list[str] | None,
        typer.Option("--range", metavar="START-END", help="Take only this part of the one file. Repeat it for more."),
    ] = None,
    index_file: options.IndexFile = None,
    json: options.Json = False,
    db: options.Db = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Teach earmark a voice. Ten seconds of speech or more, from several occasions, work best.

    Examples:
      earmark enroll ada ada1.wav ada2.m4a
      earmark enroll ben call.wav --channel 1 --start 0:05 --end 0:40
      earmark enroll cleo meeting.mp3 --range 0:12-0:20 --range 1:05-1:30
      earmark enroll dora --voice voice-7
      earmark enroll --from speakers.csv
    """
    is_cut = ranges or channel is not None or start is not None or end is not None
    if voice:
        if name is None or files or corpus or is_cut:
            raise InputError("--voice takes a name and nothing else: `earmark enroll ada --voice voice-7`")
        with options.open_archive(index_file, db, engine, model) as (archive, _):
            enrolment = archive.enroll(name, voice, force=force)
        for cause in dict.fromkeys(str(each.error) for each in enrolment.refused):
            notice(f"a sample was left out: {cause}")
        _announce(replace(enrolment, refused=()), json=json)
        return
    if corpus and (name or is_cut):
        raise InputError("with --from, names, files, channels and times come from the corpus alone")
    with options.open_recognizer(db, engine, model) as (voices, _):
        if corpus:
            enrolments = voices.enroll_many(_to_enrol(corpus), force=force, on_saved=partial(_announce, json=json))
            if any(each.refused for each in enrolments):
                raise typer.Exit(ERROR)
            return
        if name is None or not files or options.is_audio_file(name):
            raise InputError("give a name and audio files, the name first (`earmark enroll ada ada1.wav`), or --from")
        sources: Iterable[Source] = map(options.source_of, options.audio_files(files))
        if ranges:
            if start is not None or end is not None:
                raise InputError("give --range, or --start and --end, not both")
            sources, channel = _excerpts(list(sources), ranges, channel), None
        _announce(voices.enroll(name, *sources, force=force, channel=channel, start_s=start, end_s=end), json=json)


def _excerpts(sources: list[Source], ranges: list[str], channel: int | None) -> list[Audio]:
    from earmark.timeline import excerpts

    if len(sources) != 1 or any(each.count("-") != 1 for each in ranges):
        raise InputError("--range takes a start and an end, such as 0:12-0:20, in one file")
    times = [[options.seconds(time) for time in each.split("-")] for each in ranges]
    return excerpts(sources[0], [(start_s, end_s) for start_s, end_s in times], channel=channel)


def _to_enrol(corpus: Path) -> dict[str, list[Recording]]:
    from earmark.corpus import by_speaker, read_corpus

    speakers = by_speaker(each for each in read_corpus(corpus) if each.role in (None, "enroll"))
    if not speakers:
        raise InputError(f"{corpus} has no rows with the role 'enroll'")
    return speakers


def _announce(enrolment: Enrolment, *, json: bool) -> None:
    for cause in dict.fromkeys(str(each.error) for each in enrolment.refused):
        notice(f"error: {cause}")
    if json:
        print_json(enrolment.to_dict())
        return
    repeats = f", {enrolment.repeated} there already" if enrolment.repeated else ""
    say(
        f"{enrolment.speaker}: {count(enrolment.added, 'recording')} added{repeats}; "
        f"{enrolment.speech_s:.1f} s of speech in {count(enrolment.recordings, 'recording')}"
        + (f"; {enrolment.advice}" if enrolment.advice else "")
    )

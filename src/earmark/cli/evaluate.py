"""evaluate, and the options that it shares with the recipes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from earmark.cli import options
from earmark.cli.output import notice, print_json, print_table, progress
from earmark.errors import InputError

if TYPE_CHECKING:
    from earmark.corpus import Recording, Trial
    from earmark.evaluation import Row

DEFAULT_SNRS = "20,10,5,0"
SPLIT, CONDITIONS, SYSTEMS = "Split", "Conditions", "Systems"

Corpus = Annotated[Path, typer.Argument(help="A manifest, a folder per speaker, a Kaldi folder or a TIMIT tree.")]
Out = Annotated[Path, typer.Option("--out", help="The folder for results. A second run resumes from it.")]
Noise = Annotated[
    list[Path] | None,
    typer.Option("--noise", help="A noise recording, or a folder of them. Repeatable.", rich_help_panel=CONDITIONS),
]
Snrs = Annotated[
    str | None,
    typer.Option("--snr", metavar="DB,...", help="SNRs at which to mix the noise in.", rich_help_panel=CONDITIONS),
]
Level = Annotated[
    Literal["p56", "whole"],
    typer.Option(help="SNR by active level in the telephone band, or whole-file power.", rich_help_panel=CONDITIONS),
]
Seed = Annotated[int, typer.Option(min=0, help="Picks each clip's noise and room.", rich_help_panel=CONDITIONS)]
Speakers = Annotated[int | None, typer.Option(min=1, metavar="N", help="Enrol only N speakers.", rich_help_panel=SPLIT)]
TestFiles = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Test only N files per speaker.", rich_help_panel=SPLIT)
]
Dev = Annotated[
    bool, typer.Option("--dev", help="For tuning: split the background speakers alone.", rich_help_panel=SPLIT)
]


def evaluate(
    corpus: Annotated[
        Path, typer.Argument(help="A manifest, a folder per speaker, a Kaldi folder, a TIMIT tree or a trial list.")
    ],
    out: Out = Path("evaluation"),
    systems: Annotated[
        str, typer.Option("--systems", "--engine", metavar="NAME,...", help="Engines.", rich_help_panel=SYSTEMS)
    ] = "auto",
    baseline: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What reductions refer to. Default: the first.", rich_help_panel=SYSTEMS),
    ] = None,
    noise: Noise = None,
    snrs: Snrs = None,
    each_noise: Annotated[
        bool, typer.Option("--each-noise", help="Test every noise on its own.", rich_help_panel=CONDITIONS)
    ] = False,
    telephone: Annotated[
        bool, typer.Option("--telephone", help="Add a telephone condition.", rich_help_panel=CONDITIONS)
    ] = False,
    room: Annotated[
        bool, typer.Option("--room", help="Add a room condition, with synthetic rooms.", rich_help_panel=CONDITIONS)
    ] = False,
    rooms: Annotated[
        list[Path] | None, typer.Option(help="Impulse responses for the room condition.", rich_help_panel=CONDITIONS)
    ] = None,
    microphones: Annotated[
        list[Path] | None, typer.Option(help="Microphones' responses, likewise.", rich_help_panel=CONDITIONS)
    ] = None,
    channel_snr: Annotated[
        float | None,
        typer.Option(metavar="DB", help="Add noise to the telephone and the room too.", rich_help_panel=CONDITIONS),
    ] = None,
    level: Level = "p56",
    seed: Seed = 0,
    trials: Annotated[
        Path | None, typer.Option(help="A trial list over the corpus's ids or files.", rich_help_panel=SPLIT)
    ] = None,
    enrol_files: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Enrol with N files per speaker.", rich_help_panel=SPLIT)
    ] = None,
    test_files: TestFiles = None,
    speakers: Speakers = None,
    dev: Dev = False,
    resamples: Annotated[int, typer.Option(min=0, max=10_000, help="Draws of speakers for the intervals.")] = 500,
    false_accept: options.FalseAccept = options.FALSE_ACCEPT,
    db: Annotated[
        Path | None,
        typer.Option(
            "--db", help="Use the calibrations in this store. Its voices play no part.", rich_help_panel=SYSTEMS
        ),
    ] = None,
    model: options.Model = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Measure errors on a labelled corpus, in noise and over channels.

    Examples:
      earmark evaluate corpus/manifest.csv --noise noises/ --snr 10,5,0 --telephone --room
      earmark evaluate timit/ --systems gmm,subband,neural --noise aurora/ --each-noise
      earmark evaluate voxceleb/wav --trials veri_test.txt
    """
    from earmark import evaluation
    from earmark.evaluation import report, results
    from earmark.plumbing.dask_workers import check_address

    if scheduler is not None:
        check_address(scheduler)
    results.check_folder(out, [corpus, *([trials] if trials else [])])
    recordings, listed = _read(corpus, trials)
    if listed is None:
        split = evaluation.make_split(
            recordings, enrol_files=enrol_files, test_files=test_files, speakers=speakers, dev=dev
        )
    elif enrol_files or test_files or speakers or dev:
        raise InputError("a trial list fixes the split: leave out --enrol-files, --test-files, --speakers and --dev")
    else:
        split = evaluation.trial_split(listed, recordings=recordings, root=corpus if corpus.is_dir() else corpus.parent)
    conditions = evaluation.conditions(
        noises=sound_files(noise),
        snrs_db=decibels(snrs or (DEFAULT_SNRS if noise and channel_snr is None else "")),
        each_noise=each_noise,
        level=level,
        telephone=telephone,
        room=room,
        rooms=sound_files(rooms),
        microphones=sound_files(microphones),
        channel_snr_db=channel_snr,
        seed=seed,
    )
    names = [*([baseline] if baseline else []), *filter(None, map(str.strip, systems.split(",")))]
    made = (evaluation.EngineFamily(name, model, false_accept=false_accept, db=db) for name in dict.fromkeys(names))
    families = list({family.systems: family for family in made}.values())
    with progress() as shown:
        scores = evaluation.run(split, conditions, families, folder=out, cluster=scheduler, progress=shown)
    baseline = scores.systems[0] if len(families) > 1 else None
    rows = evaluation.summarise(scores, baseline=baseline, resamples=resamples)
    paths = {
        "corpus": [corpus],
        "trials": trials and [trials],
        "noise": noise,
        "rooms": rooms,
        "microphones": microphones,
        "db": db and [db],
    }
    settings: dict[str, object] = {key: ", ".join(map(str, given)) for key, given in paths.items() if given}
    settings |= {"snr_level": level, "seed": seed, "false_accept": false_accept, "resamples": resamples}
    settings |= {key: value for key, value in {"baseline": baseline, "background_only": dev}.items() if value}
    if db:
        settings["own_calibration"] = ", ".join(each.systems[0] for each in families if each.own_calibration) or "none"
    results.write_results(out, scores, rows, settings)
    _print(rows, json)
    notice(f"wrote {out / results.REPORT}" + ("" if report.can_plot() else "; its plots need 'earmark[plots]'"))


def sound_files(paths: list[Path] | None) -> list[Path]:
    """The audio files that a --noise option stands for."""
    return [Path(each) for each in options.audio_files(list(map(str, paths or [])))]


def decibels(text: str) -> list[float]:
    """The numbers of an --snr option."""
    try:
        return [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"--snr takes numbers of dB, such as 10,5,0,-5; not {text!r}") from None


def _read(corpus: Path, trials: Path | None) -> tuple[list[Recording], list[Trial] | None]:
    from earmark.corpus import read_corpus, read_trials

    if trials is not None:
        # A plain folder is only where the list's paths start: its layout says nothing about speakers.
        is_labelled = corpus.is_file() or any((corpus / name).is_file() for name in ("manifest.csv", "wav.scp"))
        return read_corpus(corpus) if is_labelled else [], read_trials(trials)
    try:
        return read_corpus(corpus), None
    except InputError as as_corpus:
        if not corpus.is_file():
            raise
        try:
            return [], read_trials(corpus)
        except InputError as as_trials:
            raise (as_corpus if corpus.suffix.lower() in (".csv", ".tsv") else as_trials) from None


def _print(rows: list[Row], json: bool) -> None:
    from earmark.evaluation.results import measures_in

    if json:
        for row in rows:
            print_json(row.to_dict())
        return
    measures = {key: each for key, each in measures_in(rows).items() if not key.endswith("_reduction")}
    cells = (
        [row.system, row.condition]
        + [each.text(row.figures[key].value) if key in row.figures else "-" for key, each in measures.items()]
        for row in rows
    )
    print_table(["System", "Condition", *(each.heading for each in measures.values())], cells)

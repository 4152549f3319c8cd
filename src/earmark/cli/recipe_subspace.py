"""recipe subspace: the experiments of Wang et al."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from earmark.cli.evaluate import SPLIT, Corpus, Noise, Out, Seed, Snrs, TestFiles, decibels, sound_files
from earmark.cli.output import notice, print_table, progress
from earmark.errors import InputError


def subspace(
    corpus: Corpus,
    noise: Noise = None,
    out: Out = Path("recipe-subspace"),
    snrs: Snrs = "10,0",
    speakers: Annotated[int, typer.Option(min=2, metavar="N", help="Enrol N speakers.", rich_help_panel=SPLIT)] = 20,
    test_files: TestFiles = None,
    seed: Seed = 0,
    search: Annotated[
        bool, typer.Option("--search", help="Instead, search the unstated settings on the background speakers.")
    ] = False,
) -> None:
    """Wang et al.: subspace enhancement and probabilistic SVMs. Tables I and II, Figures 2 and 3.

    Examples:
      earmark recipe subspace corpus/manifest.csv --noise engine.wav --noise street.wav --noise tram.wav
      earmark recipe subspace corpus/manifest.csv --noise other-noises/ --search
    """
    from earmark.corpus import read_corpus
    from earmark.evaluation import make_split
    from earmark.evaluation.recipes.subspace import choose_speakers, rerun, search_settings
    from earmark.evaluation.report import Plot, Table, write_report
    from earmark.evaluation.results import REPORT, check_folder

    if not noise:
        raise InputError("the recipe needs noise recordings: name them with --noise")
    noises = sound_files(noise)
    check_folder(out, [corpus])
    split = choose_speakers(make_split(read_corpus(corpus), test_files=test_files, strangers=0, dev=search), speakers)
    sections: Sequence[Table | Plot]
    with progress() as report:
        if search:
            sections = search_settings(split, noises, seed=seed, progress=report)
        else:
            sections = rerun(split, noises, decibels(snrs or ""), folder=out, seed=seed, progress=report)
    out.mkdir(parents=True, exist_ok=True)
    write_report(out / REPORT, "Wang et al.: subspace enhancement and probabilistic SVMs", sections)
    for table in (each for each in sections if isinstance(each, Table)):
        table.write_csv(out / f"{re.sub('[^a-z]+', '-', table.title.lower())}.csv")
        print_table(table.header, table.rows, title=table.title)
    notice(f"wrote {out / REPORT}")

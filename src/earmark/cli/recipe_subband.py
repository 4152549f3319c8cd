"""recipe subband: the experiments of Kim, Ji and Kim."""

from pathlib import Path
from typing import Annotated

import typer

from earmark.cli import options
from earmark.cli.evaluate import Corpus, Level, Noise, Out, Seed, Snrs, Speakers, TestFiles, decibels, sound_files
from earmark.cli.output import notice, print_table, progress
from earmark.errors import InputError

PAPER_SNRS = "20,15,10,5,0"
# Of a corpus without roles. The paper has 100 background speakers, 200 impostors and 200 enrolled.
_BACKGROUND_SHARE = 0.2
_STRANGER_SHARE = 0.5
_SEARCH_BACKGROUND_SHARE = 0.5


def recipe_subband(
    corpus: Corpus,
    out: Out = Path("subband"),
    noise: Noise = None,
    snrs: Snrs = None,
    level: Level = "p56",
    seed: Seed = 0,
    speakers: Speakers = None,
    test_files: TestFiles = None,
    strangers: Annotated[bool, typer.Option(help="Also test speakers who are not enrolled, as impostors.")] = True,
    search: Annotated[
        bool, typer.Option("--search", help="Instead, vary the unstated settings, on background speakers alone.")
    ] = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Rerun Tables 1 to 22 and Figures 5 to 8 of Kim, Ji and Kim: subband likelihoods and reliable features.

    Examples:
      earmark recipe subband timit/ --noise aurora/
      earmark recipe subband corpus/manifest.csv --noise noise/train --snr 10 --search
    """
    from earmark import evaluation
    from earmark.corpus import read_corpus
    from earmark.evaluation import report, results
    from earmark.evaluation.recipes.subband import tables
    from earmark.evaluation.recipes.subband.experiment import Experiment
    from earmark.evaluation.recipes.subband.search import search_settings
    from earmark.plumbing.dask_workers import check_address

    if scheduler is not None:
        check_address(scheduler)
    results.check_folder(out, [corpus])
    conditions = evaluation.conditions(
        noises=sound_files(noise), snrs_db=decibels(snrs or PAPER_SNRS), each_noise=not search, level=level, seed=seed
    )
    split = evaluation.make_split(
        read_corpus(corpus),
        test_files=test_files,
        speakers=speakers,
        strangers=_STRANGER_SHARE if strangers and not search else 0,
        background=_SEARCH_BACKGROUND_SHARE if search else _BACKGROUND_SHARE,
        dev=search,
    )
    if len(split.speakers) < 2 or len(conditions) < 2:
        raise InputError("the experiments need at least two enrolled speakers and one SNR")
    with progress() as shown:
        if search:
            sections: list[report.Table | report.Plot] = [
                search_settings(split, conditions, folder=out, cluster=scheduler, progress=shown)
            ]
        else:
            wideband, telephone = (
                Experiment.run(split, conditions, line=line, folder=out, cluster=scheduler, progress=shown)
                for line in (False, True)
            )
            sections = tables.sections(wideband, telephone)
    report.write_report(out / results.REPORT, "Subband likelihoods and reliable-feature selection", sections)
    written = [each for each in sections if isinstance(each, report.Table)]
    for table in written:
        table.write_csv(out / (table.title.partition(".")[0].lower().replace(" ", "-") + ".csv"))
    print_table(written[0].header, written[0].rows, title=written[0].title)
    notice(f"wrote {out / results.REPORT}, and each table as CSV beside it")

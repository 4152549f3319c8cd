"""Print the accuracy page's tables, as Markdown."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.accuracy import errors
from benchmarks.accuracy.ablation import ablation
from benchmarks.accuracy.cache import Cache
from benchmarks.accuracy.corpora import NAMES, Corpus
from benchmarks.accuracy.decisions import Decisions
from benchmarks.accuracy.plot import plot
from benchmarks.accuracy.systems import Earmark, sherpa
from earmark.engines import registry

TABLES = {
    "corpora": Decisions.by_corpus,
    "conditions": Decisions.by_condition,
    "rates": Decisions.by_rate,
    "channels": Decisions.by_channel,
    "lengths": Decisions.by_length,
    "enrolments": Decisions.by_enrolment,
    "groups": Decisions.by_group,
    "sounds": Decisions.without_speech,
    "five": Decisions.of_five,
    "errors": lambda study: errors.by_corpus(study.corpora, study.peer, study.system, 0),
    "eer": lambda study: errors.by_corpus(study.corpora, study.peer, study.system, 1),
    "ablation": lambda study: ablation(study.corpora, study.system),
}


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds the corpora, noise/, rooms/ and microphones/.")],
    model: Annotated[Path, typer.Argument(exists=True, help="An ONNX network that sherpa-onnx reads too.")],
    tables: Annotated[str, typer.Option(help="Which, with commas.")] = ",".join(TABLES),
    engine: str = "neural",
    corpora: Annotated[str, typer.Option(help="Those to judge on, with commas.")] = ",".join(NAMES),
    speakers: Annotated[int, typer.Option(help="Of each corpus, at most.")] = 80,
    shipped: Annotated[bool, typer.Option("--shipped", help="Do not refit with each corpus left out.")] = False,
    dev: Annotated[bool, typer.Option("--dev", help="For tuning: background speakers, training noises.")] = False,
    picture: Annotated[Path | None, typer.Option(help="Also plot identification error against SNR here.")] = None,
    cache: Annotated[Path | None, typer.Option(help="A folder of your own that keeps features between runs.")] = None,
) -> None:
    if unknown := set(tables.split(",")) - set(TABLES):
        raise typer.BadParameter(f"no table is called {', '.join(unknown)}; choose from {', '.join(TABLES)}")
    with tempfile.TemporaryDirectory(prefix="earmark-benchmark-") as scratch:
        kept = Cache(cache or Path(scratch))
        kept.folder.mkdir(parents=True, exist_ok=True)
        system = Earmark(registry.create(engine, model), data, kept, left_out=not shipped)
        judged = [each for name in corpora.split(",") if (each := Corpus(data, name, speakers, dev)).people]
        study = Decisions(judged, system, sherpa(model, kept))
        for table in tables.split(","):
            print(f"\n{table}, {engine}\n")
            for at, row in enumerate(TABLES[table](study)):
                print("| " + " | ".join(row) + " |" + ("" if at else "\n" + "|---" * len(row) + "|"), flush=True)
        if picture:
            plot(picture, judged, study.peer, system)


if __name__ == "__main__":
    typer.run(main)

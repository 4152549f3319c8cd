"""Print the accuracy page's tables, as Markdown."""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.accuracy import decisions, errors
from benchmarks.accuracy.ablation import ablation
from benchmarks.accuracy.lab import Corpus, Earmark, Sherpa
from earmark.engines import registry

ALONE = {
    "strangers": decisions.by_gallery,
    "stranger-lengths": decisions.by_length,
    "sounds": decisions.without_speech,
    "rates": decisions.by_rate,
}
BESIDE_SHERPA = {"lengths": errors.by_length, "groups": errors.by_group, "enrolments": errors.by_enrolment}
TABLES = [*ALONE, *BESIDE_SHERPA, "ablation"]


def main(
    data: Annotated[Path, typer.Argument(exists=True, help="Holds the corpora, noise/, rooms/ and microphones/.")],
    model: Annotated[Path, typer.Argument(exists=True, help="An ONNX network that sherpa-onnx reads too.")],
    tables: Annotated[str, typer.Option(help="Which, with commas.")] = ",".join(TABLES),
    engine: str = "neural",
    test_files: Annotated[int | None, typer.Option(help="For each speaker. Default: all.")] = None,
    dev: Annotated[bool, typer.Option("--dev", help="For tuning: background speakers, training noises.")] = False,
) -> None:
    system = Earmark(registry.create(engine, model))
    # LibriSpeech's background speakers have one recording each, so they cannot be both enrolled and tested.
    background = [Corpus(data, name, test_files or 4, dev=True) for name in ("speechocean", "an4")]
    corpora = background if dev else [Corpus(data, name, test_files) for name in ("speechocean", "an4", "librispeech")]
    for table in tables.split(","):
        if table in ALONE:
            rows = ALONE[table](corpora, system)
        elif table in BESIDE_SHERPA:
            rows = BESIDE_SHERPA[table](corpora, [Sherpa(model), system])
        elif table == "ablation":
            rows = ablation(background, system)
        else:
            raise typer.BadParameter(f"no table is called {table}; choose from {', '.join(TABLES)}")
        print(f"\n{table}, {engine}\n")
        for at, row in enumerate(rows):
            print("| " + " | ".join(row) + " |" + ("" if at else "\n" + "|---" * len(row) + "|"), flush=True)


if __name__ == "__main__":
    typer.run(main)

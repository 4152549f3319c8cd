"""The benchmark command."""

import json
import os
import platform
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import approximations, arithmetic, galleries, kernels, recognition, scaling
from benchmarks.bench import Bench
from benchmarks.rows import Row
from earmark.cli.output import notice, print_table
from earmark.plumbing.parallel import worker_count

JOBS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "folder": recognition.folder,
    "enrolment": recognition.enrolment,
    "warm": recognition.warm_clip,
    "cold": recognition.cold_clip,
    "interfaces": recognition.interfaces,
    "gallery": galleries.identify,
    "add": galleries.add_speaker,
    "gmm": kernels.gmm_scoring,
    "ubm": kernels.ubm_training,
    "svm": kernels.svm_scoring,
    "subspace": kernels.subspace_enhancement,
    "scaling": scaling.ten_times_the_input,
    "peak": arithmetic.share_of_peak,
    "precision": approximations.precision,
    "shortlist": approximations.shortlist,
    "early": approximations.early_stop,
}
VERSIONS = ("earmark", "numpy", "onnxruntime", "scikit-learn", "sherpa-onnx")


def _processor() -> str:
    """With the instructions that decide the speed of eight-bit arithmetic, where Linux tells."""
    info = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    name = re.search(r"^model name\s*: (.*)", info, re.MULTILINE)
    instructions = [each for each in ("avx2", "avx512f", "avx_vnni", "avx512_vnni") if each in info.split()]
    return " ".join([name[1] if name else platform.machine(), *instructions])


def main(
    data: Annotated[
        Path, typer.Argument(exists=True, help="Holds speechocean/ and librispeech/, with manifests, and noise/test/.")
    ],
    model: Annotated[Path, typer.Argument(exists=True, help="An ONNX network that sherpa-onnx reads too.")],
    rows: Annotated[str, typer.Option(help=f"Any of {', '.join(JOBS)}, with commas. Default: all.")] = "",
    quick: Annotated[bool, typer.Option("--quick", help="Tiny sizes, to check that it runs.")] = False,
    json_file: Annotated[Path | None, typer.Option("--json", help="Also write the figures here.")] = None,
) -> None:
    """Time earmark beside its peers. Run it on an otherwise idle machine."""
    names = rows.split(",") if rows else list(JOBS)
    if unknown := set(names) - set(JOBS):
        raise typer.BadParameter(f"no rows are called {', '.join(unknown)}; choose from {', '.join(JOBS)}")
    measured: list[Row] = []
    with tempfile.TemporaryDirectory(prefix="earmark-benchmark-") as scratch:
        os.environ["EARMARK_CACHE"] = str(Path(scratch, "cache"))
        bench = Bench(data.absolute(), model.absolute(), Path(scratch), quick)
        for name in names:
            started = time.perf_counter()
            measured += JOBS[name](bench)
            notice(f"{name} took {time.perf_counter() - started:.0f} s")
    about = {"processor": _processor(), "cores": worker_count(), "python": platform.python_version()}
    about |= {package: version(package) for package in VERSIONS}
    print_table(Row.HEADER, [row.cells() for row in measured])
    print(", ".join(f"{key} {value}" for key, value in about.items()) + ("; quick sizes: not results" * quick))
    if json_file:
        json_file.write_text(
            json.dumps({"about": about, "quick": quick, "rows": list(map(asdict, measured))}, indent=1)
        )


if __name__ == "__main__":
    typer.run(main)

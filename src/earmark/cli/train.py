"""train: rebuild the parameter files that ship in the package."""

from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earmark.cli.fitting import Clips, Corpora, Noise, Target, backgrounds, load_noises
from earmark.cli.options import Model, audio_files
from earmark.cli.output import progress, say
from earmark.errors import MissingExtraError

if TYPE_CHECKING:
    from earmark.arrays import Arrays

app = typer.Typer(no_args_is_help=True)


@app.callback()
def train() -> None:
    """Rebuild the parameters that ship with earmark, from a corpus of your own."""


@app.command()
def calibration(
    corpora: Corpora,
    engine: Annotated[list[str], typer.Option("--engine", metavar="NAME", help="May be repeated.")],
    noise: Noise = None,
    clips: Clips = 24,
    speakers: Annotated[int | None, typer.Option(min=10, help="Use only this many of each corpus.")] = None,
    model: Model = None,
) -> None:
    """Rebuild the calibrations that ship, in place.

    Examples:
      earmark train calibration an4/manifest.csv speechocean/manifest.csv --noise noise/train --engine gmm
    """
    from earmark.calibration import SHIPPED
    from earmark.engines import registry
    from earmark.training.calibration import fit_calibration
    from earmark.training.trials import speakers_of

    for name in engine:  # before the first one's slow work
        registry.check_name(name)
    usable = [list(chain(*speakers_of(recordings)[:speakers])) for recordings in backgrounds(corpora)]
    noises = load_noises(noise)
    for name in engine:
        chosen = registry.create(name, model)
        with progress() as report:
            fitted = fit_calibration(chosen, *usable, noises=noises, clips_each=clips, progress=report)
        # A network's calibration goes by the network's name.
        target = SHIPPED / f"{chosen.network.identity if hasattr(chosen, 'network') else chosen.name}.json"
        target.write_text(fitted.to_json())
        say(f"wrote {target}")


@app.command()
def gmm(corpora: Corpora, noise: Noise = None, out: Target = None) -> None:
    """Rebuild the background model of the gmm engine. Then recalibrate it with `earmark train calibration`.

    Examples:
      earmark train gmm an4/manifest.csv speechocean/manifest.csv --noise noise/train
    """
    from earmark.engines.gmm.model import MODEL_FILE
    from earmark.training.gmm import fit_model

    target = out or MODEL_FILE
    recordings = list(chain(*backgrounds(corpora, target, [noise])))
    with progress() as report:
        model = fit_model(recordings, load_noises(noise), progress=report)
    _save(target, model.to_arrays())


@app.command()
def neural(corpora: Corpora, noise: Noise = None, model: Model = None, out: Target = None) -> None:
    """Rebuild the whitening of a network's embeddings. Then recalibrate with `earmark train calibration`.

    Examples:
      earmark train neural an4/manifest.csv speechocean/manifest.csv --noise noise/train
    """
    import numpy as np

    from earmark.engines.neural import whitening_file
    from earmark.network import hub
    from earmark.network.runtime import Network
    from earmark.training.neural import fit_whitening

    model = hub.locate(model)
    network = Network(model)
    target = out or whitening_file(network)
    recordings = list(chain(*backgrounds(corpora, target, [noise, model])))
    with progress() as report:
        matrix = fit_whitening(network, recordings, load_noises(noise), report)
    with target.open("wb") as file:
        np.save(file, matrix.astype(np.float16))
    say(f"wrote {target}")


@app.command()
def restorer(
    corpora: Corpora,
    noise: Noise = None,
    responses: Annotated[
        list[str] | None, typer.Option(metavar="FOLDER", help="Responses of rooms or microphones; may be repeated.")
    ] = None,
    steps: Annotated[int, typer.Option(min=1)] = 4000,
    out: Target = None,
) -> None:
    """Rebuild the network that finds speech in noise (needs torch). Every other parameter file depends on it.

    Examples:
      earmark train restorer an4/manifest.csv --noise noise/train --responses rooms/train
    """
    if not find_spec("torch"):
        raise MissingExtraError("training the restorer needs torch: pip install torch")
    from earmark.arrays import RATE_HZ
    from earmark.audio import load
    from earmark.dsp.restorer import WEIGHTS
    from earmark.training.restorer import fit_restorer
    from earmark.training.restorer_model import export

    target = out or WEIGHTS
    recordings = list(chain(*backgrounds(corpora, target, [noise, *(responses or [])])))
    rooms = [load(file, rate=RATE_HZ).samples for file in audio_files(responses or [])]
    with progress() as report:
        export(fit_restorer(recordings, load_noises(noise), rooms, steps=steps, progress=report), target)
    say(f"wrote {target}")


@app.command()
def subband(corpora: Corpora, out: Target = None) -> None:
    """Rebuild the background models of subband and its variants. Then recalibrate with `earmark train calibration`.

    Examples:
      earmark train subband an4/manifest.csv speechocean/manifest.csv
    """
    from earmark.arrays import RATE_HZ
    from earmark.engines.subband.engine import BACKGROUNDS_FILE
    from earmark.training.subband import shipped_arrays

    target = out or BACKGROUNDS_FILE
    recordings = list(chain(*backgrounds(corpora, target)))
    with progress() as report:
        clips = (each.load(rate=RATE_HZ).samples for each in recordings)
        arrays = shipped_arrays(clips, len(recordings), report)
    _save(target, arrays)


@app.command()
def svm(corpora: Corpora, noise: Noise = None, out: Target = None) -> None:
    """Rebuild the background class of the svm engine. Then recalibrate it with `earmark train calibration`.

    Examples:
      earmark train svm an4/manifest.csv speechocean/manifest.csv --noise noise/train
    """
    from earmark.engines.svm import BACKGROUND_FILE
    from earmark.training.svm import fit_background

    target = out or BACKGROUND_FILE
    recordings = backgrounds(corpora, target, [noise])
    with progress() as report:
        arrays = fit_background(recordings, load_noises(noise), report)
    _save(target, arrays, compressed=True)


def _save(target: Path, arrays: "Arrays", *, compressed: bool = False) -> None:
    import numpy as np

    with target.open("wb") as file:
        (np.savez_compressed if compressed else np.savez)(file, allow_pickle=False, **arrays)
    say(f"wrote {target}")

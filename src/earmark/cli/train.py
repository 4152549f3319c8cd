"""train: rebuild the parameter files that ship in the package."""

from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earmark.cli.fitting import CLIPS_EACH, Clips, Corpora, Noise, Target, backgrounds, load_noises
from earmark.cli.options import Model, audio_files
from earmark.cli.output import progress, say
from earmark.errors import MissingExtraError

if TYPE_CHECKING:
    from earmark.arrays import Arrays
    from earmark.engines.base import Engine

app = typer.Typer(no_args_is_help=True)


@app.callback()
def train() -> None:
    """Rebuild the parameters that ship with earmark, from a corpus of your own."""


@app.command()
def calibration(
    corpora: Corpora,
    engine: Annotated[list[str], typer.Option("--engine", metavar="NAME", help="May be repeated.")],
    noise: Noise = None,
    clips: Clips = CLIPS_EACH,
    speakers: Annotated[int, typer.Option(min=10, help="Use only this many of each corpus.")] = 100,
    model: Model = None,
) -> None:
    """Rebuild the calibrations that ship, in place.

    Examples:
      earmark train calibration an4/manifest.csv speechocean/manifest.csv --noise noise/train --engine svm
    """
    from earmark.engines import registry
    from earmark.training.calibration import fit
    from earmark.training.simulation import simulate
    from earmark.training.trials import trials_of

    for name in engine:  # before the first one's slow work
        registry.check_name(name)
    usable, noises = backgrounds(corpora), load_noises(noise)
    for name in engine:
        chosen = registry.create(name, model)
        with progress() as report:
            simulated = (
                simulate(chosen, each, noises, clips_each=clips, speakers=speakers, progress=report) for each in usable
            )
            chosen.calibration = fit([trials for corpus in simulated for trials in trials_of(chosen, corpus)])
        _ship(chosen)


@app.command()
def gmm(corpora: Corpora, noise: Noise = None, out: Target = None) -> None:
    """Rebuild the background model of the gmm engine. Then run `earmark train gmm-commons`.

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


@app.command("gmm-commons")
def gmm_commons(corpora: Corpora, noise: Noise = None, clips: Clips = CLIPS_EACH) -> None:
    """Rebuild, in place, what the gmm engine ignores because whole corpora share it, and the engine's calibration.

    Examples:
      earmark train gmm-commons an4/manifest.csv speechocean/manifest.csv --noise noise/train
    """
    from earmark.engines.gmm import GmmEngine
    from earmark.engines.gmm.model import COMMONS_FILE
    from earmark.training.gmm_commons import fit_commons
    from earmark.training.simulation import simulate

    plain, usable, noises = GmmEngine(GmmEngine().model), backgrounds(corpora), load_noises(noise)
    with progress() as report:
        simulated = [simulate(plain, each, noises, clips_each=clips, progress=report) for each in usable]
    commons, engine = fit_commons(plain.model, simulated)
    _save(COMMONS_FILE, commons)
    _ship(engine)


@app.command()
def neural(
    corpora: Corpora, noise: Noise = None, clips: Clips = CLIPS_EACH, model: Model = None, out: Target = None
) -> None:
    """Rebuild the whitening of a network's embeddings and, unless --out is given, the calibration that goes with it.

    Examples:
      earmark train neural an4/manifest.csv speechocean/manifest.csv --noise noise/train
    """
    import numpy as np

    from earmark.engines.neural import NeuralEngine, whitening_file
    from earmark.network import hub
    from earmark.network.runtime import Network
    from earmark.plumbing.atomic import replacing
    from earmark.training.neural import fit_neural
    from earmark.training.simulation import simulate

    model = hub.locate(model)
    plain = NeuralEngine(Network(model))
    target = out or whitening_file(plain.network)
    usable, noises = backgrounds(corpora, target, [noise, model]), load_noises(noise)
    with progress() as report:
        simulated = [simulate(plain, each, noises, clips_each=clips, progress=report) for each in usable]
    matrix, engine = fit_neural(plain.network, simulated)
    with replacing(target) as file:
        np.save(file, matrix)
    say(f"wrote {target}")
    if out is None:
        _ship(engine)


@app.command()
def restorer(
    corpora: Corpora,
    noise: Noise = None,
    responses: Annotated[
        list[str] | None, typer.Option(metavar="FOLDER", help="Responses of rooms or microphones; may be repeated.")
    ] = None,
    music: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Music without singing, or a folder; may be repeated.")
    ] = None,
    steps: Annotated[int, typer.Option(min=1)] = 6000,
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
    recordings = list(chain(*backgrounds(corpora, target, [noise, *(responses or []), *(music or [])])))
    rooms, pieces = (
        [load(file, rate=RATE_HZ).samples for file in audio_files(each or [])] for each in (responses, music)
    )
    with progress() as report:
        export(fit_restorer(recordings, load_noises(noise), rooms, pieces, steps=steps, progress=report), target)
    say(f"wrote {target}")


@app.command()
def subband(corpora: Corpora, out: Target = None) -> None:
    """Rebuild the background models of subband and its variants. Then recalibrate subband, which serves them all.

    Examples:
      earmark train subband an4/manifest.csv speechocean/manifest.csv
    """
    from earmark.engines.subband.engine import BACKGROUNDS_FILE
    from earmark.training.subband import shipped_arrays

    target = out or BACKGROUNDS_FILE
    recordings = list(chain(*backgrounds(corpora, target)))
    with progress() as report:
        arrays = shipped_arrays(recordings, report)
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


def _ship(engine: Engine) -> None:
    from dataclasses import replace

    from earmark.calibration import SHIPPED
    from earmark.demo.signature import signature
    from earmark.plumbing.atomic import write_text

    # A network's calibration goes by the network's name.
    target = SHIPPED / f"{engine.network.identity if hasattr(engine, 'network') else engine.name}.json"
    assert engine.calibration
    write_text(target, replace(engine.calibration, fitted_for=signature(engine)).to_json())
    say(f"wrote {target}")


def _save(target: Path, arrays: Arrays, *, compressed: bool = False) -> None:
    import numpy as np

    from earmark.plumbing.atomic import replacing

    with replacing(target) as file:
        (np.savez_compressed if compressed else np.savez)(file, allow_pickle=False, **arrays)
    say(f"wrote {target}")

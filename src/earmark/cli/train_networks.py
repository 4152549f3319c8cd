"""train restorer and train neural: rebuild the parameters that go with neural networks."""

from typing import Annotated

import typer

from earmark.cli.calibrate import Noise, load_noises
from earmark.cli.options import Model, audio_files
from earmark.cli.output import progress, say
from earmark.cli.train_mixtures import Corpora, Target, background
from earmark.errors import MissingExtraError


def train_restorer(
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
    from importlib.util import find_spec

    if not find_spec("torch"):
        raise MissingExtraError("training the restorer needs torch: pip install torch")
    from earmark.arrays import RATE_HZ
    from earmark.audio import load
    from earmark.dsp.restorer import WEIGHTS
    from earmark.training.restorer import fit_restorer
    from earmark.training.restorer_model import export

    target = out or WEIGHTS
    recordings = background(corpora, target)
    rooms = [load(file, rate=RATE_HZ).samples for file in audio_files(responses or [])]
    with progress() as report:
        export(fit_restorer(recordings, load_noises(noise), rooms, steps=steps, progress=report), target)
    say(f"wrote {target}")


def train_neural(corpora: Corpora, noise: Noise = None, model: Model = None, out: Target = None) -> None:
    """Rebuild the whitening of a network's embeddings. Then recalibrate with `earmark train calibration`.

    Examples:
      earmark train neural an4/manifest.csv speechocean/manifest.csv --noise noise/train
    """
    import numpy as np

    from earmark.engines.neural import whitening_file
    from earmark.network import hub
    from earmark.network.runtime import Network
    from earmark.training.neural import fit_whitening

    network = Network(hub.locate(model, retry=True))
    target = out or whitening_file(network)
    recordings = background(corpora, target)
    with progress() as report:
        matrix = fit_whitening(network, recordings, load_noises(noise), report)
    with target.open("wb") as file:
        np.save(file, matrix.astype(np.float16))
    say(f"wrote {target}")

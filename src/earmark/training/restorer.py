"""Train the restorer on background speech under random noises, rooms and lines."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from earmark.arrays import RATE_HZ, Arrays, Floats
from earmark.corpus import Labelled, by_speaker
from earmark.results import Progress, no_progress
from earmark.training.restorer_examples import Utterance, batch
from earmark.training.restorer_model import Restorer
from earmark.training.scenes import Scenery, at_speed

_VOICE_SPEEDS = (0.88, 0.94, 1, 1.07, 1.15)
_NOISE_SPEEDS = (0.7, 0.85, 1, 1.2, 1.4)
_TYPICAL_FRAMES = 400
_BATCH_FRAMES = 4800
_LEARNING_RATE = 2e-3


def fit_restorer(
    recordings: Iterable[Labelled],
    noises: Sequence[Floats],
    responses: Sequence[Floats],
    *,
    steps: int,
    progress: Progress = no_progress,
) -> Restorer:
    """Calibration must also meet speakers and noises that the restorer has not, so some of each are left out."""
    speakers = by_speaker(recordings).values()
    left_out = {own[0].speaker for own in [own for own in speakers if len(own) >= 8][::2]}
    takes = [each.load(RATE_HZ).samples for own in speakers for each in own if each.speaker not in left_out]
    pool = [Utterance.label(at_speed(take, speed)) for take in takes for speed in _VOICE_SPEEDS]
    pool = [each for each in pool for _ in range(max(round(len(each.power) / _TYPICAL_FRAMES), 1))]
    scenery = Scenery(
        [at_speed(noise, speed) for i, noise in enumerate(noises) if i % 4 != 2 for speed in _NOISE_SPEEDS],
        [each.samples for each in pool],
        [response[np.abs(response).argmax() :][:RATE_HZ] for response in responses],
    )
    torch.manual_seed(0)
    model, rng = Restorer(), np.random.default_rng(1)
    matrices = [each for name, each in model.named_parameters() if name.endswith("weight") and each.ndim == 2]
    optimisers = [
        torch.optim.Muon(matrices, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam([each for each in model.parameters() if not any(each is matrix for matrix in matrices)]),
    ]
    for step in range(steps):
        frames = int(rng.choice([100, 200, 300, 400, 600]))
        model.zero_grad()
        _loss(model, batch(rng, pool, scenery, size=_BATCH_FRAMES // frames, frames=frames)).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min((step + 1) / 50, 1, (steps - step) / (0.7 * steps))
            optimiser.step()
        progress("Training", step + 1, steps)
    return model


def _loss(model: Restorer, arrays: Arrays) -> Tensor:
    truth = {name: torch.from_numpy(array) for name, array in arrays.items()}
    with torch.autocast("cpu", torch.bfloat16):
        restored, share, speech = model(truth["heard"])
    weights = (truth["recorded"] * (0.25 + 0.75 * truth["speech"]))[:, :, None]
    errors = restored - truth["clean"]
    # A constant in each bin is the channel, which cannot be told from the voice.
    errors = errors - (errors * weights).sum(dim=1, keepdim=True) / (weights.sum(dim=1, keepdim=True) + 1e-3)
    spectrum = ((errors.square() + 0.25).sqrt() * weights).mean() / (weights.mean() + 1e-3)
    return spectrum + cross_entropy(share, truth["share"]) + 0.5 * cross_entropy(speech, truth["speech"])

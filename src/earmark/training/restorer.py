"""Train the restorer on background speech under random noises, rooms and lines."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from earmark.arrays import RATE_HZ, Arrays, Floats
from earmark.corpus import Labelled
from earmark.dsp.synthesis import at_speed
from earmark.plumbing.parallel import ordered_map
from earmark.results import Progress, no_progress
from earmark.training.augmentation import Augmenter
from earmark.training.restorer_examples import Utterance, batch
from earmark.training.restorer_model import Restorer

_VOICE_SPEEDS = (0.88, 0.94, 1, 1.07, 1.15)
_NOISE_SPEEDS = (0.7, 0.85, 1, 1.2, 1.4)
_MUSIC_SPEEDS = (0.6, 0.7, 0.8, 0.9, 1, 1.12, 1.25, 1.4, 1.6)
_TYPICAL_FRAMES = 400
_BATCH_FRAMES = 4800
_EPOCHS = 4  # rendering an example costs as much as learning from it
_LEARNING_RATE = 2e-3
_WEIGHT_DECAY = 0.03


def fit_restorer(
    recordings: Iterable[Labelled],
    noises: Sequence[Floats],
    responses: Sequence[Floats],
    music: Sequence[Floats],
    *,
    steps: int,
    progress: Progress = no_progress,
) -> Restorer:
    takes = [each.load(RATE_HZ).samples for each in recordings]
    pool = [Utterance.label(at_speed(take, speed)) for take in takes for speed in _VOICE_SPEEDS]
    pool = [each for each in pool for _ in range(max(round(len(each.power) / _TYPICAL_FRAMES), 1))]
    augmenter = Augmenter(
        [at_speed(noise, speed) for noise in noises for speed in _NOISE_SPEEDS],
        [each.samples for each in pool],
        [response[np.abs(response).argmax() :][:RATE_HZ] for response in responses],
        [at_speed(piece, speed) for piece in music for speed in _MUSIC_SPEEDS],
    )

    def examples(seed: int) -> Arrays:
        rng = np.random.default_rng(seed)
        frames = int(rng.choice([100, 200, 300, 400, 600]))
        arrays = batch(rng, pool, augmenter, size=_BATCH_FRAMES // frames, frames=frames)
        return {name: array.astype(np.float16) for name, array in arrays.items()}

    batches, count = [], -(-steps // _EPOCHS)
    for arrays in ordered_map(examples, range(count)):
        batches.append(arrays)
        progress("Rendering", len(batches), count)
    rng = np.random.default_rng(0)
    order = np.concatenate([rng.permutation(count) for _ in range(_EPOCHS)])[:steps]
    return _train([batches[index] for index in order], progress)


def _train(batches: Sequence[Arrays], progress: Progress) -> Restorer:
    torch.manual_seed(0)
    model, steps = Restorer(), len(batches)
    matrices = [each for name, each in model.named_parameters() if name.endswith("weight") and each.ndim == 2]
    momenta = [torch.zeros_like(matrix) for matrix in matrices]
    adam = torch.optim.Adam([each for each in model.parameters() if not any(each is matrix for matrix in matrices)])
    for step, arrays in enumerate(batches):
        model.zero_grad()
        _loss(model, arrays).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        rate = adam.param_groups[0]["lr"] = _LEARNING_RATE * min((step + 1) / 50, 1, (steps - step) / (0.7 * steps))
        adam.step()
        for matrix, momentum in zip(matrices, momenta, strict=True):
            _muon_step(matrix, momentum, rate)
        progress("Training", step + 1, steps)
    return model


@torch.no_grad()
def _muon_step(matrix: Tensor, momentum: Tensor, rate: float) -> None:
    """As torch.optim.Muon, but in float32: its bfloat16 triples the training time on processors that lack that type."""
    assert matrix.grad is not None
    update = matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.05), 0.95)
    tall = update.shape[0] > update.shape[1]
    update = (update.T if tall else update) / (update.norm() + 1e-7)
    for _ in range(5):  # Newton-Schulz: towards the nearest orthogonal matrix
        gram = update @ update.T
        update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
    matrix.mul_(1 - rate * _WEIGHT_DECAY).sub_(
        update.T if tall else update, alpha=0.2 * rate * max(matrix.shape) ** 0.5
    )


def _loss(model: Restorer, arrays: Arrays) -> Tensor:
    truth = {name: torch.from_numpy(array).float() for name, array in arrays.items()}
    restored, share, speech = model(truth["heard"])
    weights = (truth["recorded"] * (0.25 + 0.75 * truth["speech"]))[:, :, None]
    errors = restored - truth["clean"]
    # A constant in each bin is the channel, which cannot be told from the voice.
    errors = errors - (errors * weights).sum(dim=1, keepdim=True) / (weights.sum(dim=1, keepdim=True) + 1e-3)
    spectrum = ((errors.square() + 0.25).sqrt() * weights).mean() / (weights.mean() + 1e-3)
    return 0.5 * spectrum + cross_entropy(share, truth["share"]) + cross_entropy(speech, truth["speech"])

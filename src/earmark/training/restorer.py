"""Train the restorer: first towards the clean spectrum, then towards the clean speaker embedding."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import cosine_similarity

from earmark.training.restorer_examples import Utterance, batch
from earmark.training.restorer_model import Restorer
from earmark.training.scenes import Scenery

Losses = dict[str, Tensor]


def _centred(log_mel: Tensor, weights: Tensor) -> Tensor:
    return log_mel - (log_mel * weights).sum(dim=1, keepdim=True) / (weights.sum(dim=1, keepdim=True) + 1e-3)


def _run(model: Restorer, arrays: dict[str, np.ndarray]) -> tuple[Tensor, Tensor, Losses]:
    """The restored and the clean log-mel of a batch, and the losses that need no speaker network."""
    truth = {name: torch.from_numpy(array) for name, array in arrays.items()}
    restored, share, speech = model(truth["heard"])
    weights = (truth["recorded"] * (0.25 + 0.75 * truth["speech"]))[:, :, None]
    errors = _centred(restored - truth["clean"], weights)
    return (
        restored,
        truth["clean"],
        {
            "spectrum": ((errors.square() + 0.25).sqrt() * weights).mean() / (weights.mean() + 1e-3),
            "share": cross_entropy(share, truth["share"]),
            "speech": 0.5 * cross_entropy(speech, truth["speech"]),
        },
    )


def _descend(model: Restorer, losses: Callable[[], Losses], *, steps: int, rate: float) -> Iterator[dict[str, float]]:
    matrices = [each for name, each in model.named_parameters() if name.endswith("weight") and each.ndim == 2]
    others = [each for each in model.parameters() if not any(each is matrix for matrix in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, rate, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(others, rate),
    ]
    for step in range(steps):
        with torch.autocast("cpu", torch.bfloat16):
            parts = losses()
        model.zero_grad()
        torch.stack(list(parts.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 50, 1, (steps - step) / (0.7 * steps))
            optimiser.step()
        yield {name: part.item() for name, part in parts.items()}


def fit_spectrum(
    model: Restorer, pool: Sequence[Utterance], scenery: Scenery, *, steps: int
) -> Iterator[dict[str, float]]:
    """First stage. Yields each step's losses."""
    rng = np.random.default_rng(1)

    def losses() -> Losses:
        frames = int(rng.choice([100, 200, 300, 400, 600]))
        return _run(model, batch(rng, pool, scenery, size=4800 // frames, frames=frames, dense=False))[2]

    return _descend(model, losses, steps=steps, rate=2e-3)


def fit_embedding(
    model: Restorer, pool: Sequence[Utterance], scenery: Scenery, network: Callable[[Tensor], Tensor], *, steps: int
) -> Iterator[dict[str, float]]:
    """Second stage: a spectrum that is right on average is too smooth for a speaker network, so ask the network."""
    rng = np.random.default_rng(2)
    frames = 200
    long_enough = [each for each in pool if len(each.power) >= frames]

    def embed(log_mel: Tensor) -> Tensor:
        return network(log_mel - log_mel.mean(dim=1, keepdim=True)).float()

    def losses() -> Losses:
        restored, clean, _ = _run(model, batch(rng, long_enough, scenery, size=10, frames=frames, dense=True))
        with torch.no_grad():
            target = embed(clean)
        length = int(rng.choice([100, 200, 400, 600]))
        parts = _run(model, batch(rng, pool, scenery, size=2400 // length, frames=length, dense=False))[2]
        parts["spectrum"] = 0.1 * parts["spectrum"]
        return parts | {"embedding": 3 * (1 - cosine_similarity(embed(restored), target)).mean()}

    return _descend(model, losses, steps=steps, rate=8e-4)

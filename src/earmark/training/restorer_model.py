"""The restorer's layers, and its export to ONNX."""

import io
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from earmark.dsp.filterbank import BINS
from earmark.plumbing.atomic import replacing
from earmark.training.eight_bits import in_eight_bits

WIDTH = 160
HIDDEN = 128
DILATIONS = (1, 2, 4, 8, 16, 1)


def _with_neighbours(frames: Tensor, distance: int) -> Tensor:
    padded = nn.functional.pad(frames, (0, 0, distance, distance))
    return torch.cat([padded[:, : -2 * distance], frames, padded[:, 2 * distance :]], dim=2)


class _Block(nn.Module):
    def __init__(self, dilation: int, *, sees_clip: bool) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(WIDTH)
        self.local = nn.Linear(3 * WIDTH, HIDDEN)
        self.whole = nn.Linear(WIDTH, HIDDEN, bias=False) if sees_clip else None
        self.out = nn.Linear(HIDDEN, WIDTH)

    def forward(self, state: Tensor) -> Tensor:
        normed = self.norm(state)
        hidden = self.local(_with_neighbours(normed, self.dilation))
        if self.whole is not None:
            hidden = hidden + self.whole(normed.mean(dim=1, keepdim=True))
        return state + self.out(torch.relu(hidden))


class Restorer(nn.Module):
    """(clips, an even number of frames, 80) relative log-mel -> restored log-mel, share logits, speech logits."""

    def __init__(self) -> None:
        super().__init__()
        self.frames = nn.Linear(2 * BINS, WIDTH)  # two frames a step halve the cost
        self.summary = nn.Linear(2 * BINS, WIDTH, bias=False)
        self.blocks = nn.Sequential(*(_Block(d, sees_clip=i % 2 == 1) for i, d in enumerate(DILATIONS)))
        self.head = nn.Linear(WIDTH, 2 * (3 * BINS + 1))
        self.slopes = nn.Parameter(torch.full((2, BINS), 0.3))
        nn.init.zeros_(self.head.weight)

    def forward(self, noisy: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        clips = noisy.shape[0]
        mean = noisy.mean(dim=1, keepdim=True)
        centred = noisy - mean
        summary = torch.cat([mean / 4 + 1, centred.abs().mean(dim=1, keepdim=True) - 1], dim=2)
        state = self.frames(centred.reshape(clips, -1, 2 * BINS) / 2) + self.summary(summary)
        outputs = self.head(self.blocks(state)).reshape(clips, -1, 3 * BINS + 1)
        trust, fill, share, speech = outputs.split([BINS, BINS, BINS, 1], dim=2)
        # Reliable bins pass through; the rest are filled in from their context.
        restored = 1.5 * torch.sigmoid(trust + self.slopes[0] * centred + 0.7) * centred + 2 * fill
        return restored, share + self.slopes[1] * centred, speech[:, :, 0]


def export(model: Restorer, path: Path) -> None:
    buffer = io.BytesIO()
    outputs = ["restored", "share_logit", "speech_logit"]
    torch.onnx.export(
        model,
        (torch.zeros(1, 100, BINS),),
        buffer,  # type: ignore[arg-type, unused-ignore]
        input_names=["heard"],
        output_names=outputs,
        dynamic_axes={name: {1: "frames"} for name in ["heard", *outputs]},
        opset_version=17,
        dynamo=False,
    )
    with replacing(path) as file:
        onnx.save(in_eight_bits(onnx.load_from_string(buffer.getvalue())), file)

"""Check a network's file and make the fastest form of it that gives the same embeddings. This runs once a machine."""

import logging
from pathlib import Path

import numpy as np
import onnx
from threadpoolctl import threadpool_limits

from earmark.arrays import Floats, unit
from earmark.dsp.filterbank import BINS, Window
from earmark.errors import ModelError
from earmark.network import campplus
from earmark.network.integers import has_narrow_sums
from earmark.network.prepared import Prepared
from earmark.network.probe import babble, known_name, probe
from earmark.network.quantise import quantise
from earmark.network.session import Session

MIN_COSINE = 0.98  # to the plain network, on average over the checks
_SAMPLE_CLIPS = 16
_CHECK_FRAMES = (120, 200, 290, 530)

logger = logging.getLogger(__name__)


def prepare(path: Path, *, exact: bool) -> Prepared:
    model = _read(path)
    window = _window(model)
    _repair(model.graph)
    content = model.SerializeToString()
    try:
        plain = Session(content)
        checks = [babble(100 + seed, frames) for seed, frames in enumerate(_CHECK_FRAMES)]
        answer, *expected = (plain.run(frames) for frames in (probe(), *checks))
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ModelError(f"the model {path} does not run: {_first_line(error)}") from error
    if answer.ndim != 1 or any(each.shape != answer.shape or not np.isfinite(each).all() for each in expected):
        raise ModelError(f"the model {path} does not give one finite embedding for a clip")
    name = known_name(answer)
    if not exact and (fast := _faster(model.graph, checks, np.array(expected))):
        return Prepared(fast, True, window, name, Session(fast, optimised=True).run(probe()))
    return Prepared(content, False, window, name, answer)


def _read(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except Exception as error:  # protobuf's, whose classes vary with its build
        raise ModelError(f"the model {path} is not an ONNX file, or is cut off") from error
    weights = {tensor.name for tensor in model.graph.initializer}
    shapes = [each.type.tensor_type.shape.dim for each in model.graph.input if each.name not in weights]
    if len(shapes) != 1 or len(shapes[0]) != 3 or shapes[0][2].dim_value not in (0, BINS) or not model.graph.output:
        raise ModelError(
            f"the model {path} is not a 3D-Speaker or WeSpeaker network: its one input must be (clips, frames, {BINS})"
        )
    return model


def _window(model: onnx.ModelProto) -> Window:
    """WeSpeaker also scales its samples differently, but that goes with each bin's mean."""
    framework = {entry.key: entry.value for entry in model.metadata_props}.get("framework", "").lower()
    is_wespeaker = framework == "wespeaker" if framework else any(each.name == "feats" for each in model.graph.input)
    return "hamming" if is_wespeaker else "povey"


def _repair(graph: onnx.GraphProto) -> None:
    """Make exports of one checkpoint agree with each other, whichever runtime runs them."""
    for node in graph.node:
        if node.op_type == "Relu" and node.output[0] == graph.output[-1].name:
            # Neither family ends in a rectifier; an export that adds one throws half of the embedding away.
            node.op_type = "Identity"
        attributes = {attribute.name: attribute for attribute in node.attribute}
        if "count_include_pad" in attributes and not ("pads" in attributes and any(attributes["pads"].ints)):
            # With nothing padded this means nothing, yet some runtimes then divide a short last segment as a whole one.
            attributes["count_include_pad"].i = 0


def _faster(graph: onnx.GraphProto, checks: list[Floats], expected: Floats) -> bytes | None:
    try:
        network = campplus.read(graph)
        samples = np.stack([babble(seed, 2 * network.segment_frames) for seed in range(_SAMPLE_CLIPS)])
        with threadpool_limits(1):  # so that the sums, and with them the model, are the same every time
            model = quantise(network, samples, narrow_sums=has_narrow_sums())
        session = Session(model, optimised=True)
        cosine = (unit(np.array([session.run(frames) for frames in checks])) * unit(expected)).sum(axis=1).mean()
    except campplus.OtherArchitectureError:
        return None
    except Exception as error:  # a graph that only resembles CAM++, or a runtime without one of the operators
        logger.warning("the speaker network runs unoptimised: %s", _first_line(error))
        return None
    if not cosine >= MIN_COSINE:
        logger.warning("the speaker network runs unoptimised: its 8-bit form has a cosine of %.3f to it", cosine)
        return None
    return model


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]

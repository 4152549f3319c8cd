import numpy as np
import pytest
from scipy.signal import correlate

from earmark.network.campplus import Convolution
from earmark.network.integers import Coding, IntegerGraph, Tensor, convolve, has_narrow_sums, reach, signed
from earmark.network.session import Session


def test_convolve_is_a_padded_strided_correlation():
    random = np.random.default_rng(0)
    layer = Convolution(random.standard_normal((2, 3, 3, 4)), random.standard_normal(2), (1, 2), (1, 1))
    clip = random.standard_normal((7, 10, 4))
    padded = np.pad(clip, [(1, 1), (1, 1), (0, 0)])
    expected = np.dstack([correlate(padded, kernel, "valid") for kernel in layer.weights])[:, ::2] + layer.bias
    np.testing.assert_allclose(convolve(layer, clip[None])[0], expected)


@pytest.mark.parametrize("sensitive", [False, True])
@pytest.mark.parametrize("narrow_sums", {True, has_narrow_sums()})
def test_an_integer_convolution_keeps_each_channels_precision(narrow_sums, sensitive):
    random = np.random.default_rng(1)
    steps, codes = np.logspace(-3, 1, 16), random.integers(0, 256, (1, 50, 16))
    layer = Convolution(random.standard_normal((8, 3, 16)) / steps, random.standard_normal(8), (1,), (2,))
    graph = IntegerGraph(narrow_sums=narrow_sums)
    source = Tensor(graph.add("QuantizeLinear", graph.INPUT, 1.0, np.uint8(0)), Coding(steps), codes * steps)
    expected = convolve(layer, source.samples)
    coding = signed(1.1 * reach(expected - 40), 40.0)
    result = graph.floats(graph.convolution(layer, source, coding, sensitive=sensitive))
    errors = coding.value(Session(graph.serialise(16, result)).run(codes[0])) - expected[0]
    assert np.abs(errors / coding.step).max() < 3

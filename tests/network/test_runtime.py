from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from earmark.arrays import RATE_HZ, unit
from earmark.audio import load
from earmark.dsp.channels import telephone
from earmark.dsp.filterbank import log_mel
from earmark.errors import ModelError
from earmark.network import cache, campplus, prepare
from earmark.network.probe import babble
from earmark.network.quantise import quantise
from earmark.network.runtime import MAX_FRAMES, Network
from earmark.network.session import Session

WEIGHTS = np.random.default_rng(0).standard_normal((80, 12)).astype(np.float32)


def tiny_model(path, *, source="feats", shape=("B", "T", 80), pooled=True, weights=WEIGHTS):
    """WeSpeaker's interface around a projection, a rectifier and a mean."""
    nodes = [
        helper.make_node("MatMul", [source, "weights"], ["projected"]),
        helper.make_node("Relu", ["projected"], ["hidden"]),
        helper.make_node("ReduceMean", ["hidden"], ["embs"], axes=[1], keepdims=int(not pooled)),
    ]
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info(source, TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("embs", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(weights, "weights")],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)
    return path


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def fast(model):
    return Network(model)


@pytest.fixture(scope="module")
def plain(model):
    return Network(model, exact=True)


@pytest.fixture(scope="module")
def speech(shared):
    """Clean, noisy and telephone frames, of lengths on both sides of a segment's."""
    random, clips = np.random.default_rng(0), []
    for start_s, duration_s in ((3, 1.5), (20, 2.0), (40, 2.05), (60, 6.3)):
        clean = load(shared / "data/meeting/es2004a.flac", start_s=start_s, end_s=start_s + duration_s).samples
        clean = 0.5 * clean / np.abs(clean).max()
        noisy = clean + 0.5 * clean.std() * random.standard_normal(len(clean))
        clips += [log_mel(each) for each in (clean, noisy, telephone(clean, rate_hz=RATE_HZ))]
    return clips


def cosines(embed, plain, clips):
    return np.array([unit(embed(each - each.mean(axis=0))) @ unit(plain.embed(each)) for each in clips])


def test_the_integer_network_agrees_with_the_plain_one_on_speech(fast, plain, speech):
    assert fast.optimised and not plain.optimised
    assert (fast.identity, fast.known, fast.window) == (plain.identity, True, "povey")
    agreement = cosines(fast.embed, plain, speech)
    assert agreement.mean() > 0.985 and agreement.min() > 0.96


def test_so_does_the_form_for_processors_with_narrow_sums(model, plain, speech):
    samples = np.stack([babble(seed, 200) for seed in range(16)])
    narrow = Session(quantise(campplus.read(onnx.load(model).graph), samples, narrow_sums=True), optimised=True)
    assert cosines(narrow.run, plain, speech).mean() > 0.985


def test_another_export_is_the_same_network(model, fast, speech, tmp_path):
    """A closing rectifier, other names, and weights that arrive through Identity nodes."""
    other = onnx.load(model)
    other.graph.node[-1].output[0] = "normalised"
    other.graph.node.append(helper.make_node("Relu", ["normalised"], [other.graph.output[0].name]))
    nodes = [helper.make_node("Identity", [f"w{i}"], [each.name]) for i, each in enumerate(other.graph.initializer)]
    for i, tensor in enumerate(other.graph.initializer):
        tensor.name = f"w{i}"
    nodes += other.graph.node
    for i, node in enumerate(nodes):
        node.name = f"n{i}"
    graph = helper.make_graph(nodes, "other", other.graph.input, other.graph.output, other.graph.initializer)
    other.graph.CopyFrom(graph)
    onnx.save(other, tmp_path / "other.onnx")
    network = Network(tmp_path / "other.onnx")
    assert network.optimised and network.identity == "campplus-zh-en"
    np.testing.assert_array_equal(network.embed(speech[0]), fast.embed(speech[0]))
    assert network.embed(speech[0]).min() < 0


def test_a_lookalike_runs_unoptimised_and_is_not_known(model, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(prepare, "_SAMPLE_CLIPS", 2)
    other = onnx.load(model)
    for node in other.graph.node:
        node.op_type = node.op_type.replace("Sigmoid", "Tanh")
    onnx.save(other, tmp_path / "other.onnx")
    network = Network(tmp_path / "other.onnx")
    assert not network.optimised and not network.known
    assert "unoptimised" in caplog.text


def test_threads_change_nothing(fast, speech):
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(fast.embed, speech)), [fast.embed(each) for each in speech])


@pytest.mark.parametrize("frames", [0, 1, 2, 29, 201, 2 * MAX_FRAMES + 1])
def test_any_length_gives_a_finite_embedding(fast, frames):
    embedding = fast.embed(np.resize(babble(1, 200), (frames, 80)))
    assert embedding.shape == (192,) and np.isfinite(embedding).all()


def test_a_wespeaker_network(tmp_path):
    network, frames = Network(tiny_model(tmp_path / "tiny.onnx")), babble(1, 150)
    assert (network.window, network.known, network.optimised) == ("hamming", False, False)
    np.testing.assert_allclose(network.embed(frames + 20), np.maximum(frames @ WEIGHTS, 0).mean(axis=0), rtol=1e-3)
    assert Network(tiny_model(tmp_path / "copy.onnx"), exact=True).identity == network.identity
    assert Network(tiny_model(tmp_path / "other.onnx", weights=-WEIGHTS)).identity != network.identity
    assert Network(tiny_model(tmp_path / "3d.onnx", source="x")).window == "povey"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "cannot read"),
        (lambda path: path.write_bytes(b""), "one input"),
        (lambda path: path.write_text("<html>Forbidden</html>"), "not an ONNX file"),
        (lambda path: path.write_bytes(tiny_model(path).read_bytes()[:2000]), "cut off"),
        (lambda path: tiny_model(path, shape=("B", 64, 40)), "one input"),
        (lambda path: tiny_model(path, shape=("B", 300, 80)), "does not run"),
        (lambda path: tiny_model(path, pooled=False), "one finite embedding"),
        (lambda path: tiny_model(path, weights=WEIGHTS * np.float32("inf")), "one finite embedding"),
    ],
)
def test_an_unusable_model_gets_one_clear_line(tmp_path, capfd, make, cause):
    make(tmp_path / "bad.onnx")
    with pytest.raises(ModelError, match=cause) as raised:
        Network(tmp_path / "bad.onnx")
    assert "\n" not in str(raised.value) and not capfd.readouterr().err


def test_the_cache_spares_preparing_again(tmp_path, own_cache, monkeypatch):
    path = tiny_model(tmp_path / "tiny.onnx")
    Network(path)
    monkeypatch.delattr(prepare, "prepare")
    assert Network(path).window == "hamming"


@pytest.mark.parametrize("fault", ["cut", "flipped", "other answer"])
def test_a_faulty_cache_is_rebuilt(tmp_path, own_cache, fault):
    path, frames = tiny_model(tmp_path / "tiny.onnx"), babble(1, 150)
    expected = Network(path).embed(frames)
    (entry,) = own_cache.rglob("*.npz")
    content, held = entry.read_bytes(), cache.read(entry)
    if fault == "other answer":
        cache.write(entry, held | {"answer": held["answer"][::-1]})
    else:
        entry.write_bytes(content[:1000] + (b"" if fault == "cut" else bytes([content[1000] ^ 1]) + content[1001:]))
    np.testing.assert_array_equal(Network(path).embed(frames), expected)
    np.testing.assert_array_equal(cache.read(entry)["answer"], held["answer"])


def test_an_unwritable_cache_only_costs_time(tmp_path, own_cache, caplog):
    own_cache.write_text("a file where the folder should be")
    assert Network(tiny_model(tmp_path / "tiny.onnx")).embed(babble(1, 50)).shape == (12,)
    assert "EARMARK_CACHE" in caplog.text

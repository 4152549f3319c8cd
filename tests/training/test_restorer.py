"""`make test-training` runs these, as only they need torch."""

import numpy as np
import pytest
from toy import demo_audio

from earmark.dsp.filterbank import mel_power
from earmark.dsp.restorer import relative_log
from earmark.plumbing.inference import open_session

torch = pytest.importorskip("torch", reason="`make test-training` installs torch and runs this")

HEARD = relative_log(mel_power(demo_audio("ada", 1).samples))[None, :300]


def outputs_of(path):
    return open_session(path.read_bytes()).run(None, {"heard": HEARD})


def test_a_little_training_tells_speech_from_pauses(cli, examples, tmp_path):
    result = cli("train", "restorer", examples / "voices", "--steps", 40, "--out", tmp_path / "restorer.onnx")
    assert result.exit_code == 0, result.stderr
    speech_logits, levels = outputs_of(tmp_path / "restorer.onnx")[2][0], np.exp(HEARD[0]).sum(axis=1)
    assert np.corrcoef(speech_logits, np.log(levels))[0, 1] > 0.5  # untrained, the logits are all alike


def test_the_exported_network_gives_what_torch_gives(tmp_path):
    from earmark.training.restorer_model import Restorer, export

    torch.manual_seed(0)
    model = Restorer()
    torch.nn.init.normal_(model.head.weight, std=0.05)
    export(model, tmp_path / "restorer.onnx")
    for ours, exact in zip(outputs_of(tmp_path / "restorer.onnx"), model(torch.from_numpy(HEARD)), strict=True):
        assert np.std(ours - exact.detach().numpy()) < 0.03 * exact.std().item()

import pytest

from earmark.engines import registry
from earmark.errors import ModelError
from earmark.network import hub


@pytest.fixture
def downloads(monkeypatch, tmp_path):
    """No model and no hub. Lists the downloads that were tried."""
    tried = []

    def fail(model):
        tried.append(model)
        model.path.parent.mkdir(parents=True, exist_ok=True)
        raise OSError("no route to the hub")

    monkeypatch.delenv("EARMARK_MODEL", raising=False)
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "_download", fail)
    return tried


def test_auto_falls_back_in_one_line_and_waits_for_the_hub_only_once(downloads, caplog):
    assert [registry.create("auto").name for _ in range(2)] == ["gmm", "gmm"]
    assert len(downloads) == 1
    assert len(caplog.messages) == 2
    assert "gmm" in caplog.messages[0]
    assert "no route to the hub" in caplog.messages[0]


def test_neural_never_falls_back(downloads):
    with pytest.raises(ModelError, match="no route to the hub"):
        registry.create("neural")


@pytest.mark.parametrize("content", [None, b"", b"not a network"])
def test_a_named_model_that_does_not_load_is_an_error(downloads, tmp_path, content):
    if content is not None:
        (tmp_path / "mine.onnx").write_bytes(content)
    with pytest.raises(ModelError, match=r"mine\.onnx"):
        registry.create("auto", tmp_path / "mine.onnx")
    assert not downloads


def test_auto_takes_the_network_and_loads_it_once(model):
    assert registry.create("auto", model) is registry.create("neural", model)

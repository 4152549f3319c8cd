"""The table of models, each fetched once from the Hugging Face Hub, and the speaker network that a user names."""

import hashlib
import logging
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from earmark.errors import ModelError

TIMEOUT_S = 10.0  # for each step of the connection and each read, not for the whole download
RETRY_AFTER_S = 24 * 3600.0
CHUNK_BYTES = 1 << 16

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class HubModel:
    name: str
    role: str
    repository: str
    revision: str
    file: str
    size_bytes: int
    sha256: str
    licence: str
    kept_as: str | None = None  # where its name on the hub says too little

    @property
    def path(self) -> Path:
        """Where the file is kept. Only a verified file ever gets this name."""
        return cache_folder() / "models" / (self.kept_as or self.file)

    @property
    def is_fetched(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size == self.size_bytes


SPEAKER_NETWORK = HubModel(
    name="campplus-zh-en",
    role="speaker model",
    repository="csukuangfj/speaker-embedding-models",
    revision="0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    file="3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    size_bytes=28_281_164,
    sha256="aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
    licence="Apache-2.0",
)
SEGMENTER = HubModel(
    name="pyannote-segmentation-3.0",
    role="segmenter",
    repository="onnx-community/pyannote-segmentation-3.0",
    revision="733a93b6473d019a773298e08cefa686894b1854",
    file="onnx/model.onnx",
    size_bytes=5_986_908,
    sha256="057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
    licence="MIT",
    kept_as="pyannote-segmentation-3.0.onnx",
)
MODELS = (SPEAKER_NETWORK, SEGMENTER)


class ModelUnavailableError(ModelError):
    """A model is not here and cannot be fetched: the one failure after which something built in stands in."""


def cache_folder() -> Path:
    return Path(
        os.environ.get("EARMARK_CACHE") or platformdirs.user_cache_path("earmark", appauthor=False)
    ).expanduser()


def named_model(model: str | os.PathLike[str] | None = None) -> Path | None:
    """The file that the user chose, by argument or else by EARMARK_MODEL."""
    named = model or os.environ.get("EARMARK_MODEL")
    return Path(named).expanduser() if named else None


def locate(model: str | os.PathLike[str] | None = None, *, retry: bool = True) -> Path:
    """The named model, else the default. Without `retry`, a download that failed lately is not tried again."""
    path = named_model(model)
    if path is None:
        return fetch(SPEAKER_NETWORK, retry=retry)
    if not path.is_file():
        raise ModelError(f"the model {path} is not a file")
    return path


def fetch(model: HubModel, *, retry: bool = True) -> Path:
    if model.is_fetched:
        return model.path
    cause = None if retry else recent_failure(model)
    if cause is None:
        try:
            _download(model)
        except Exception as error:  # the HTTP library behind huggingface_hub, and so its errors, vary by version
            cause = _in_few_words(error)
            with suppress(OSError):
                _failure_note(model).write_text(cause, encoding="utf-8")
        else:
            _failure_note(model).unlink(missing_ok=True)
            return model.path
    raise ModelUnavailableError(f"cannot fetch the {model.role} ({cause}); `earmark models fetch` tries again")


def recent_failure(model: HubModel) -> str | None:
    note = _failure_note(model)
    with suppress(OSError):
        if abs(time.time() - note.stat().st_mtime) < RETRY_AFTER_S:
            return note.read_text(encoding="utf-8")
    return None


def _failure_note(model: HubModel) -> Path:
    return model.path.with_suffix(".failed")


def _download(model: HubModel) -> None:
    from huggingface_hub.utils.tqdm import tqdm

    model.path.parent.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256()
    with tempfile.TemporaryDirectory(dir=model.path.parent) as scratch:
        download = Path(scratch) / model.path.name
        bar = tqdm(desc=f"Fetching {model.name}", total=model.size_bytes, unit="B", unit_scale=True, disable=None)
        with bar, download.open("wb") as file:
            for chunk in _chunks(model):
                digest.update(chunk)
                bar.update(file.write(chunk))
                if file.tell() > model.size_bytes:
                    break
        if digest.hexdigest() != model.sha256:
            raise ModelError("the file that arrived does not have the pinned SHA-256")
        download.replace(model.path)
    logger.info("fetched the %s to %s", model.role, model.path)


def _chunks(model: HubModel) -> Iterator[bytes]:
    import huggingface_hub as hf

    held = hf.try_to_load_from_cache(model.repository, model.file, revision=model.revision)
    if isinstance(held, str):
        with Path(held).open("rb") as file:
            yield from iter(partial(file.read, CHUNK_BYTES), b"")
        return
    # Not hf_hub_download: it retries for minutes and lets HF_HUB_*_TIMEOUT override any limit given to it.
    url = hf.hf_hub_url(model.repository, model.file, revision=model.revision)
    with hf.get_session().stream(
        "GET", url, headers=_mirror_credentials(), timeout=TIMEOUT_S, follow_redirects=True
    ) as response:
        if not response.is_success:
            raise ModelError(f"the hub answered {response.status_code} {response.reason_phrase}")
        yield from response.iter_bytes(CHUNK_BYTES)


def _mirror_credentials() -> dict[str, str]:
    """The hub itself needs no token, so it is not told who asks. A redirect to another host drops the header."""
    token, host = os.environ.get("HF_TOKEN", "").strip(), urlsplit(os.environ.get("HF_ENDPOINT", "")).hostname
    return {"Authorization": f"Bearer {token}"} if token and host not in (None, "huggingface.co") else {}


def _in_few_words(error: Exception) -> str:
    if type(error).__name__ == "OfflineModeIsEnabled":
        return "HF_HUB_OFFLINE is set"
    return str(error).partition("\n")[0] or type(error).__name__

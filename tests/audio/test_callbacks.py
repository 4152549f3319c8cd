import io
import signal
import sys

import numpy as np
import pytest
import soundfile
from media import tone

from earmark.audio import Audio, load
from earmark.errors import AudioError
from earmark.store import encoding


def saved(form="WAV"):
    file = io.BytesIO()
    soundfile.write(file, tone(), 16_000, format=form)
    return file.getvalue()


def failing_midway(fail):
    class File(io.BytesIO):
        def read(self, size=-1):
            if 5000 < self.tell() < len(self.getvalue()):
                fail()
            return super().read(size)

    return File(saved())


def interrupt():
    signal.raise_signal(signal.SIGINT)


def test_ctrl_c_while_decoding_is_not_lost():
    handler = signal.getsignal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        load(failing_midway(interrupt))
    assert signal.getsignal(signal.SIGINT) is handler


def test_ctrl_c_while_encoding_for_the_store_is_not_lost(monkeypatch):
    class File(io.BytesIO):
        def write(self, data):
            interrupt()
            return super().write(data)

    monkeypatch.setattr(encoding.io, "BytesIO", File)
    with pytest.raises(KeyboardInterrupt):
        encoding.encode_audio(Audio(tone(), 16_000))


def test_a_file_that_fails_midway_is_not_taken_for_a_short_one():
    def disconnect():
        raise ConnectionResetError

    with pytest.raises(ConnectionResetError):
        load(failing_midway(disconnect))


def test_a_file_object_called_raw_is_read_by_its_content():
    file = io.BytesIO(saved())
    file.name = "call.raw"
    np.testing.assert_array_equal(load(file).samples, load(saved()).samples)


@pytest.mark.parametrize("form", ["AIFF", "CAF", "RF64", "W64"])
def test_a_cut_off_header_prints_no_traceback(monkeypatch, form):
    printed = []
    monkeypatch.setattr(sys, "unraisablehook", printed.append)
    for length in range(4, 44):
        with pytest.raises(AudioError):
            load(saved(form)[:length])
    assert not printed

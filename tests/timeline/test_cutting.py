import io

import numpy as np
import pytest

from earmark.audio import Audio, load, write
from earmark.errors import InputError, NotFoundError
from earmark.timeline import Stretch, Turn, cut, stretches_of

RATE = 44_100
RAMP = np.linspace(0, 1, 20 * RATE, endpoint=False)  # each sample tells its time


def seconds_in(file):
    samples = load(file).samples
    return set(np.floor(20 * samples[:-1][(np.abs(np.diff(samples)) < 4e-5) & (samples[:-1] > 0)] + 0.002).tolist())


def test_only_the_speakers_own_time_is_written_and_none_twice():
    turns = [Turn(1, 5.9, "a", 1, True), Turn(2.9, 4, "b", 1, True), Turn(15, 16.9, "a", 1, True)]
    stretches, file = stretches_of(turns, "a"), io.BytesIO()
    assert cut([(Audio(RAMP, RATE), stretches * 2)], file) == pytest.approx(3 * 2.0)
    assert seconds_in(file) == {1, 2, 4, 5, 15, 16} and load(file).rate == RATE


@pytest.mark.parametrize("suffix", [".flac", ".opus", ".mp3"])
def test_sources_of_any_rate_and_channel_make_one_file(tmp_path, suffix):
    call = Audio([np.zeros(16_000), 0.5 * np.sin(np.arange(16_000))], 8000)
    cut([(call, [Stretch(0, 1, 1)]), (Audio(RAMP, RATE), [Stretch(0, 1)])], tmp_path / f"out{suffix}")
    written = load(tmp_path / f"out{suffix}")
    assert written.duration_s == pytest.approx(2.2, abs=0.1) and written.samples[: written.rate].std() > 0.3


def test_no_recording_is_overwritten_unasked(tmp_path):
    source, other = tmp_path / "source.wav", tmp_path / "other.wav"
    for path in (source, other):
        write(path, Audio(RAMP, RATE))
    for target, replace in ((source, True), (other, False)):
        with pytest.raises(InputError):
            cut([(source, [Stretch(0, 1)])], target, replace=replace)
    with pytest.raises(NotFoundError):
        cut([(source, [])], other, replace=True)
    assert load(source).duration_s == load(other).duration_s == 20

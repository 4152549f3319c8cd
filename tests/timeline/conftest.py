from itertools import accumulate, pairwise

import numpy as np
import pytest
from toy import demo_audio

from earmark.arrays import RATE_HZ
from earmark.audio import Audio
from earmark.clip import analyse
from earmark.engines import registry
from earmark.gallery import Gallery, measure


@pytest.fixture(scope="session")
def gallery(model):
    """ada and ben; cleo is a stranger."""
    engine = registry.create("neural", model)
    statistics = {
        name: [measure(engine, analyse(demo_audio(name, number).samples)) for number in (1, 2, 3)]
        for name in ("ada", "ben")
    }
    return Gallery.from_statistics(engine, statistics)


@pytest.fixture(scope="session")
def talk():
    """Six turns with no pause between them, and their (start, end, name)."""
    script = [("ada", 4, 4.0), ("cleo", 4, 3.3), ("ben", 4, 4.2), ("ada", 5, 2.6), ("ben", 5, 3.5), ("cleo", 5, 4.0)]
    parts = [demo_audio(name, number).samples[3200:][: int(seconds * RATE_HZ)] for name, number, seconds in script]
    times = pairwise(accumulate((len(part) / RATE_HZ for part in parts), initial=0))
    return Audio(np.concatenate(parts), RATE_HZ), [(*span, each[0]) for span, each in zip(times, script, strict=True)]

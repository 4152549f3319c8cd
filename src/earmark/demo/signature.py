"""What an engine makes of a few demo clips. It shows a change to the engine that its key does not."""

from earmark.arrays import RATE_HZ
from earmark.audio import load
from earmark.clip import analyse
from earmark.demo import ENROLLED, clips, in_noise
from earmark.engines.base import Engine
from earmark.gallery import Gallery, measure

_SECONDS = 3


def signature(engine: Engine) -> dict[str, object]:
    """The engine's key, and its raw scores for a clean and a noisy clip of each of two enrolled voices."""
    enrolment = {name: analyse(load(clips(name)[0], rate=RATE_HZ, end_s=_SECONDS).samples) for name in ENROLLED}
    gallery = Gallery.from_statistics(engine, {name: [measure(engine, clip)] for name, clip in enrolment.items()})
    sources = [source for name in ENROLLED for source in (clips(name)[1], in_noise(clips(name)[2], 5))]
    features = [engine.features(analyse(load(each, rate=RATE_HZ, end_s=_SECONDS).samples)) for each in sources]
    return {"key": engine.key, "demo_scores": [round(each, 5) for each in gallery.scores(features).ravel().tolist()]}

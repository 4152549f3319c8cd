"""Calibrate a network that earmark does not know on the recordings that are enrolled."""

import logging

from earmark.calibration import Calibration
from earmark.engines.base import Engine
from earmark.errors import CalibrationError
from earmark.results import Progress
from earmark.store import Store

MIN_SPEAKERS, MAX_SPEAKERS = 10, 100
MIN_RECORDINGS, MAX_RECORDINGS = 3, 6

logger = logging.getLogger(__name__)


def calibrate_from_store(store: Store, engine: Engine, progress: Progress) -> Calibration:
    speakers = store.speakers() if store.exists() else []
    usable = [each.name for each in speakers if each.recordings >= MIN_RECORDINGS]
    if len(usable) < MIN_SPEAKERS:
        raise CalibrationError(
            f"earmark ships no calibration for this network: enrol {MIN_SPEAKERS} speakers with {MIN_RECORDINGS} "
            f"recordings each (the store has {len(usable)}), or run `earmark calibrate` on labelled recordings"
        )
    from earmark.training.calibration import fit_calibration

    logger.warning("earmark ships no calibration for this network: fitting one on the enrolled recordings, once")
    held = (store.recordings(store.speaker_id(name))[:MAX_RECORDINGS] for name in usable[:MAX_SPEAKERS])
    return fit_calibration(engine, [each for recordings in held for each in recordings], progress=progress)

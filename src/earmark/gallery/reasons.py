"""Why a clip got no name, and what would help."""

from collections.abc import Sequence

from earmark.quality import Quality
from earmark.results import Candidate, Reason

TIE_LLR = 1.0  # of two candidates as close as this, the first is wrong more than one time in four
_RULED_OUT_LLR = -3.0  # a better clip of this voice would not change the answer
_SHORT_S = 1.5
_NOISY_DB = 5.0


def is_tie(candidates: Sequence[Candidate]) -> bool:
    return len(candidates) > 1 and candidates[1].llr > max(candidates[0].llr - TIE_LLR, 0)


def reason_for(candidates: Sequence[Candidate], quality: Quality) -> Reason:
    """For a clip that is no match. `candidates` come best first."""
    if not quality.has_speech:
        return "too_little_speech"
    if quality.several_voices:
        return "several_voices"
    if not candidates or candidates[0].llr < _RULED_OUT_LLR:
        return "like_nobody"
    if quality.snr_db < _NOISY_DB:  # first, as noise hides speech too
        return "too_noisy"
    if quality.speech_s < _SHORT_S:
        return "too_little_speech"
    if is_tie(candidates):
        return "between_two"
    return "close_to_one" if candidates[0].llr > 0 else "like_nobody"


def caveat_for(name: str | None, channel: int | None = None) -> str:
    """For a match in a clip of several voices."""
    if channel is not None:
        return f"the channels hold different voices, and {name} is on channel {channel}"
    return f"several voices, of which {name or 'one that matches'} may be just one: a timeline tells them apart"


def advice_for(reason: Reason, names: Sequence[str], *, claimed: bool = False) -> str:
    """The reason in plain words, with the next step. A `claimed` name was the only one tried; `compare` has none."""
    match reason:
        case "too_little_speech":
            return "too little speech: try a clip with three seconds of it or more"
        case "too_noisy":
            return "too noisy to tell: try a longer clip, or one from nearer the microphone"
        case "several_voices":
            return "several voices: choose one channel or a part of the clip, or make a timeline"
        case "between_two":
            return f"between {names[0]} and {names[1]}: enrol more of each or, if they are one person, merge them"
        case "close_to_one" if names:
            return f"close to {names[0]}: if it is them, enrol a clip of them from this device"
        case "close_to_one":
            return "alike, but not surely one voice: try longer clips, from one device"
        case _ if claimed:
            return f"not like {names[0]}" if names else "not alike"
        case _:
            return "like nobody who is enrolled: enrol this voice to have it named"

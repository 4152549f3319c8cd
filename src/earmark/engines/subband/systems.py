"""The paper's systems: a layout of bands, a way to recombine them, and a way to treat unreliable features."""

from dataclasses import dataclass, replace
from typing import Literal

from earmark.engines.subband.frontend import FOUR_BANDS_20, FULL_BAND, MULTIBAND, THREE_BANDS, Layout

# lr: a mixture for each band. fr: one mixture, scored whole (equation 2). sfr: its marginals (equation 3).
Recombination = Literal["lr", "fr", "sfr"]
Selection = Literal["none", "dropping", "substitution", "exclusion"]


@dataclass(frozen=True)
class Settings:
    """What the paper leaves unstated, and its number of components."""

    components: int = 160
    iterations: int = 15
    pre_emphasis: float = 0.97
    low_hz: float = 100
    high_hz: float = 3900
    train_on_pauses: bool = False  # whether background and speaker models also learn the noise frames
    relevance: float = 0.5
    adapted: str = "wmv"  # weights, means, variances
    margin_db: float = 5
    noise_relevance: float = 0.5
    noise_adapted: str = "mv"
    noise_prior_frames: float = 1  # how many frames the background model's weights count for in the noise model
    least_kept_share: float = 0.4  # under frame dropping
    speech_odds_nats: float = (
        0  # against the noise model, on frames that the detector takes for speech; not the paper's
    )


# Systems that score every frame need models that know pauses; the others do better without.
EVERY_FRAME = Settings(train_on_pauses=True, relevance=8)
SELECTIVE = Settings()


@dataclass(frozen=True)
class Design:
    """What fixes a background model and its speaker models. Systems of one design share them."""

    layout: Layout
    settings: Settings
    per_band: bool = False


@dataclass(frozen=True)
class System:
    layout: Layout
    recombination: Recombination = "fr"
    selection: Selection = "none"
    settings: Settings | None = None  # by default, those chosen for this kind of system

    @property
    def design(self) -> Design:
        chosen = EVERY_FRAME if self.selection == "none" else SELECTIVE
        return Design(self.layout, self.settings or chosen, self.recombination == "lr")

    @property
    def name(self) -> str:
        """Such as subband3-sfr-srfs, in the paper's abbreviations."""
        selection = "frfs" if self.recombination == "fr" else "srfs"
        suffixes = {"none": "", "dropping": "-fd", "substitution": f"-{selection}", "exclusion": f"-{selection}-excl"}
        return self.layout.name + (f"-{self.recombination}" if self.layout.bands > 1 else "") + suffixes[self.selection]


def selective(layout: Layout) -> list[System]:
    """The columns of Tables 8 and 9: FR + FD, FR + FRFS, SFR + FD, SFR + SRFS, and SFR + SRFS by exclusion."""
    return [
        System(layout, "fr", "dropping"),
        System(layout, "fr", "substitution"),
        System(layout, "sfr", "dropping"),
        System(layout, "sfr", "substitution"),
        System(layout, "sfr", "exclusion"),
    ]


BASELINE = System(FULL_BAND)
RECOMBINED = [each for layout in MULTIBAND for each in (System(layout, "fr"), System(layout, "sfr"))]
FINAL = System(THREE_BANDS, "sfr", "substitution")
_UNTABLED = [System(FULL_BAND, "fr", "substitution"), System(THREE_BANDS, "lr"), System(THREE_BANDS, "fr", "exclusion")]

# Without odds for speech, the noise model outscores a speaker's on a quarter of clean speech, and evidence is lost.
_ENGINES_SPEECH_ODDS_NATS = 2

# The systems that are engines. Any other System works with a background model of the user's own.
NAMED = {
    "subband" if each == FINAL else each.name: replace(
        each, settings=replace(each.design.settings, speech_odds_nats=_ENGINES_SPEECH_ODDS_NATS)
    )
    for each in (FINAL, BASELINE, *RECOMBINED, *selective(THREE_BANDS), *selective(FOUR_BANDS_20), *_UNTABLED)
}

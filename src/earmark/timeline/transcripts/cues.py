"""What every form of transcript comes down to."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    times_s: tuple[float, float] | None
    speaker: str | None = None

    @property
    def ends_sentence(self) -> bool:
        return self.text.rstrip("\"'”’»)」 ").endswith(tuple(".?!…。？！؟।"))


@dataclass(frozen=True, slots=True)
class Cue:
    start_s: float
    end_s: float
    text: str  # plain
    speaker: str | None = None
    words: Sequence[Word] = ()
    is_settled: bool = False  # its speaker may be no name at all, or one of several, so it is never replaced

    def parts(self, firsts: Sequence[int]) -> list[Cue]:
        """Cut before each of these words. Its own text is cut, since lists of words often lack the punctuation."""
        places, parts, rest = self._places(), [], self
        done_words = done_characters = 0
        for first in firsts:
            before, after = (
                [each.times_s for each in words if each.times_s]
                for words in (self.words[done_words:first], self.words[first : first + 50])
            )
            place = places[first]
            if place is not None and before and after and (text := self.text[done_characters:place].strip()):
                end_s = max(rest.start_s, min(before[-1][1], after[0][0]))
                parts.append(Cue(rest.start_s, end_s, text, self.speaker, self.words[done_words:first]))
                rest = Cue(max(after[0][0], end_s), max(self.end_s, after[0][1]), "")
                done_words, done_characters = first, place
        text, words = self.text[done_characters:].strip(), self.words[done_words:]
        return [*parts, Cue(rest.start_s, rest.end_s, text, self.speaker, words, self.is_settled)]

    def _places(self) -> list[int | None]:
        """Where each word begins in the text, with any quotation mark before it."""
        places: list[int | None] = []
        cursor = 0
        for word in (each.text.strip() for each in self.words):
            found = self.text[cursor : cursor + len(word) + 40].lower().find(word.lower()) if word else -1
            if found < 0:
                places.append(None)
                continue
            space = self.text.rfind(" ", cursor, cursor + found)
            places.append(space + 1 if space >= 0 else cursor + found)
            cursor += found + len(word)
        return places

"""CSV manifests: a row per recording, under a header with at least `path` and `speaker`."""

import csv
import re
from contextlib import suppress
from pathlib import Path

from earmark.corpus.recording import Recording, Role
from earmark.corpus.text import MAX_PREAMBLE_LINES, composed, find_file, parse_seconds, read_text
from earmark.errors import InputError

DELIMITERS = ",;\t|"
# Headers that stand for each column, without case, spaces or punctuation. An earlier one wins.
HEADERS = {
    "path": ("path", "filepath", "audiopath", "file", "filename", "audio", "wav"),
    "speaker": ("speaker", "speakerid", "speakername", "spk", "spkid", "name"),
    "role": ("role",),
    "gender": ("gender", "sex"),
    "age": ("age",),
    "start": ("start", "starts", "starttime"),
    "end": ("end", "ends", "endtime", "stop"),
    "channel": ("channel",),
}
ROLES: dict[str, Role] = {
    "background": "background",
    "enrol": "enroll",
    "enroll": "enroll",
    "enrolment": "enroll",
    "enrollment": "enroll",
    "test": "test",
}
GENDERS = {"female": "f", "male": "m"}


def read_manifest(path: Path, *, needs_speakers: bool = True) -> list[Recording]:
    required = ("path", "speaker") if needs_speakers else ("path",)
    lines = [line + "\n" for line in read_text(path).split("\n")]
    above, delimiter, header = _find_header(lines, path, required)
    columns = _columns(header)
    rows = csv.reader(lines[above + 1 :], delimiter=delimiter, skipinitialspace=True)
    recordings = []
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if not any(cells) or _columns(cells) == columns:  # joined files repeat the header
                continue
            if any(cells[len(header) :]):
                raise ValueError(f"more cells than the header has; put quotes around one that holds '{delimiter}'")
            if any("\n" in cell for index, cell in enumerate(cells) if index in columns.values()):
                raise ValueError("a quote is not closed")
            cells += [""] * len(header)
            fields = {name: cells[index] for name, index in columns.items()}
            recordings.append(_recording(fields, path.parent, required, decimal_comma=delimiter != ","))
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}, line {above + 1 + rows.line_num}: {error}") from None
    return recordings


def _find_header(lines: list[str], path: Path, required: tuple[str, ...]) -> tuple[int, str, list[str]]:
    for above, line in enumerate(lines[:MAX_PREAMBLE_LINES]):
        for delimiter in DELIMITERS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                if set(required) <= _columns(cells).keys():
                    return above, delimiter, cells
    raise InputError(
        f"{path} has no header row with the column{'s' * (len(required) > 1)} {' and '.join(map(repr, required))}"
    )


def _columns(cells: list[str]) -> dict[str, int]:
    keys = [re.sub(r"[\W_]", "", cell).casefold() for cell in cells]
    return {
        name: keys.index(header) for name, headers in HEADERS.items() for header in reversed(headers) if header in keys
    }


def _recording(fields: dict[str, str], folder: Path, required: tuple[str, ...], *, decimal_comma: bool) -> Recording:
    for name in (*required, "role"):
        if fields.get(name) == "":
            raise ValueError(f"the {name} is missing")
    role = fields.get("role", "").casefold()
    if role and role not in ROLES:
        raise ValueError(f"the role '{fields['role']}' is not background, enroll or test")
    start, end, age, channel = (
        fields.get(name, "").replace(",", "." if decimal_comma else ",") for name in ("start", "end", "age", "channel")
    )
    if not re.fullmatch(r"(\d+(\.0*)?)?", channel):
        raise ValueError(f"the channel '{channel}' is not a number; the first channel is 0")
    start_s, end_s = (parse_seconds(time) if time else None for time in (start, end))
    channel_index = int(float(channel)) if channel else None
    identifier = fields["path"].replace("\\", "/")
    if channel:
        identifier += f"#{channel_index}"
    if start or end:
        identifier += f"@{start_s or 0}-{end_s or ''}"
    gender = fields.get("gender", "").casefold()
    return Recording(
        id=identifier,
        path=find_file(fields["path"], folder),
        speaker=composed(fields.get("speaker", "")),
        role=ROLES.get(role),
        gender=GENDERS.get(gender, gender) or None,
        age=float(age) if re.fullmatch(r"\d+\.?\d*", age) else None,  # some corpora say "twenties"
        start_s=start_s,
        end_s=end_s,
        channel=channel_index,
    )

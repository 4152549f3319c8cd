import csv
import io
import json

import pytest

from earmark.errors import InputError
from earmark.timeline import Turn, picture
from earmark.timeline.formats import render

TURNS = [Turn(0.5, 3.25, "Ada L", 9.5, True), Turn(3599.9996, 3661.0, "unknown-1", None, False)]


def test_json_is_a_line_a_turn():
    lines = render(TURNS, "json").splitlines()
    assert json.loads(lines[0]) == {"start": 0.5, "end": 3.25, "speaker": "Ada L", "llr": 9.5}
    assert json.loads(lines[1])["llr"] is None


def test_rttm_has_ten_fields_and_counts_channels_from_one():
    assert render(TURNS[:1], "rttm", "my call") == "SPEAKER my_call 1 0.500 2.750 <NA> <NA> Ada_L <NA> <NA>\n"
    assert render([Turn(0, 1, "a", 1, True, channel=1)], "rttm").split()[2] == "2"


def test_webvtt_times_carry_over():
    assert render(TURNS[1:], "vtt") == "WEBVTT\n\n01:00:00.000 --> 01:01:01.000\n<v unknown-1>unknown-1\n"


def test_audacity_labels():
    assert render(TURNS[:1], "audacity") == "0.50\t3.25\tAda L\n"


def test_names_stay_text(tmp_path):
    turns = [Turn(0, 1, r"=1,<b>--> $\bad$", -2.0, True, channel=0)]
    assert list(csv.reader(io.StringIO(render(turns, "csv")))) == [
        ["start", "end", "speaker", "llr", "channel"],
        ["0", "1", r"'=1,<b>--> $\bad$", "-2.0", "0"],
    ]
    assert "<b>" not in render(turns, "vtt") and render(turns, "vtt").count("-->") == 1
    picture.draw(turns, tmp_path / "turns.png", title=r"$\bad$")
    assert (tmp_path / "turns.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("speakers", [0, 40])
def test_a_picture_of_nobody_or_of_a_crowd(tmp_path, speakers):
    picture.draw([Turn(i, i + 1, f"unknown-{i}", None, False) for i in range(speakers)], tmp_path / "turns.svg")
    assert ("11 other voices" in (tmp_path / "turns.svg").read_text()) == bool(speakers)


@pytest.mark.filterwarnings("error")
def test_a_name_that_the_font_lacks_is_shown_in_svg_and_reported_once_otherwise(tmp_path, caplog):
    for name in ("turns.svg", "turns.png"):
        picture.draw([Turn(0, 1, "李雷", 9.0, True)], tmp_path / name)
    assert ">李雷 (1 s)</text>" in (tmp_path / "turns.svg").read_text(encoding="utf-8")
    assert len(caplog.messages) == 1


def test_an_unknown_form_is_refused():
    with pytest.raises(InputError, match="rttm"):
        render(TURNS, "xml")


def test_names_that_differ_only_in_their_spaces_stay_apart_in_rttm():
    turns = [Turn(at, at + 1, name, 5, True) for at, name in enumerate(["Ann Lee", "Ann_Lee", "Ann\xa0Lee", "Ann Lee"])]
    labels = [line.split()[7] for line in render(turns, "rttm").splitlines()]
    assert labels == ["Ann_Lee_", "Ann_Lee", "Ann_Lee__", "Ann_Lee_"]

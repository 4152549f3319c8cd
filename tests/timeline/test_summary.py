from earmark.timeline import Turn, summarise
from earmark.timeline.reports import Report

SCRIPT = [(0, 6, "ada"), (2, 2.5, "=ben"), (5, 9, "=ben"), (8.9, 10.4, "ada")]
TURNS = [Turn(start, end, name, None, True) for start, end, name in SCRIPT]


def test_only_taking_the_floor_early_is_an_interruption():
    assert [each.to_dict() for each in summarise(TURNS)] == [
        {"speaker": "ada", "speech_s": 7.5, "share": 0.625, "turns": 2, "interruptions": 0},
        {"speaker": "=ben", "speech_s": 4.5, "share": 0.375, "turns": 2, "interruptions": 1},
    ]
    assert summarise([]) == []


def test_as_csv_names_stay_text():
    lines = Report.of("csv", summary=True).text(TURNS, "").splitlines()
    assert (lines[0], lines[2]) == ("speaker,speech_s,share,turns,interruptions", "'=ben,4.5,0.375,2,1")

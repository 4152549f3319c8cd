import csv
import io

import pytest

from earmark.errors import InputError
from earmark.outputs import check_output, csv_text


def test_an_input_is_never_the_output_under_any_name(tmp_path):
    source = tmp_path / "in.wav"
    source.touch()
    (tmp_path / "soft.wav").symlink_to(source)
    (tmp_path / "hard.wav").hardlink_to(source)
    (tmp_path / "old.wav").touch()
    for name in ("in.wav", "soft.wav", "hard.wav", f"../{tmp_path.name}/in.wav"):
        with pytest.raises(InputError, match="one of the inputs"):
            check_output(tmp_path / name, [b"audio", None, str(source)])
    check_output(tmp_path / "old.wav", [source, tmp_path / "gone.wav"])


def test_targets_that_cannot_be_written(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        check_output(tmp_path, [])
    with pytest.raises(InputError, match="no folder"):
        check_output(tmp_path / "missing" / "out.wav", [])


def test_csv_cells_stay_text_and_numbers_stay_numbers():
    formulas, plain = ["=1+1", "@ada", "-2+3", " =A1", "\tada"], ["-3.5", "-5 dB", "-", "Lovelace, Ada", '"ada"']
    assert list(csv.reader(io.StringIO(csv_text([formulas, plain, [-1.5, None]])))) == [
        [f"'{cell}" for cell in formulas],
        plain,
        ["-1.5", ""],
    ]

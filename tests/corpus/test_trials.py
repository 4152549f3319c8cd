import pytest

from earmark.corpus import Trial, read_trials
from earmark.errors import InputError

VOXCELEB = "1 a/1.wav a/2.wav\n0 a/1.wav b/1.wav\n"
KALDI = "a/1.wav a/2.wav target\na/1.wav b/1.wav nontarget\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "trials").write_bytes(text.encode())
        return read_trials(tmp_path / "trials")

    return read


@pytest.mark.parametrize("text", [VOXCELEB, KALDI, KALDI.replace("target", "TARGET")])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: text.replace(" ", ";").replace("\n", "\r\n;;\r\n"),
        lambda text: "\ufeff" + text.replace(" ", ",").replace("/", "\\"),
        lambda text: text.replace(" ", "\t", 1).replace(" ", "  "),
        lambda text: "Trials of March\n\nlabel enrol test\n" + text,
        lambda text: "Trial list 1\n\n" + text.replace(" ", ";"),
        lambda text: "enroll,test,target\n" + text.replace(" ", ","),
    ],
)
def test_lists_as_people_save_them(read, text, save):
    assert read(save(text)) == [Trial("a/1.wav", "a/2.wav", True), Trial("a/1.wav", "b/1.wav", False)]


def test_a_header_gives_the_order_of_the_sides(read):
    assert read("Test,Enrol,Label\nb,a,1\n") == [Trial("a", "b", True)]


def test_ids_that_look_like_labels(read):
    assert read("1 0 nontarget\n0 1 target\n") == [Trial("1", "0", False), Trial("0", "1", True)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a trial list"),
        ("a b\nc d\n", "not a trial list"),
        (VOXCELEB + "2 a b\n", "line 3"),
        (KALDI + "a b\n", "line 3"),
        ("1 my clip.wav b.wav\n" + VOXCELEB, "line 1"),
        ("n/a a/3.wav a/4.wav\n" + VOXCELEB, "line 1"),
        ("spk1 utt7 traget\n" + KALDI, "line 1"),
    ],
)
def test_a_bad_line_is_named(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)

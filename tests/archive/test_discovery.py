import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from toy import conversation, demo_clip

from earmark import Archive, Recognizer, audio
from earmark.archive.grouping import Group, group
from earmark.arrays import unit
from earmark.errors import EnrolmentError, InputError, NotFoundError

CASTS = {"a.wav": ("ada", "ben"), "b.wav": ("ben", "cleo"), "c.wav": ("cleo", "ada")}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    for number, (file, cast) in enumerate(CASTS.items(), 1):
        audio.write(folder / file, conversation(*((name, number) for name in cast)))
    return folder


@pytest.fixture
def folder(recorded, tmp_path):
    return shutil.copytree(recorded, tmp_path / "recordings")


@pytest.fixture
def voices(tmp_path, model):
    with Recognizer(tmp_path / "voices.db", model=model) as voices:
        yield voices


@pytest.fixture
def archive(voices, folder):
    with Archive(voices) as archive:
        archive.index(folder)
        yield archive


def labels(archive, file):
    return list(dict.fromkeys(turn.speaker for turn in archive.timeline(file)))


def test_each_person_is_one_voice_in_every_file_and_keeps_their_id(archive, folder):
    (ada, ben), (again, cleo) = labels(archive, folder / "a.wav"), labels(archive, folder / "b.wav")
    assert (again, labels(archive, folder / "c.wav")) == (ben, [cleo, ada])
    assert {(each.voice, each.files) for each in archive.discover()} == {(ada, 2), (ben, 2), (cleo, 2)}
    assert {os.path.basename(hit.file) for hit in archive.search(ben)} == {"a.wav", "b.wav"}  # noqa: PTH119
    (folder / "a.wav").unlink()
    audio.write(folder / "0.wav", conversation(("ben", 4), ("ada", 4)))
    archive.index()
    assert labels(archive, folder / "0.wav") == [ben, ada]


def test_a_voice_is_enrolled_from_several_files_and_the_index_learns_no_name(archive, voices, folder):
    ada, ben = labels(archive, folder / "a.wav")
    archive.enroll("Adalbert", ada)
    assert {each.file for each in voices.recordings("Adalbert")} == {"a.wav", "c.wav"}
    assert voices.identify(demo_clip("ada", 5)).speaker == "Adalbert"
    assert labels(archive, folder / "a.wav") == ["Adalbert", ben]
    assert [each.voice for each in archive.discover() if each.speaker] == [ada]
    assert b"Adalbert" not in archive.path.read_bytes()
    with pytest.raises(EnrolmentError, match="Adalbert"):
        archive.enroll("twin", ada)
    voices.forget("Adalbert")
    assert labels(archive, folder / "a.wav") == [ada, ben]


def test_corrections_outlast_new_tags_a_move_and_another_engine(archive, voices, folder):
    (ada, ben), (_, cleo) = labels(archive, folder / "a.wav"), labels(archive, folder / "b.wav")
    archive.merge(cleo, ben)
    guest = archive.move(folder / "a.wav", 0, 2.5)
    assert guest not in (ada, ben, cleo) and archive.search(cleo) == archive.search(ben)

    def check(searcher, place):
        assert [labels(searcher, place / file) for file in CASTS] == [[guest, ada, ben], [ben], [ben, ada]]

    check(archive, folder)
    with (folder / "a.wav").open("ab") as file:
        file.write(b"LIST" + bytes(4))
    assert archive.index().changed == 1
    check(archive, folder)
    archive.index(moved := folder.rename(folder.with_name("moved")))
    with Archive(Recognizer(voices.store.path, engine="gmm")) as other:
        assert other.index().changed == 3
        check(other, moved)


def test_a_stretch_that_is_someone_else_loses_the_name_everywhere(archive, voices, folder):
    voices.enroll("ada", *(demo_clip("ada", number) for number in (4, 5)))
    first = archive.timeline(folder / "a.wav")[0]
    guest = archive.move(folder / "a.wav", first.start, first.end)
    assert labels(archive, folder / "a.wav")[0] == guest
    assert {hit.file for hit in archive.search("ada")} == {str(folder / "c.wav")}


def test_a_changed_file_is_not_answered_for_and_erasing_leaves_no_correction(archive, folder):
    ben, cleo = labels(archive, folder / "b.wav")
    archive.move(folder / "c.wav", 0, 2.5)
    audio.write(folder / "a.wav", conversation(("cleo", 4), ("ben", 5)))
    with pytest.raises(NotFoundError, match="as it is now"):
        archive.timeline(folder / "a.wav")
    archive.index()
    assert labels(archive, folder / "a.wav") == [cleo, ben]
    archive.remove(folder)
    tables = "marks WHERE is_correction", "appearances"
    with closing(sqlite3.connect(archive.path)) as connection:
        assert [connection.execute(f"SELECT * FROM {each}").fetchall() for each in tables] == [[], []]


def test_another_recording_of_the_same_length_inherits_nothing_and_an_absent_one_loses_nothing(archive, folder):
    (ada, ben), (_, cleo) = labels(archive, folder / "a.wav"), labels(archive, folder / "b.wav")
    guest, kept = archive.move(folder / "a.wav", 0, 2.5), (folder / "a.wav").read_bytes()
    samples = np.resize(conversation(("cleo", 4), ("cleo", 5)).samples, len(audio.load(kept).samples))
    audio.write(folder / "a.wav", audio.Audio(samples, 16_000))
    archive.index()
    assert labels(archive, folder / "a.wav") == [cleo]
    (folder / "back.wav").write_bytes(kept)
    archive.index()
    assert labels(archive, folder / "back.wav") == [guest, ada, ben]


def test_a_move_can_be_undone_and_a_split_voice_named(archive, voices, folder):
    ada, ben = labels(archive, folder / "a.wav")
    first, second = archive.timeline(folder / "a.wav")
    archive.enroll("ada", ada)
    guest = archive.move(folder / "a.wav", first.start, first.end)
    with pytest.raises(InputError, match="merge the two"):
        archive.enroll("ada", guest)
    archive.move(folder / "a.wav", first.start, first.end, to=ada)
    assert str(folder / "a.wav") in {hit.file for hit in archive.search("ada")}
    archive.enroll("twin", archive.move(folder / "a.wav", second.start, second.end))
    assert (labels(archive, folder / "a.wav")[1], labels(archive, folder / "b.wav")[0]) == ("twin", ben)
    with pytest.raises(InputError, match="discovered"):
        voices.rename("twin", "voice-1")


def test_mistakes_are_named(archive, folder):
    with pytest.raises(NotFoundError, match="no voice 'voice-99'"):
        archive.search("voice-99")
    with pytest.raises(InputError, match="already"):
        archive.merge("voice-1", "voice-1")
    with pytest.raises(InputError, match="nobody speaks"):
        archive.move(folder / "a.wav", 100, 101)


@pytest.mark.parametrize("seed", range(3))
def test_grouping_finds_hosts_and_guests_at_once_or_file_by_file(seed):
    random = np.random.default_rng(seed)
    people = random.permutation([0] * 300 + [*range(1, 60)] * 3)
    embeddings = unit(unit(random.normal(size=(60, 192)))[people] + 0.6 * unit(random.normal(size=(len(people), 192))))
    evidence = np.full(len(people), 1 / 0.6**2)
    vectors = np.float32(embeddings * np.sqrt(evidence * (1 + evidence))[:, None])
    into = group(vectors.copy(), evidence.copy(), [Group(None) for _ in people], lambda *_: None)
    assert len(set(into)) == len(set(zip(into, people, strict=True))) == 60
    firsts = np.unique(people, return_index=True)[1]
    known = [Group(at + 1 if at in firsts else None) for at in range(len(people))]
    into = group(vectors, evidence, known, lambda *_: None)
    assert [known[each].voice for each in into] == (firsts[people] + 1).tolist()


def test_two_voices_of_one_file_stay_two():
    def merges(*groups):
        vectors = np.float32([[1, 0], [0.85, 0.53]]) * 100
        return len(set(group(vectors, np.full(2, 100.0), groups, lambda *_: None))) == 1

    assert merges(Group(None, files={1}), Group(None, files={2}))
    assert not merges(Group(None, files={1}), Group(None, files={1}))

import itertools
import threading

import numpy  # noqa: F401  loads the BLAS whose threads are counted
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from earmark.errors import InputError
from earmark.plumbing.parallel import LOOK_AHEAD_PER_WORKER, ordered_map, worker_count


@pytest.fixture(autouse=True)
def two_workers(monkeypatch):
    monkeypatch.setenv("EARMARK_THREADS", "2")


def test_results_keep_their_order_when_a_later_item_finishes_first():
    second_done = threading.Event()

    def work(item):
        assert second_done.wait(30) if item == 0 else not second_done.set()
        return item

    assert list(ordered_map(work, range(20))) == list(range(20))


def test_an_endless_input_is_read_only_a_little_ahead():
    items = itertools.count()
    assert list(itertools.islice(ordered_map(abs, items), 3)) == [0, 1, 2]
    assert next(items) <= 3 + 2 * LOOK_AHEAD_PER_WORKER


def test_an_error_arrives_in_its_place():
    results = ordered_map(lambda item: 1 / item, [1, 0, 2])
    assert next(results) == 1
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_a_map_inside_a_map_starts_no_more_threads():
    def inner_threads(_):
        return set(ordered_map(lambda _: threading.get_ident(), range(4))) - {threading.get_ident()}

    assert list(ordered_map(inner_threads, range(2))) == [set(), set()]


def test_blas_has_one_thread_until_the_last_of_overlapping_maps_ends():
    def blas_threads(_=None):
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2):
        first, second = ordered_map(blas_threads, range(3)), ordered_map(blas_threads, range(3))
        assert next(first) == next(second) == {1}
        list(first)
        assert blas_threads() == {1}
        list(second)
        assert blas_threads() == {2}


@pytest.mark.parametrize("setting", ["0", "many", "-1"])
def test_a_bad_thread_count_is_named(monkeypatch, setting):
    monkeypatch.setenv("EARMARK_THREADS", setting)
    with pytest.raises(InputError, match="EARMARK_THREADS"):
        worker_count()

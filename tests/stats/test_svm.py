from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit
from sklearn.svm import SVC

from earmark.stats import svm

KERNELS = {
    "rbf": lambda x, y: np.exp(-0.2 * np.sum((x - y) ** 2)),
    "cubic": lambda x, y: (0.2 * x @ y + 1) ** 3,
    "linear": lambda x, y: x @ y,
}
RBF = svm.Kernel("rbf", 0.2)
RNG = np.random.default_rng(0)
CLASSES = [RNG.normal(centre, 1, (size, 4)) for centre, size in zip(2 * np.eye(4), [30, 40, 25, 30], strict=True)]
FRAMES = RNG.normal([0, 2, 0, 0], 1, (300, 4))


def trained(kernel, classes=CLASSES):
    pairs = combinations(range(len(classes)), 2)
    machines = {(i, j): svm.train(classes[i], classes[j], kernel=kernel, penalty=1) for i, j in pairs}
    return machines, svm.Pairwise(classes, machines, kernel)


@pytest.mark.parametrize("kind", KERNELS)
def test_equations_20_to_22(kind):
    machines, pairwise = trained(svm.Kernel(kind, 0.2))
    for ratios, ((i, j), machine) in zip(pairwise.distance_ratios(FRAMES[:5]), machines.items(), strict=True):
        terms = list(zip(machine[:-1], [*CLASSES[i], *CLASSES[j]], strict=True))
        expected = [sum(weight * KERNELS[kind](point, x) for weight, point in terms) + machine[-1] for x in FRAMES[:5]]
        assert ratios == pytest.approx(expected, abs=1e-4)


def test_equations_19_and_22_put_the_margin_at_one():
    classes = [np.array([[3.0, 0], [5, 1]]), np.array([[-1.0, 0], [-4, 1]])]
    _, pairwise = trained(svm.Kernel("linear", 1), classes)
    frames = np.array([[3.0, 7], [-1, 0], [1, 0], [7, 0]])
    assert pairwise.distance_ratios(frames)[0] == pytest.approx([1, -1, 0, 3], abs=1e-2)


def test_equation_23_on_scikit_learns_machines():
    margins = trained(RBF)[1].margins(FRAMES)
    for i, j in combinations(range(4), 2):
        labels = np.repeat([1, -1], [len(CLASSES[i]), len(CLASSES[j])])
        peer = SVC(gamma=0.2, class_weight="balanced").fit(np.concatenate([CLASSES[i], CLASSES[j]]), labels)
        assert (
            margins[i, j]
            == -margins[j, i]
            == pytest.approx(expit(peer.decision_function(FRAMES)).mean() - 0.5, abs=2e-3)
        )
    assert svm.votes(margins).argmax() == 1


def test_votes_count_wins_and_margins_only_settle_ties():
    narrow_winner = np.array([[0, 0.01, 0.01], [-0.01, 0, 0.49], [-0.01, -0.49, 0]])
    cycle = np.array([[0, 0.1, -0.2], [-0.1, 0, 0.4], [0.2, -0.4, 0]])
    assert [svm.votes(narrow_winner).argmax(), svm.votes(cycle).argmax()] == [0, 1]


def test_a_reversed_machine_scores_the_opposite():
    machines, forwards = trained(RBF, CLASSES[:2])
    backwards = svm.Pairwise(CLASSES[1::-1], {(0, 1): svm.reverse(machines[0, 1], len(CLASSES[0]))}, RBF)
    assert backwards.distance_ratios(FRAMES) == pytest.approx(-forwards.distance_ratios(FRAMES), abs=1e-6)


def test_an_empty_class_loses_and_no_frames_decide_nothing():
    _, pairwise = trained(RBF, [np.zeros((0, 4)), CLASSES[0]])
    assert pairwise.margins(FRAMES)[0, 1] < 0
    assert not pairwise.margins(FRAMES[:0]).any()


def test_a_codebook_ignores_the_order_and_repeats_of_its_frames():
    assert np.array_equal(svm.codebook(FRAMES, 16), svm.codebook(np.tile(FRAMES[::-1], (2, 1)), 16))
    assert svm.codebook(FRAMES[:5], 16).shape == (5, 4)

"""Pairwise support vector machines with the sigmoid distance-ratio score of Wang et al., section 3."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from earmark.arrays import Floats

KernelKind = Literal["rbf", "cubic", "linear"]

_BLOCK_FRAMES = 256  # keeps one class's kernel values in cache


@dataclass(frozen=True)
class Kernel:
    """K of equation 20: exp(−γ |x − y|²), (γ x·y + 1)³ or x·y."""

    kind: KernelKind
    gamma: float

    def left(self, points: Floats) -> Floats:
        """Points extended so that K(x, y) = finish(left(x) · right(y))."""
        scale = {"rbf": 2 * self.gamma, "cubic": self.gamma, "linear": 1}[self.kind]
        own = -self.gamma * np.square(points).sum(axis=1) if self.kind == "rbf" else float(self.kind == "cubic")
        return _with_columns(scale * points, own, -self.gamma * (self.kind == "rbf"))

    def right(self, points: Floats) -> Floats:
        return _with_columns(points, 1, np.square(points).sum(axis=1))

    def finish(self, products: Floats) -> Floats:
        if self.kind == "rbf":
            return np.exp(products, out=products)
        return products * products * products if self.kind == "cubic" else products

    def __call__(self, first: Floats, second: Floats) -> Floats:
        return self.finish(self.left(first) @ self.right(second).T)


def _with_columns(points: Floats, first: Floats | float, second: Floats | float) -> Floats:
    extended = np.empty((len(points), points.shape[1] + 2), points.dtype)
    extended[:, :-2], extended[:, -2], extended[:, -1] = points, first, second
    return extended


def train(positive: Floats, negative: Floats, *, kernel: Kernel, penalty: float) -> Floats:
    """A machine: α m of equation 21 for each positive and then each negative point, and last b.

    Both classes weigh the same, however many points they have. A class without points loses every frame.
    """
    from sklearn import config_context
    from sklearn.svm import SVC

    sizes = np.array([len(positive), len(negative)])
    machine = np.zeros(sizes.sum() + 1, np.float32)
    if not sizes.all():
        machine[-1] = np.sign(sizes[0] - sizes[1])
        return machine
    points = np.concatenate([positive, negative]).astype(float)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        fitted = SVC(C=penalty, kernel="precomputed", tol=1e-2, shrinking=False, random_state=0).fit(
            kernel(points, points), np.repeat([1, -1], sizes), np.repeat(sizes.mean() / sizes, sizes)
        )
    machine[fitted.support_], machine[-1] = fitted.dual_coef_[0], fitted.intercept_[0]
    return machine


def reverse(machine: Floats, positives: int) -> Floats:
    """The same machine with its two classes swapped."""
    return -np.concatenate([machine[positives:-1], machine[:positives], machine[-1:]])


def codebook(frames: Floats, size: int) -> Floats:
    """At most `size` k-means centres that stand for the frames, whatever their order."""
    frames = np.unique(frames, axis=0)
    if len(frames) <= size:
        return frames
    from sklearn.cluster import KMeans

    return KMeans(size, init="random", n_init=1, max_iter=10, random_state=0).fit(frames).cluster_centers_


class Pairwise:
    """Machines for pairs of classes. A point's kernel values are computed once, for all of its machines."""

    def __init__(self, classes: Sequence[Floats], machines: Mapping[tuple[int, int], Floats], kernel: Kernel) -> None:
        """`machines[i, j]` has class i as its positive class."""
        self._kernel = kernel
        self._pairs = tuple(np.array(list(machines), int).reshape(-1, 2).T)
        self._biases = np.array([machine[-1] for machine in machines.values()], np.float32)[:, None]
        shares: list[dict[int, Floats]] = [{} for _ in classes]
        for row, ((i, j), machine) in enumerate(machines.items()):
            shares[i][row], shares[j][row] = machine[: len(classes[i])], machine[len(classes[i]) : -1]
        # For each class: its machines' rows, its support vectors, and their weights in those machines.
        self._classes = []
        for points, own in zip(classes, shares, strict=True):
            weights = np.array(list(own.values()), np.float32).reshape(len(own), len(points))
            used = weights.any(axis=0)
            supports = kernel.left(points[used].astype(np.float32))
            self._classes.append((np.array(list(own), int), supports, np.ascontiguousarray(weights[:, used])))

    def distance_ratios(self, frames: Floats) -> Floats:
        """R of equation 22, by the sum in equation 21: (machines, frames)."""
        extended = np.ascontiguousarray(self._kernel.right(frames.astype(np.float32)).T)
        ratios = np.repeat(self._biases, len(frames), axis=1)
        for rows, supports, weights in self._classes:
            ratios[rows] += weights @ self._kernel.finish(supports @ extended)
        return ratios

    def margins(self, frames: Floats) -> Floats:
        """The mean over frames of equation 23 less one half, (classes, classes): positive where the row wins."""
        totals = np.zeros(len(self._biases))
        for start in range(0, len(frames), _BLOCK_FRAMES):
            ratios = self.distance_ratios(frames[start : start + _BLOCK_FRAMES])
            ratios *= 0.5
            totals += np.tanh(ratios, out=ratios).sum(axis=1) / 2  # the sigmoid, centred
        margins = np.zeros((len(self._classes), len(self._classes)))
        margins[self._pairs] = totals / max(len(frames), 1)
        return margins - margins.T


def votes(margins: Floats) -> Floats:
    """Pairwise comparison: each class's wins, with a fraction from its margins that settles ties."""
    return (margins > 0).sum(axis=1) + margins.mean(axis=1)

"""Fits the weights of a choice among options (a conditional logit), with NumPy alone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

_STEPS = 40
_STEP_LENGTHS = (1, 1 / 2, 1 / 4, 1 / 16, 1 / 64, 0)


def fit_choice(
    inputs: Array, right: NDArray[np.bool_], importance: Array, ridge: float, offset: Array | float = 0.0
) -> list[float]:
    """Weights that make the right options likely.

    `inputs` is choices by options by features. `right` marks each choice's acceptable options, of which there
    is at least one. `ridge` pulls the weights of the standardized features towards zero. `offset` is added
    to the options' scores.
    """
    scale = inputs.std(axis=(0, 1)) + 1e-9
    inputs = inputs / scale

    def loss(weights: Array) -> float:
        shares = (_shares(inputs @ weights + offset) * right).sum(axis=1)
        return float(ridge * weights @ weights / 2 - importance @ np.log(shares + 1e-300))

    weights = np.zeros(inputs.shape[2])
    for _ in range(_STEPS):  # Newton's method.
        scores = inputs @ weights + offset
        predicted, wanted = _shares(scores), _shares(np.where(right, scores, -np.inf))
        gradient = np.einsum("c,co,cof->f", importance, predicted - wanted, inputs) + ridge * weights
        centred = inputs - np.einsum("co,cof->cf", predicted, inputs)[:, None]
        spread = (centred * np.sqrt(importance[:, None] * predicted)[..., None]).reshape(-1, len(weights))
        step = np.linalg.solve(spread.T @ spread + ridge * np.eye(len(weights)), gradient)
        weights = min((weights - length * step for length in _STEP_LENGTHS), key=loss)
    return [round(float(weight), 4) for weight in weights / scale]


def fit_logistic(
    inputs: Sequence[Sequence[float]], outcomes: Sequence[bool], importance: Array
) -> list[float]:
    yes, happened = np.array(inputs), np.array(outcomes)
    choices = np.stack([yes, np.zeros_like(yes)], axis=1)
    return fit_choice(choices, np.stack([happened, ~happened], axis=1), importance, ridge=0.1)


def _shares(scores: Array) -> Array:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares: Array = raised / raised.sum(axis=1, keepdims=True)
    return shares

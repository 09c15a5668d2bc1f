import numpy as np
import pytest

from ssm_local.training.fit import fit_choice, fit_logistic


def test_a_choice_recovers_its_true_weights():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(4000, 5, 2))
    chosen = (inputs @ [2.0, -1.0] + random.gumbel(size=(4000, 5))).argmax(axis=1)
    weights = fit_choice(inputs, np.arange(5) == chosen[:, None], np.ones(4000), ridge=0.1)
    assert weights == pytest.approx([2, -1], abs=0.15)


def test_a_logistic_fit_recovers_the_rate():
    (bias,) = fit_logistic([[1.0]] * 1000, [True] * 900 + [False] * 100, np.ones(1000))
    assert 1 / (1 + np.exp(-bias)) == pytest.approx(0.9, abs=0.005)

import numpy as np
import pytest
import torch

from ssm_local.api.resources import load_encoder, load_examples
from ssm_local.core.errors import NotSetUpError
from ssm_local.install import parts, sources
from ssm_local.install.weights import read_adapter
from ssm_local.matching.column_text import serialize, text_of_example
from ssm_local.runtime.encoder import OnnxEncoder
from ssm_local.training.encoder import TorchEncoder

pytestmark = pytest.mark.usefixtures("installed")


def test_onnx_agrees_with_the_tuned_torch_model():
    texts = [serialize(text_of_example(example)) for example in load_examples()[::200]]
    reference = TorchEncoder(sources.source(sources.ENCODER_BASE).folder)
    with torch.no_grad():
        untuned = reference(texts).numpy()
        for key, (a, b) in read_adapter(parts.ENCODER_ADAPTER).items():
            reference.model.get_parameter(key).add_(torch.from_numpy(b @ a))
        tuned = reference(texts).numpy()
    vectors = OnnxEncoder(parts.ENCODER.folder, projection=None).embed(texts)
    assert np.vecdot(vectors, tuned).mean() > 0.98
    assert np.vecdot(vectors, tuned).min() > 0.9
    assert np.vecdot(vectors, untuned).mean() < 0.8


def test_a_vector_does_not_depend_on_the_other_texts():
    alone = load_encoder().embed(["sex</s>f, m"])
    together = load_encoder().embed(["a much longer header than the other</s>" + "1, " * 99, "sex</s>f, m"])
    assert np.array_equal(alone[0], together[1])


def test_a_damaged_encoder_names_the_repair(tmp_path):
    (tmp_path / "encoder.onnx").write_bytes(b"not a model")
    with pytest.raises(NotSetUpError, match="ssm-local setup"):
        OnnxEncoder(tmp_path)

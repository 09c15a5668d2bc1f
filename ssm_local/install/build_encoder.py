"""Fills the weight-free ONNX graph with tuned weights, and quantizes it to int8."""

import logging
import shutil
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4

import onnx
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import Fail
from onnxruntime.quantization import QuantType, quantize_dynamic

from ssm_local.core.folders import SHIPPED_MODELS
from ssm_local.install.weights import Weights
from ssm_local.runtime.encoder import GRAPH, TOKENIZER, WEIGHTS


def build_encoder(base: Path, adapter: Path | None, folder: Path) -> None:
    model = onnx.load(SHIPPED_MODELS / "graphs" / f"{base.name}.onnx")
    weights = Weights(base, adapter)
    for initializer in model.graph.initializer:
        key, _, transposed = initializer.doc_string.partition(" ")
        initializer.raw_data = (weights[key].T if transposed else weights[key]).tobytes()

    # The embedding table stays in float: it is mapped from disk, and only the rows in use are read.
    # `reduce_range` keeps x86 processors without VNNI from saturating.
    quantized = folder / "quantized.onnx"
    logging.disable(logging.WARNING)  # The quantizer advises on the root logger.
    try:
        # To name a scratch file, onnx would open sockets.
        with patch("uuid.uuid1", uuid4), patch("onnx.shape_inference.infer_shapes_path", _infer_shapes):
            quantize_dynamic(
                model, quantized, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
            )
    finally:
        logging.disable(logging.NOTSET)

    # Optimizing once here saves doing it at every start. This level does not depend on the processor.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(folder / GRAPH)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", WEIGHTS)
    onnxruntime.disable_telemetry_events()
    options.log_severity_level = 4
    try:
        onnxruntime.InferenceSession(quantized, options, providers=["CPUExecutionProvider"])
    except Fail:
        raise OSError("ONNX Runtime could not save the encoder") from None
    quantized.unlink()
    shutil.copyfile(base / "tokenizer.json", folder / TOKENIZER)


def _infer_shapes(source: str, target: str) -> None:
    """On Windows, onnx's own cannot open a path with an accent, such as that of many a user's folder."""
    inferred = onnx.shape_inference.infer_shapes(onnx.load(source, load_external_data=False))
    Path(target).write_bytes(inferred.SerializeToString())

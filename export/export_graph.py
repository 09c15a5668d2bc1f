"""Export a RoBERTa to ONNX with optimum, and save the graph without its weights.

Each weight stays as an empty initializer whose `doc_string` names its safetensors key, followed by
` transposed` where the graph holds the transpose. `ssm-local setup` fills them in.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from optimum.exporters.onnx import onnx_export_from_model
from transformers import AutoConfig, AutoModel


def export(base: Path, graph: Path) -> None:
    # Random weights are all distinct, so the exporter shares none and each is recognized by its content.
    torch.manual_seed(0)
    config = AutoConfig.from_pretrained(base)
    model = AutoModel.from_config(config, add_pooling_layer=False, attn_implementation="eager").eval()
    sources = {}
    for key, parameter in model.named_parameters():
        weight = torch.nn.init.normal_(parameter, std=0.02).detach().numpy()
        sources[fingerprint(weight.T)] = f"{key} transposed"
        sources[fingerprint(weight)] = key

    with tempfile.TemporaryDirectory() as scratch:
        onnx_export_from_model(model, scratch, task="feature-extraction", opset=18, do_validation=False)
        exported = onnx.load(Path(scratch) / "model.onnx")

    for initializer in exported.graph.initializer:
        initializer.doc_string = sources[fingerprint(onnx.numpy_helper.to_array(initializer))]
        initializer.ClearField("raw_data")
    for node in exported.graph.node:
        node.ClearField("doc_string")  # Stack traces, with the exporting machine's paths.
    onnx.save(exported, graph)


def fingerprint(weight: np.ndarray) -> tuple[tuple[int, ...], bytes]:
    return weight.shape, weight.flat[:16].tobytes()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", type=Path, help="a folder with the model's config.json")
    parser.add_argument("graph", type=Path, help="the ONNX file to write")
    export(**vars(parser.parse_args()))

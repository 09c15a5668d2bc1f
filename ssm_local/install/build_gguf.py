"""Writes a Llama-architecture model, and a LoRA adapter for it, as GGUF files."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from ssm_local.core.progress import Progress
from ssm_local.install.weights import Matrix, Weights, read_adapter

QUANTIZATION = gguf.GGMLQuantizationType.Q8_0
FAST_QUANTIZATION = gguf.GGMLQuantizationType.Q4_0


def build_gguf(
    base: Path, path: Path, progress: Progress, quantization: gguf.GGMLQuantizationType = QUANTIZATION
) -> None:
    config = _read_json(base / "config.json")
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name(base.name)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_tokenizer(writer, base, config)

    weights = Weights(base)
    for done, key in enumerate(weights.keys):
        progress("Building the language model", done, len(weights.keys))
        weight = _for_rope(key, weights[key], config)
        if weight.ndim == 1:
            writer.add_tensor(_gguf_name(key, config), weight)
        else:
            writer.add_tensor(
                _gguf_name(key, config), gguf.quantize(weight, quantization), None, quantization
            )
    _write(writer)


def build_gguf_adapter(base: Path, adapter: Path, path: Path) -> None:
    config = _read_json(base / "config.json")
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_type(gguf.GGUFType.ADAPTER)
    writer.add_string(gguf.Keys.Adapter.TYPE, "lora")  # With no alpha, llama.cpp adds `b @ a` unscaled.
    for key, (a, b) in read_adapter(adapter).items():
        name = _gguf_name(key, config)
        writer.add_tensor(f"{name}.lora_a", a.astype(np.float16))
        writer.add_tensor(f"{name}.lora_b", _for_rope(key, b, config).astype(np.float16))
    _write(writer)


def _add_tokenizer(writer: gguf.GGUFWriter, base: Path, config: dict[str, Any]) -> None:
    tokenizer = _read_json(base / "tokenizer.json")
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_read_json(base / "tokenizer_config.json")["chat_template"])


def _for_rope(key: str, weight: Matrix, config: dict[str, Any]) -> Matrix:
    """transformers rotates the two halves of each head; llama.cpp rotates neighbouring pairs."""
    if not key.endswith(("q_proj.weight", "k_proj.weight")):
        return weight
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    return weight.reshape(-1, 2, half, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def _gguf_name(key: str, config: dict[str, Any]) -> str:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    return f"{names[key.removesuffix('.weight')]}.weight"


def _read_json(path: Path) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(path.read_bytes())
    return content


def _write(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()

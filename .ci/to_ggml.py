"""Fetches a Whisper model by name and writes it as whisper.cpp reads it, without torch: to_ggml.py NAME OUTPUT."""

import json
import struct
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MAGIC, HALF_PRECISION = 0x67676D6C, 1
SIZES = (
    "vocab_size",
    *("max_source_positions", "d_model", "encoder_attention_heads", "encoder_layers"),
    *("max_target_positions", "d_model", "decoder_attention_heads", "decoder_layers"),
    "num_mel_bins",
)
# Transformers' names and whisper.cpp's, replaced in this order.
NAMES = {
    "model.": "",
    "layers.": "blocks.",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "attn_layer_norm": "attn_ln",
    "final_layer_norm": "mlp_ln",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}


def integers(*values):
    return struct.pack(f"<{len(values)}i", *values)


def vocabulary(ids):
    # The file spells each byte that is not printable with a character from U+0100 on.
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    byte_of = {chr(byte): byte for byte in printable} | {chr(256 + at): byte for at, byte in enumerate(others)}
    tokens = [bytes(map(byte_of.get, token)) for token in sorted(ids, key=ids.get)]
    return integers(len(tokens)) + b"".join(integers(len(token)) + token for token in tokens)


def tensor(name, weights):
    for theirs, ours in NAMES.items():
        name = name.replace(theirs, ours)
    is_half = weights.ndim > 1 and "positional" not in name
    if "conv" in name and name.endswith("bias"):
        weights = weights.reshape(-1, 1)
    header = integers(weights.ndim, len(name), is_half, *reversed(weights.shape))
    return header + name.encode() + weights.astype("<f2" if is_half else "<f4").tobytes()


def convert(name, output):
    described = ["config.json", "preprocessor_config.json", "vocab.json"]
    folder = Path(output).with_suffix(".source")
    for file in (*described, "model.safetensors"):
        hf_hub_download(name, file, local_dir=folder)
    config, audio, ids = (json.loads((folder / file).read_bytes()) for file in described)
    filters = np.array(audio["mel_filters"], "<f4")
    parts = [integers(MAGIC, *map(config.get, SIZES), HALF_PRECISION, *filters.shape), filters.tobytes()]
    parts += [vocabulary(ids), *(tensor(*one) for one in load_file(folder / "model.safetensors").items())]
    Path(output).write_bytes(b"".join(parts))


if __name__ == "__main__":
    convert(*sys.argv[1:])

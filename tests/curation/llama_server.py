"""A real llama.cpp server on loopback, with a small model converted to its format."""

import contextlib
import json
import subprocess
from pathlib import Path

import gguf
import httpx
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

from tests.support import ROOT, eventually, need
from textcnn.base.files import atomic_path
from textcnn.http.sockets import free_ports

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@contextlib.contextmanager
def llama_server(key):
    program = need("llama-server")
    if not (path := ROOT / "build/smollm2.gguf").exists():
        files = ["config.json", "tokenizer*.json", "model.safetensors"]
        with atomic_path(path) as temporary:
            _convert(Path(snapshot_download(MODEL, allow_patterns=files)), temporary)
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}"
    line = [program, "-m", path, "--host", "127.0.0.1", "--port", str(port), "--api-key", key]

    def is_ready():
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"{url}/health").is_success

    with subprocess.Popen([*line, "-t", "1", "-c", "8192"], stderr=subprocess.DEVNULL) as server:
        try:
            assert eventually(is_ready, 60)
            yield f"{url}/v1"
        finally:
            server.kill()


def _convert(folder, path):
    config = json.loads((folder / "config.json").read_bytes())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    special = {token["id"] for token in tokenizer["added_tokens"]}
    writer.add_token_list(sorted(ids, key=ids.get))
    kinds = gguf.TokenType
    writer.add_token_types(
        [kinds.CONTROL if x in special else kinds.NORMAL for x in range(len(ids))]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(folder / "model.safetensors").items():
        if count := heads.get(name.split(".")[-2]):  # llama.cpp pairs a head's rows in another way.
            tensor = (
                tensor.view(count, 2, -1, tensor.shape[1]).transpose(1, 2).reshape(tensor.shape)
            )
        values = (tensor.half() if tensor.dim() > 1 else tensor.float()).numpy()
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()

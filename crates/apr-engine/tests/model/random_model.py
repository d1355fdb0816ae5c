"""Write a tiny Llama of random weights to the GGUF file that the argument names.

It reads one token for each byte, and writes only lower-case letters.
"""

import string
import sys

import gguf
import numpy as np

WIDTH = 32
SPECIAL = ["<unk>", "<s>", "</s>"]
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
LETTERS = list(string.ascii_lowercase)


def main() -> None:
    tokens, kind = SPECIAL + BYTES + LETTERS, gguf.TokenType
    kinds = [kind.UNKNOWN, kind.CONTROL, kind.CONTROL] + [kind.BYTE] * len(BYTES)
    out = gguf.GGUFWriter(sys.argv[1], "llama")
    out.add_context_length(512)
    out.add_embedding_length(WIDTH)
    out.add_feed_forward_length(WIDTH)
    out.add_block_count(1)
    out.add_head_count(1)
    out.add_layer_norm_rms_eps(1e-5)
    out.add_tokenizer_model("llama")
    out.add_token_list(tokens)
    out.add_token_types(kinds + [kind.NORMAL] * len(LETTERS))

    rng = np.random.default_rng(0)
    # Every state is near all ones, so the rows of ones give the letters far the largest logits.
    output = np.zeros((len(tokens), WIDTH))
    output[-len(LETTERS) :] = 1
    tensors = {"token_embd": rng.normal(1, 0.1, output.shape), "output": output}
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        tensors[name] = np.ones(WIDTH)
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        tensors[f"blk.0.{name}"] = rng.normal(0, 0.01, (WIDTH, WIDTH))
    for name, tensor in tensors.items():
        out.add_tensor(f"{name}.weight", tensor.astype(np.float32))
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main()

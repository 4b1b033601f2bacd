"""A script that answers each line of texts, in JSON, with a line of llama.cpp's ids."""

import json
import os
import sys


def main(path: str) -> None:
    os.environ["GGML_NO_BACKTRACE"] = "1"  # or an abort starts a debugger, which prints here
    import llama_cpp

    settings = llama_cpp.llama_model_default_params()
    settings.vocab_only = True
    model = llama_cpp.llama_model_load_from_file(path.encode(), settings)
    if not model:
        sys.exit(1)
    vocab = llama_cpp.llama_model_get_vocab(model)

    def encode(text: str, room: int) -> list[int]:
        data, ids = text.encode(), (llama_cpp.llama_token * room)()
        add_special, parse_special = False, True
        count = llama_cpp.llama_tokenize(
            vocab, data, len(data), ids, room, add_special, parse_special
        )
        return encode(text, -count) if count < 0 else list(ids[:count])

    for line in sys.stdin:
        print(json.dumps([encode(text, len(text) + 8) for text in json.loads(line)]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])

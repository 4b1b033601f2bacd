"""An example plugin: the `lzw` algorithm and the `camel_case` splitter.

The trainer returns a core model kind, WordPiece, so its result runs in the kernel. Without the
custom splitter (`camel_case=False`) it also runs on tokenizers and saves as tokenizer.json.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import tokkit
from tokkit import plugin

UNKNOWN = "[UNK]"


@dataclass(frozen=True)
class CamelCase(plugin.Splitter):
    """Cuts `parseHeader` into `parse` and `Header`."""

    kind = "camel_case"

    def split(self, text: plugin.Aligned) -> Iterator[plugin.Aligned]:
        start = 0
        for hump in re.finditer("(?<=[a-z])(?=[A-Z])", text.text):
            yield text[start : hump.start()]  # a slice keeps its offsets
            start = hump.start()
        yield text[start:]


@dataclass(frozen=True, kw_only=True)
class LzwOptions(plugin.Options):
    camel_case: bool = True


def phrases(words: Mapping[str, int], longest: int) -> Counter[str]:
    """Lempel-Ziv-Welch: each use of a known phrase adds that phrase plus the next character."""
    uses: Counter[str] = Counter()
    for word, count in sorted(words.items()):
        for _ in range(min(count, len(word))):
            start = 0
            while start < len(word):
                mark, end = "##" if start else "", start + 1
                while end < min(len(word), start + longest) and mark + word[start:end] in uses:
                    end += 1
                uses[mark + word[start:end]] += count
                start = end
    return uses


class Lzw(plugin.Algorithm):
    """Keeps the phrases that an LZW dictionary uses most."""

    name = "lzw"
    options = LzwOptions

    def pipeline(self, options: LzwOptions) -> plugin.WordPipeline:
        splitters: tuple[plugin.Splitter, ...] = (plugin.Whitespace(), plugin.Punctuation())
        if options.camel_case:
            splitters += (CamelCase(),)
        return plugin.WordPipeline(plugin.chosen_normalizers(options), splitters)

    def train(self, request: plugin.TrainRequest) -> tokkit.Spec:
        options: LzwOptions = request.options
        words = plugin.count_words(request)  # split by `pipeline`, in the kernel where it can be

        special = list(dict.fromkeys([UNKNOWN, *request.special_tokens]))
        letters = sorted({char for word in words for char in word})
        vocab = dict.fromkeys([*special, *letters, *(f"##{char}" for char in letters)])
        uses = phrases(words, options.max_piece_length or 16).most_common()
        learned = [piece for piece, n in uses if n >= options.min_frequency and piece not in vocab]
        room = (request.vocab_size or len(vocab) + len(learned)) - len(vocab)
        if not 0 <= room <= len(learned):
            raise tokkit.ConfigError(
                f"For this text, vocab_size must be {len(vocab)} to {len(vocab) + len(learned)}."
            )
        added = [plugin.AddedToken(id, token, special=True) for id, token in enumerate(special)]
        return tokkit.Spec(
            plugin.WordPiece((*vocab, *learned[:room]), unknown=UNKNOWN),
            added_tokens=tuple(added),
            normalizers=words.pipeline.normalizers,
            splitters=words.pipeline.splitters,
            decoders=(plugin.WordPieceDecoder(),),
        )


@plugin.hookimpl
def tokkit_algorithms() -> list[plugin.Algorithm]:
    return [Lzw()]


@plugin.hookimpl
def tokkit_stages() -> list[type[plugin.Stage]]:
    return [CamelCase]

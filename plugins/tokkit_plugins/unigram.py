"""The Unigram language model, with `▁` for spaces."""

from dataclasses import dataclass
from typing import Literal

from tokkit import Spec
from tokkit.plugin import (
    Algorithm,
    Layout,
    MarkedSpaceOptions,
    TrainRequest,
    Unigram,
    UnigramTask,
    WordPipeline,
    choose_alphabet,
    count_words,
    hookimpl,
    learn_pieces,
    marked_spaces,
    report_summary,
)

UNKNOWN = "<unk>"


@dataclass(frozen=True, kw_only=True)
class UnigramOptions(MarkedSpaceOptions):
    loss: Literal["tokens", "likelihood"] = "tokens"


class UnigramAlgorithm(Algorithm):
    """Starts from many substrings, and drops the least needed."""

    name = "unigram"
    options = UnigramOptions

    def pipeline(self, options: UnigramOptions) -> WordPipeline:
        normalizers, splitters, _ = marked_spaces(options, byte_fallback=options.byte_fallback)
        return WordPipeline(normalizers, splitters)

    def train(self, request: TrainRequest) -> Spec:
        options: UnigramOptions = request.options
        layout = Layout(request, [UNKNOWN], byte_fallback=options.byte_fallback, needed=["▁"])
        words = count_words(request)
        alphabet = choose_alphabet(words, options, layout.reserved)
        task = UnigramTask(
            size=layout.room(len(alphabet.kept)),
            groups=alphabet.groups,
            reserved=layout.reserved,
            max_length=options.max_piece_length or UnigramTask.max_length,
            min_frequency=options.min_frequency,
            loss=options.loss,
        )
        learned = learn_pieces(request, words, task)
        vocab = layout.vocab(list(learned.scores))
        model = Unigram(
            vocab,
            tuple(learned.scores.get(piece, 0.0) for piece in vocab),
            unknown=UNKNOWN,
            byte_fallback=options.byte_fallback,
        )
        spelled_out = sum(
            count * (len(char.encode()) if options.byte_fallback else 1)
            for char, count in alphabet.left_out.items()
        )
        report_summary(request, words, learned.tokens + spelled_out, alphabet.left_out)
        normalizers, splitters, decoders = marked_spaces(
            options, byte_fallback=options.byte_fallback
        )
        return Spec(
            model,
            added_tokens=layout.added_tokens,
            normalizers=normalizers,
            splitters=splitters,
            decoders=decoders,
            metadata={"roles": {"unk_token": UNKNOWN}},
        )


@hookimpl
def tokkit_algorithms() -> list[Algorithm]:
    return [UnigramAlgorithm()]

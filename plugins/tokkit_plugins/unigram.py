"""The Unigram language model, with `▁` for spaces."""

from dataclasses import dataclass
from typing import Literal

from tokkit import Spec
from tokkit.plugin import (
    Algorithm,
    Decoder,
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
    own_tokens = (UNKNOWN,)
    options = UnigramOptions

    def pipeline(self, options: UnigramOptions) -> WordPipeline:
        normalizers, splitters, _ = marked_spaces(options, byte_fallback=options.byte_fallback)
        return WordPipeline(normalizers, splitters)

    def decoders(self, options: UnigramOptions) -> tuple[Decoder, ...]:
        return marked_spaces(options, byte_fallback=options.byte_fallback)[2]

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
        scores = tuple(learned.scores.get(piece, 0.0) for piece in vocab)
        model = Unigram(vocab, scores, unknown=UNKNOWN, byte_fallback=options.byte_fallback)
        report_summary(request, words, learned.tokens + alphabet.left_out_tokens, alphabet.left_out)
        return self.assemble(model, layout.added_tokens, request.options)


@hookimpl
def tokkit_algorithms() -> list[Algorithm]:
    return [UnigramAlgorithm()]

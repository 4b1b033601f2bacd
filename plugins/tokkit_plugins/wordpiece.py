"""WordPiece, with the pipeline and template of cased BERT."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from tokkit import Spec
from tokkit.plugin import (
    AddedToken,
    Algorithm,
    CleanControls,
    Layout,
    Model,
    Options,
    Punctuation,
    SpaceIdeographs,
    Template,
    TrainRequest,
    Whitespace,
    WordPiece,
    WordPieceDecoder,
    WordPipeline,
    chosen_normalizers,
    count_words,
    hookimpl,
    learn_wordpieces,
)

ROLES = {
    "pad_token": "[PAD]",
    "unk_token": "[UNK]",
    "cls_token": "[CLS]",
    "sep_token": "[SEP]",
    "mask_token": "[MASK]",
}


@dataclass(frozen=True, kw_only=True)
class WordPieceOptions(Options):
    score: Literal["frequency", "likelihood"] = "frequency"


class WordPieceAlgorithm(Algorithm):
    """WordPiece, as in BERT: a word is cut into its longest known pieces, from the left."""

    name = "wordpiece"
    own_tokens = tuple(ROLES.values())
    options = WordPieceOptions

    def pipeline(self, options: WordPieceOptions) -> WordPipeline:
        normalizers = (CleanControls(), SpaceIdeographs(), *chosen_normalizers(options))
        return WordPipeline(normalizers, (Whitespace(), Punctuation()))

    def train(self, request: TrainRequest) -> Spec:
        layout = Layout(request, self.own_tokens)
        model = WordPiece(learn_wordpieces(request, count_words(request), layout))
        return self.assemble(model, layout.added_tokens, request.options)

    def assemble(self, model: Model, added_tokens: tuple[AddedToken, ...], options: Any) -> Spec:
        return replace(
            super().assemble(model, added_tokens, options),
            template=Template.of_bert(model.ids["[CLS]"], model.ids["[SEP]"]),
            decoders=(WordPieceDecoder(),),
            metadata={"roles": ROLES},
        )


@hookimpl
def tokkit_algorithms() -> list[Algorithm]:
    return [WordPieceAlgorithm()]

"""WordPiece, with the pipeline and template of cased BERT."""

from dataclasses import dataclass
from typing import Literal

from tokkit import Spec
from tokkit.plugin import (
    Algorithm,
    CleanControls,
    Layout,
    Options,
    Punctuation,
    SpaceIdeographs,
    Template,
    TemplatePart,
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
    options = WordPieceOptions

    def pipeline(self, options: WordPieceOptions) -> WordPipeline:
        normalizers = (CleanControls(), SpaceIdeographs(), *chosen_normalizers(options))
        return WordPipeline(normalizers, (Whitespace(), Punctuation()))

    def train(self, request: TrainRequest) -> Spec:
        layout = Layout(request, list(ROLES.values()))
        words = count_words(request)
        vocab = learn_wordpieces(request, words, layout)
        start, end = (vocab.index("[CLS]"),), (vocab.index("[SEP]"),)
        single = (TemplatePart(ids=start), TemplatePart("A"), TemplatePart(ids=end))
        second = (TemplatePart("B", type_id=1), TemplatePart(ids=end, type_id=1))
        return Spec(
            WordPiece(vocab),
            added_tokens=layout.added_tokens,
            normalizers=words.pipeline.normalizers,
            splitters=words.pipeline.splitters,
            template=Template(single, (*single, *second)),
            decoders=(WordPieceDecoder(),),
            metadata={"roles": ROLES},
        )


@hookimpl
def tokkit_algorithms() -> list[Algorithm]:
    return [WordPieceAlgorithm()]

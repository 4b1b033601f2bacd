"""Checks that a spec's vocabulary covers all text, and that text reaches all its vocabulary."""

import re
from collections.abc import Iterator

from tokkit.conformance.harness.outcomes import PLAIN, Raised, encode_all, outcome
from tokkit.conformance.harness.sides import stages_of
from tokkit.conformance.harness.spelling import Spelling
from tokkit.conformance.probes.pieces import every_piece
from tokkit.contracts.check import Check, CheckRequest, Finding
from tokkit.engine.encoding import Encoder, normalize, split
from tokkit.stages.aligned import Aligned
from tokkit.stages.bpe import MergeBpe
from tokkit.stages.characters import WHITESPACE

# Publishers pad vocabularies with names like these, which text is not meant to reach.
_PLACEHOLDER = r"<.*>|\[.*\]|madeupword\d+|"


class NothingDropped(Check):
    """No character vanishes in a splitter or the model. What normalizers remove is noted."""

    name = "dropped"
    scope = "spec"

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        encoder = stages_of(request.reference, PLAIN)
        for text in request.texts:
            finding = outcome(self._lost_in, encoder, text)
            if isinstance(finding, Finding):
                yield finding
        normalizers = encoder.spec.normalizers
        seen = request.cache.setdefault("characters", set(WHITESPACE))
        plain = normalize(Aligned.of("00"), normalizers).text
        for char in sorted(set().union(*request.texts) - seen if normalizers else ()):
            seen.add(char)
            if normalize(Aligned.of(f"0{char}0"), normalizers).text == plain:
                cause = "Characters that the normalizers remove"
                yield Finding(cause=cause, stage="normalizer", text=char, advisory=True)

    def _lost_in(self, encoder: Encoder, text: str) -> Finding | None:
        snippet = "print(tok.segment(text))"
        for added, stretch in encoder.stretches(text):
            if added is not None:
                continue
            words = split(stretch, encoder.spec.splitters)
            kept = {span for word in words for span in word.spans}
            # A word that is spelled anew, such as a morpheme, has one span for all its characters.
            inside = {at for span in kept for at in range(*span)}
            kept |= {(a, b) for a, b in stretch.spans if a < b and inside.issuperset(range(a, b))}
            characters = zip(stretch.text, stretch.spans, strict=True)
            if any(span not in kept and char not in WHITESPACE + "▁" for char, span in characters):
                cause = "A splitter drops a character, and no token stands for it."
                return Finding(cause=cause, stage="splitter", text=text, snippet=snippet)
            for word in words:
                matches = encoder.tokenize(word.text)
                if len({at for _, start, end in matches for at in range(start, end)}) < len(word):
                    cause = "The model drops a character: it has no piece, and no unknown token."
                    return Finding(cause=cause, stage="model", text=text, snippet=snippet)
        return None


class PiecesReachable(Check):
    """No piece lacks the merge that would make it. Others that no probe reaches are noted."""

    name = "reachable"
    scope = "spec"
    reads_texts = False

    def run(self, request: CheckRequest) -> Iterator[Finding]:
        spec = request.tokenizer.spec
        model, spelling = spec.model, Spelling(spec)
        reached = {token.id for token in spec.added_tokens}
        for row in encode_all(request.tokenizer, list(every_piece([spelling]))):
            reached.update(() if isinstance(row, Raised) else row)
        made = None
        if isinstance(model, MergeBpe) and not model.ignore_merges:
            made = {merged for _, merged in model.rules.values()}
        for piece, id in model.ids.items():
            is_reserved = piece in (spelling.unknown, spelling.suffix)
            if id in reached or is_reserved or re.fullmatch(_PLACEHOLDER, piece):
                continue
            bare = spelling.bare(piece)
            if made is not None and id not in made and len(bare) > 1:
                yield Finding(
                    cause="No merge makes this piece, so no text can reach it.",
                    stage="model",
                    text=(spelling.texts(bare) or [piece])[0],
                    expected=[id],
                    snippet="print(tok.segment(text))",
                )
            elif texts := spelling.texts(bare):  # some bytes occur in no UTF-8 at all
                cause = "Pieces that their own spelling does not give"
                shown = texts[0] if spec.is_byte_level else piece
                yield Finding(cause=cause, stage="model", text=shown, advisory=True)

"""A spec's encoding stages, as one object of the kernel."""

from functools import partial
from typing import Any

from tokkit.contracts.backend import Token
from tokkit.engine.cuts import Cuts
from tokkit.engine.encoding import added_spellings, unknown_run
from tokkit.engine.native import long_texts
from tokkit.engine.native.models import compile_model, id_or_none
from tokkit.engine.native.pipeline import compile_pipeline
from tokkit.spec import Spec
from tokkit.stages.base import Match, Word
from tokkit.stages.splitters import ByteLevel
from tokkit.support import limits
from tokkit.support.kernel import kernel


def compile_encoder(spec: Spec, allowed_special: frozenset[str]) -> Any:
    """The kernel's twin of `engine.encoding.Encoder`."""
    template = spec.template
    hidden = spec.hidden_ids(allowed_special)

    def tokenize(word: str) -> list[Match]:
        return spec.model.tokenize(Word(word, hidden))

    # A last ByteLevel is left to the model, which seldom has to spell the bytes out.
    spelled = bool(spec.splitters) and type(spec.splitters[-1]) is ByteLevel
    pipeline = compile_pipeline(
        spec.normalizers,
        spec.splitters[:-1] if spelled else spec.splitters,
        raw=added_spellings(spec, allowed_special, normalized=False),
        normal=added_spellings(spec, allowed_special, normalized=True),
    )
    phrases = spelled and not pipeline.calls_python and len(pipeline.words("of the")) == 1
    model = compile_model(spec.model, hidden, spelled=spelled, phrases=phrases)
    return kernel.Encoder(
        pipeline=pipeline,
        spelled=spelled,
        model=model or kernel.python_model(tokenize),
        model_calls_python=model is None,
        single=[
            token
            for part in template.single
            for token in ([kernel.NO_ID] if part.sequence else part.ids)
        ],
        trimmed=kernel.pieces(spec.pieces) if template.trim_offsets else None,
        keep_prefix_space=template.keep_prefix_space,
        unknown_run=id_or_none(unknown_run(spec)),
        pieces=spec.pieces,
        token_type=Token,
        refuse=tokenize,
        find_cuts=partial(long_texts.cut_places, Cuts(spec, ())),
        long_length=long_texts.LONG_LENGTH,
        max_length=limits.MAX_TEXT_CHARACTERS,
    )

"""A text as a spec's own normalizers leave it."""

from tokkit import Spec
from tokkit.plugin import Aligned


def after_normalizers(text: str, spec: Spec) -> Aligned:
    aligned = Aligned.of(text)
    for normalizer in spec.normalizers:
        aligned = normalizer.normalize(aligned)
    return aligned

"""Feeds texts to a pair of tokenizers, and describes the causes of their differences."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from tokkit.conformance.causes.describing import describe
from tokkit.conformance.causes.grouping import Group, Grouper
from tokkit.conformance.diff_pair import Pair
from tokkit.conformance.harness.live import encode_source, live_in
from tokkit.conformance.harness.sides import Origin
from tokkit.conformance.harness.spec_changes import template_form
from tokkit.conformance.probes.feeding import TextRun
from tokkit.conformance.reports.report import Answer, Cause, Where
from tokkit.contracts.check import Finding
from tokkit.support.progress import Listener


class DiffRun(TextRun):
    traced_probes = 600
    traced_corpus = 20_000

    def __init__(self, pair: Pair, listener: Listener) -> None:
        super().__init__(listener)
        self.pair = pair
        self.texts = self.thorough = 0
        self.grouper = Grouper(
            lambda text: pair.findings([text], thorough=True), pair.locate, pair.excuse
        )

    def probe(self, seed: int) -> None:
        a, b = self.pair.a, self.pair.b
        self.run_probes([a.spec, b.spec], [*a.differences, *b.differences], seed)

    def allow(self, budget: int) -> None:
        self.grouper.budget = budget

    def feed(self, texts: list[str], *, thorough: bool) -> None:
        self.texts += len(texts)
        self.thorough += len(texts) * thorough
        for finding in self.pair.findings(texts, thorough=thorough):
            self.grouper.add(finding)

    def coverage(self, total: int, thorough: int) -> str:
        return (
            f"ids and decoded text were compared on all {total:,}; "
            f"offsets and the template on {thorough:,}."
        )

    def causes(self, sides: Mapping[str, Origin], where: Callable[[str], Where]) -> list[Cause]:
        """`sides` are A and B under their labels. `where` gives the result that a stage is in."""
        a, b = sides.values()
        tokenizers = {label: side.tokenizer for label, side in sides.items()}
        opening = f"{a.opening('a', a.tokenizer.backend)}\n{b.opening('b', b.tokenizer.backend)}"
        causes = []
        for group in self.grouper.finish():
            if group.verdict == self.pair.shift_verdict:
                group.count += self.pair.shifted
            if live_in(a.tokenizer) or live_in(b.tokenizer):
                _print_live(group, a, b)
            place = where(group.verdict.stage or "model")
            causes.append(describe(group, tokenizers, opening.strip(), place))
        return causes + self._pair_template(sides, where("template"))

    def _pair_template(self, sides: Mapping[str, Origin], where: Where) -> list[Cause]:
        """A difference that only a pair of texts would show, where there are tokens around one."""
        a, b = self.pair.a.spec, self.pair.b.spec
        forms = template_form(a, "pair"), template_form(b, "pair")
        has_tokens = any(part.ids for spec in (a, b) for part in spec.template.pair)
        alike_singly = template_form(a, "single") == template_form(b, "single")
        if forms[0] == forms[1] or not (has_tokens and alike_singly and self.pair.has_pairs):
            return []
        cause = Cause(
            stage="template",
            cause="The template for a pair of texts differs.",
            minimal="",
            count=1,
            answers=tuple(Answer(side, text=form) for side, form in zip(sides, forms, strict=True)),
            **where,
        )
        return [cause]


def _print_live(group: Group, a: Origin, b: Origin) -> None:
    """Make the snippet call each object in its own library's way."""
    first = group.findings[0]
    lines = f"{_printing(first, 'a', a)}\n{_printing(first, 'b', b)}"
    group.findings[0] = replace(first, snippet=lines)


def _printing(finding: Finding, variable: str, side: Origin) -> str:
    live = live_in(side.tokenizer)
    if live is None:
        return finding.snippet.split("\n")["ab".index(variable)]
    ids = encode_source(live, variable, finding.settings)
    if finding.aspect == "decoded" and not finding.settings.get("skip_special_tokens"):
        return f"print(ascii({variable}.decode({ids})))  # with special tokens kept"
    if finding.aspect in ("decoded", "offsets"):
        wanted = "text, without special tokens" if finding.aspect == "decoded" else "offsets"
        return f"print({ids})  # now ask {variable} for their {wanted}"
    return f"print({ids})"

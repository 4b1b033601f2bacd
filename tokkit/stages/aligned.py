"""Text that remembers where each of its characters came from."""

from collections.abc import Callable, Iterable, Sequence

from tokkit.support.frozen import frozen

Span = tuple[int, int]


@frozen(slots=True)
class Aligned:
    """`spans[i]` is the half-open range of input code points that `text[i]` stands for."""

    text: str
    """The text as it is now."""
    spans: Sequence[Span]
    """A (start, end) in the input for each of its characters."""

    @staticmethod
    def of(text: str) -> "Aligned":
        """Input text, each character standing for itself."""
        return Aligned(text, [(i, i + 1) for i in range(len(text))])

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, part: slice) -> "Aligned":
        return Aligned(self.text[part], self.spans[part])

    def span(self, start: int, end: int) -> Span:
        """The input range that `text[start:end]` stands for."""
        if start < end:
            return self.spans[start][0], self.spans[end - 1][1]
        position = self.spans[start][0] if start < len(self.spans) else self.spans[-1][1]
        return position, position

    def map(self, replace: Callable[[str], str]) -> "Aligned":
        """Put `replace(char)`, of any length, in place of each character."""
        parts = list(map(replace, self.text))
        spans = [span for part, span in zip(parts, self.spans, strict=True) for _ in part]
        return Aligned("".join(parts), spans)

    def prepend(self, prefix: str) -> "Aligned":
        """Add a prefix that shares the first character's span. Empty text stays empty."""
        if not self.text:
            return self
        return Aligned(prefix + self.text, [self.spans[0]] * len(prefix) + list(self.spans))

    def replace(self, matches: Iterable[Span], replacement: str) -> "Aligned":
        """Replace each range, in order. The new text takes the span of the last character gone."""
        parts: list[str] = []
        spans: list[Span] = []
        done = 0
        for start, end in matches:
            parts += self.text[done:start], replacement
            spans += self.spans[done:start]
            spans += [self._span_before(end)] * len(replacement)
            done = end
        return Aligned("".join(parts) + self.text[done:], [*spans, *self.spans[done:]])

    def rewrite(self, changes: Iterable[tuple[str, int]]) -> "Aligned":
        """Rebuild the text from (character, change) pairs.

        Change 0 replaces the next character, -n also removes n more, and 1 inserts.
        """
        chars: list[str] = []
        spans: list[Span] = []
        at = 0
        for char, change in changes:
            chars.append(char)
            if change > 0:
                spans.append(self._span_before(at))
            else:
                spans.append(self.spans[at])
                at += 1 - change
        return Aligned("".join(chars), spans)

    def _span_before(self, at: int) -> Span:
        return self.spans[at - 1] if at else self.span(0, 0)

"""What each group of a mix gave to a training run, and how well the result fits it."""

from collections.abc import Iterator
from dataclasses import replace

from tokkit.support.progress import GroupSummary, Summary
from tokkit.tokenizer import Tokenizer
from tokkit.training.mix import Mix

SAMPLE_BYTES = 1 << 20


class _Sample:
    """Counts a group's texts, and keeps every `stride`th. The stride doubles when it is full."""

    def __init__(self) -> None:
        self.texts = self.bytes = self.kept_bytes = 0
        self.stride = 1
        self.kept: list[str] = []

    def add(self, text: str) -> None:
        if self.texts % self.stride == 0:
            self.kept.append(text[: SAMPLE_BYTES // 16])  # so that no one text fills it
            self.kept_bytes += len(self.kept[-1].encode())
            if self.kept_bytes > SAMPLE_BYTES:
                self.kept, self.stride = self.kept[::2], self.stride * 2
                self.kept_bytes = sum(len(each.encode()) for each in self.kept)
        self.texts += 1
        self.bytes += len(text.encode())


class WatchedMix(Mix):
    """A mix that keeps a sample of each group, since its texts cannot be read a second time."""

    def __init__(self, mix: Mix) -> None:
        super().__init__(mix.groups, weights=mix.weights, max_bytes=mix.max_bytes, seed=mix.seed)
        self._mix = mix
        self._samples: dict[str, _Sample] = {}

    def labelled(self) -> Iterator[tuple[str, str]]:
        self._samples = {group: _Sample() for group in self.groups}
        for group, text in self._mix.labelled():
            self._samples[group].add(text)
            yield group, text

    def summary(self, tokenizer: Tokenizer, reported: Summary | None, threads: int) -> Summary:
        """The trainer's summary with the groups added. If it gave none, one from the samples."""
        total = sum(sample.bytes for sample in self._samples.values())
        groups, all_tokens = {}, 0.0
        for group, sample in self._samples.items():
            tokens = len(tokenizer.encode_flat(sample.kept, threads=threads)[0])
            all_tokens += tokens * sample.bytes / max(sample.kept_bytes, 1)
            groups[group] = GroupSummary(
                texts=sample.texts,
                bytes=sample.bytes,
                share=sample.bytes / max(total, 1),
                bytes_per_token=sample.kept_bytes / tokens if tokens else 0.0,
            )
        texts = sum(group.texts for group in groups.values())
        estimated = Summary(texts=texts, bytes=total, tokens=round(all_tokens), left_out=None)
        return replace(reported or estimated, groups=groups)

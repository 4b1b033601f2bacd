"""What each name in `tokenizer.ggml.pre` stands for. The file holds the name and no pattern."""

import re
from dataclasses import dataclass
from typing import Literal

from tokkit.plugin import (
    ByteLevel,
    Digits,
    Pattern,
    PrefixSpace,
    Punctuation,
    Split,
    Splitter,
    named_splits,
)


@dataclass(frozen=True)
class Pre:
    """The original tokenizer's pipeline."""

    steps: tuple[str | Splitter, ...]
    """A string is an Oniguruma regex, whose matches are cut out. `ByteLevel` may be left off."""
    nfc: bool = False
    whole_words: bool = False
    """tokenizers' `ignore_merges`."""
    adds_bos: bool = False
    """Where the file does not say."""
    spelling: Literal["bytes", "characters"] = "bytes"
    """Characters go with `▁` for a space, and with byte fallback."""

    @property
    def splitters(self) -> tuple[Splitter, ...]:
        steps = self.steps if ByteLevel() in self.steps else (*self.steps, ByteLevel())
        return tuple(Split(Pattern(s, "oniguruma")) if isinstance(s, str) else s for s in steps)


def _any_of(ranges: str) -> str:
    """A class from code points in hexadecimal, which no editor normalizes."""
    return "[" + re.sub(r"\w+", r"\\x{\g<0>}", ranges).replace(" ", "") + "]"


_GPT2, _LLAMA3, _QWEN2, _QWEN35, _O200K, _TEKKEN, _KIMI = (
    Pattern.named(name).source
    for name in ("gpt2", "llama3", "qwen2", "qwen35", "o200k", "tekken", "kimi")
)
_SUFFIX = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_OTHER = r" ?[^\s\p{L}\p{N}]+"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UP_TO_3 = r"\p{N}{1,3}"
_TRIPLES = "[0-9][0-9][0-9]"
_BLOOM = r" ?[^(\s|.,!?…。，、।۔،)]+"
_DEEPSEEK_V3 = named_splits("deepseek")
_DEEPSEEK_WIDE = _any_of("4E00-9FA5 800-4E00 AC00-D7FF") + "+"
_SPARK = (
    r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+|[\r\n]|"
    r"\s+(?!\S)|\s+"
)
_DEEPSEEK_LETTERS = _any_of(
    "41-5A 61-7A B5 C0-D6 D8-F6 F8-1BA 1BC-1BF 1C4-293 295-2AF 370-373 376 377 37B-37D 37F 386 "
    "388-38A 38C 38E-3A1 3A3-3F5 3F7-481 48A-52F 531-556 10A0-10C5 13A0-13F5 13F8-13FD 1C90-1CBA "
    "1CBD-1CBF 1D00-1D2B 1D6B-1D77 1D79-1D9A 1E00-1F15 1F18-1F1D 1F20-1F45 1F48-1F4D 1F50-1F57 "
    "1F59 1F5B 1F5D 1F5F-1F7D 1F80-1FB4 1FB6-1FBC 1FBE 1FC2-1FC4 1FC6-1FCC 1FD0-1FD3 1FD6-1FDB "
    "1FE0-1FEC 1FF2-1FF4 1FF6-1FFC 2102 2107 210A-2113 2115 2119-211D 2124 2126 2128 212A-212D "
    "212F-2134 2139 213C-213F 2145-2149 214E 2183 2184 2C00-2C7B 2C7E-2CE4 2CEB-2CEE 2CF2 2CF3 "
    "A640-A66D A680-A69B A722-A76F A771-A787 A78B-A78E AB70-ABBF FB00-FB06 FB13-FB17 FF21-FF3A "
    "FF41-FF5A 10400-1044F 104B0-104D3 104D8-104FB 10C80-10CB2 10CC0-10CF2 118A0-118DF "
    "1E900-1E943 "
)
_DEEPSEEK_SIGNS = _any_of("21-2F 3A-7E FF01-FF0F FF1A-FF5E 2018-201F 3000-3002")
_DEEPSEEK_LLM = r"[\r\n]", rf"\s?{_DEEPSEEK_LETTERS}+", rf"\s?{_DEEPSEEK_SIGNS}+", r"\s+$"
_YOUTU_SCRIPTS = "|".join(
    f"{_any_of(ranges)}+"
    for ranges in (
        "FF01 2026 201C 201D 2018 2019 2014 FF1A FF1B FF0C 3001-303F FE30-FE4F",
        "3105-312F",
        "4E00-9FA5 3040-309F 30A0-30FF",
    )
)
_YOUTU_WORDS = _O200K.replace(_UP_TO_3, r"\p{N}")
_LINE_ENDS = Split(Pattern(r"(?:\r?\n)+(?!\r?\n)", "oniguruma"), "merged_with_next")
_PUNCTUATION = Punctuation("contiguous")
_FALCON = _PUNCTUATION, _GPT2, ByteLevel()
"""For the steps after these, the bytes that are spelled ² ³ ¹ ¼ ½ and ¾ are digits."""
_HALVING_SPACES = "".join(rf"\s{{{1 << power}}}(?!\S)|" for power in range(9, 1, -1))
_EACH_DIGIT = Digits(individual=True)

_FAMILIES = {
    "gpt-2 phi-2 jina-es jina-de jina-v2-es jina-v2-de jina-v2-code roberta-bpe "
    "a.x-4.0 mellum exaone4 jais trillion granite-docling": Pre((_GPT2,)),
    "mpt olmo modern-bert": Pre((_GPT2,), nfc=True),
    "starcoder refact smollm codeshell exaone mellum2": Pre((_EACH_DIGIT, _GPT2)),
    "minerva-7b": Pre((PrefixSpace(), _GPT2)),
    "command-r": Pre((_EACH_DIGIT, _GPT2), nfc=True),
    "falcon": Pre((*_FALCON, Digits(), _TRIPLES)),
    "falcon3": Pre((*_FALCON, _EACH_DIGIT), whole_words=True, adds_bos=True),
    "falcon-h1": Pre((_PUNCTUATION, _TEKKEN), whole_words=True, adds_bos=True),
    "default": Pre((r"[\p{P}$+<=>^~|]+", _GPT2, r"\p{N}+", _TRIPLES)),
    "llama3 llama-v3 llama-bpe midm-2.0 lfm2 jina-v5-nano": Pre(
        (_LLAMA3,), whole_words=True, adds_bos=True
    ),
    "dbrx smaug-bpe chatglm-bpe": Pre((_LLAMA3,)),
    "glm4 glm5": Pre((_LLAMA3,), whole_words=True),
    "qwen2 deepseek-r1-qwen f2llmv2": Pre((_QWEN2,), nfc=True),
    "stablelm2 hunyuan solar-open grok-2 kormo megrez domyn-edge bailingmoe bailingmoe2 "
    "llada-moe": Pre((_QWEN2,)),
    "qwen35": Pre((_QWEN35,), nfc=True),
    "gpt-4o llama4 inkling2 granite-embed-multi-97m": Pre((_O200K,), whole_words=True),
    "kanana2 talkie minimax-m2 gigachat": Pre((_O200K,)),
    "tekken pixtral": Pre((_TEKKEN,), whole_words=True, adds_bos=True),
    "tekken-num3": Pre(
        (_TEKKEN.replace(r"|\p{N}|", r"|\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))|\p{N}{1,2}|"),),
        whole_words=True,
        adds_bos=True,
    ),
    "kimi-k2": Pre((_KIMI,), whole_words=True),
    "deepseek-coder": Pre((r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _DEEPSEEK_WIDE, _EACH_DIGIT)),
    "deepseek-llm": Pre((*_DEEPSEEK_LLM, _DEEPSEEK_WIDE, _EACH_DIGIT)),
    "deepseek-v3 hunyuan-dense joyai-llm hy_v4": Pre(_DEEPSEEK_V3),
    "spark2_5": Pre((*_DEEPSEEK_V3[:2], _SPARK, _EACH_DIGIT)),
    "bloom poro-chat gpt3-finnish": Pre((_BLOOM,)),
    "viking": Pre((_BLOOM, _EACH_DIGIT)),
    "seed-coder": Pre((rf"{_SUFFIX}|{_LEAD}\p{{L}}+|\p{{N}}|{_OTHER}|{_SPACES}",)),
    "ufakzeka": Pre((_QWEN2.removeprefix(f"{_SUFFIX}|"),)),
    "laguna": Pre((_LINE_ENDS, _QWEN2)),
    "minicpm5": Pre((_UP_TO_3, _LLAMA3.replace(_UP_TO_3, r"\p{N}+")), whole_words=True),
    "k2-horizon": Pre((_LLAMA3.replace(r"\p{L}+", r"[\p{L}\p{M}\x{200C}\x{200D}]+"),)),
    "jais-2": Pre((_LLAMA3.replace(r"\s+(?!\S)|\s+", rf"{_HALVING_SPACES}\s{{1,2}}(?!\S)|\s"),)),
    "exaone-moe": Pre(
        (
            rf"{_SUFFIX}|{_LEAD}(?:\p{{L}}\p{{M}}*(?: \p{{L}}\p{{M}}*)*)+|\p{{N}}|"
            rf"{_OTHER}[\r\n/]?|\s*[\r\n]|\s+(?!\S)|\s+",
        )
    ),
    "tiny_aya cohere2moe": Pre((r"\d{1,3}(?=(?:\d{3})*\b)", _O200K)),
    "youtu": Pre((rf"\p{{Hangul}}+|{_YOUTU_SCRIPTS}", _YOUTU_WORDS), whole_words=True),
    "gemma4 granite-embed-multi-311m": Pre((), adds_bos=True, spelling="characters"),
    "sarvam-moe": Pre((), spelling="characters"),
}

PRES = {name: pre for names, pre in _FAMILIES.items() for name in names.split()}

IN_LLAMA_CPP = {
    "falcon": Pre((_PUNCTUATION, _GPT2, _TRIPLES)),
    "falcon3": PRES["llama3"],
    "falcon-h1": PRES["llama3"],
    "pixtral": PRES["llama3"],  # in older versions
    "gigachat": PRES["gpt-2"],
    "minerva-7b": PRES["starcoder"],
    "deepseek-llm": Pre((*_DEEPSEEK_LLM, _DEEPSEEK_WIDE, r"\p{N}+")),
    "laguna": Pre((r"[^\n]+|\n+", _QWEN2)),
    "youtu": Pre((f"{_any_of('AC00-D7A3 3131-318E')}+|{_YOUTU_SCRIPTS}", _YOUTU_WORDS)),
}
"""The names for which llama.cpp runs other steps than the original does."""

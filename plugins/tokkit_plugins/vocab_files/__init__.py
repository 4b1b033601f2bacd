"""The formats that are lists in text files: GPT-2's, BERT's and subword-nmt's."""

from tokkit.plugin import Format, hookimpl
from tokkit_plugins.vocab_files.bert import BertFormat
from tokkit_plugins.vocab_files.gpt2 import Gpt2Format
from tokkit_plugins.vocab_files.subword_nmt import SubwordNmtFormat


@hookimpl
def tokkit_formats() -> list[Format]:
    return [Gpt2Format(), BertFormat(), SubwordNmtFormat()]

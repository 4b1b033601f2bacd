"""The tokenizer classes of transformers 5: which one a folder gets, and what each assumes."""

from collections.abc import Mapping
from dataclasses import field, replace

from tokkit.support.frozen import frozen

ROLES = tuple(f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"))
"""In the order in which transformers gives ids to tokens that have none."""


@frozen(kw_only=True)
class TokenizerClass:
    """What a class adds to its files."""

    name: str = ""
    """As the folder names it, or its model type."""
    family: str
    """Whose pipeline it builds. "generic" takes the file's, and "unknown" may do anything."""
    roles: Mapping[str, str | None] = field(default_factory=dict)
    """Its default token for each role."""
    template: tuple[str, str] | None = None
    """For one text and for a pair, in roles, where the class sets its own."""
    heeds: tuple[str, ...] = ()
    """The keys of tokenizer_config.json by which it changes its pipeline."""
    token_types: bool = False
    """Whether its model takes `token_type_ids`."""
    pads_left: bool = False
    """Whether it pads on the left by default."""
    mask_takes_space: bool = False
    """Whether its mask token takes in the whitespace before it."""


def _roles(**tokens: str | None) -> dict[str, str | None]:
    return {f"{role}_token": token for role, token in tokens.items()}


_END = "<|endoftext|>"
_PREFIX = ("add_prefix_space",)
_BRACKETS = _roles(unk="[UNK]", sep="[SEP]", pad="[PAD]", cls="[CLS]", mask="[MASK]")
_ANGLES = _roles(
    bos="<s>", eos="</s>", unk="<unk>", sep="</s>", pad="<pad>", cls="<s>", mask="<mask>"
)
_TYPED_PAIR = ("cls A sep", "cls A sep B:1 sep:1")

GENERIC = TokenizerClass(family="generic")
BERT = TokenizerClass(
    family="bert",
    roles=_BRACKETS,
    template=_TYPED_PAIR,
    heeds=("do_lower_case", "strip_accents", "tokenize_chinese_chars"),
    token_types=True,
)
GPT2 = TokenizerClass(
    family="gpt2", roles=_roles(bos=_END, eos=_END, unk=_END, pad=None), heeds=_PREFIX
)
_ROBERTA = replace(
    GPT2, family="roberta", roles=_ANGLES, template=("cls A sep", "cls A sep sep B sep")
)
_QWEN2 = replace(GPT2, family="qwen2", roles=_roles(eos=_END, unk=_END, pad=_END))
_XLM_R = TokenizerClass(
    family="xlm-roberta",
    roles=_ANGLES,
    template=("bos A eos", "bos A eos eos B eos"),
    heeds=_PREFIX,
)
_T5 = TokenizerClass(
    family="t5",
    roles=_roles(eos="</s>", unk="<unk>", pad="<pad>"),
    template=("A eos", "A eos B eos"),
)
_LLAMA = TokenizerClass(
    family="llama", roles=_roles(bos="<s>", eos="</s>", unk="<unk>"), heeds=_PREFIX, pads_left=True
)
_DEBERTA_V2 = TokenizerClass(
    family="deberta-v2",
    roles=_BRACKETS | _roles(bos="[CLS]", eos="[SEP]"),
    template=_TYPED_PAIR,
    heeds=(*_PREFIX, "do_lower_case", "split_by_punct"),
    token_types=True,
)
MARIAN = replace(_T5, family="marian", template=("A eos", "A B eos"))
# tokkit runs these from their tokenizer.json alone.
_OTHER = TokenizerClass(family="other", heeds=_PREFIX)

# Each class, with the names that it goes by, and then the model types that imply it.
_TABLE = (
    (
        GENERIC,
        "PreTrainedTokenizer TokenizersBackend PythonBackend Bloom Auto",
        "llama bloom falcon aria flex_olmo glm glm4 glm4_moe glm4_moe_lite glm4v glm4v_moe "
        "got_ocr2 gpt_bigcode granite granitemoe granitemoehybrid granitemoeshared kimi_k25 "
        "kimi_linear kosmos-2 ministral ministral3 mistral mistral3 mixtral nystromformer olmo2 "
        "olmo3 persimmon pix2struct pixtral stablelm umt5 voxtral xlm-roberta-xl arctic jamba "
        "molmo molmo2 nemotron ernie4_5 ernie4_5_moe phi3 phi3_v phimoe llava llava_next vipllava "
        "minicpm3 minicpmv internlm2 internlm3 minimax_m2 fuyu modernbert modernbert-decoder "
        "smolvlm hyperclovax",
    ),
    (
        BERT,
        "Bert ConvBert Electra LayoutLM Lxmert MobileBert SqueezeBert DPRContextEncoder "
        "DPRQuestionEncoder DPRReader",
        "bert align blip chinese_clip convbert dpr electra ernie flava git layoutlm lxmert "
        "distilbert megatron-bert mobilebert nomic_bert squeezebert vilt visual_bert",
    ),
    (replace(BERT, token_types=False), "DistilBert", ""),
    (
        replace(
            BERT,
            roles=_ANGLES | _roles(unk="[UNK]"),
            template=_ROBERTA.template,
            token_types=False,
            mask_takes_space=True,
        ),
        "MPNet",
        "mpnet",
    ),
    (GPT2, "GPT2 CodeGen", "gpt2 codegen dbrx gpt_neo gptj opt phi starcoder2"),
    (
        _ROBERTA,
        "Roberta Bart Longformer LED Mvp",
        "roberta bart clap data2vec-text ibert led lilt longformer mvp roberta-prelayernorm",
    ),
    (
        TokenizerClass(
            family="clip",
            roles=_roles(bos="<|startoftext|>", eos=_END, unk=_END, pad=_END),
            template=_XLM_R.template,
        ),
        "CLIP",
        "clip aimv2 clipseg groupvit omdet-turbo oneformer owlv2 owlvit sam3 sam3_video xclip",
    ),
    (_QWEN2, "Qwen2", "qwen2 qwen2_moe qwen2_vl qwen2_5_vl qwen3 qwen3_moe qwen3_next qwen3_vl"),
    (replace(_QWEN2, family="qwen3.5"), "Qwen3_5", "qwen3_5 qwen3_5_moe qwen3_5_moe_text"),
    (
        replace(_OTHER, roles=_roles(bos=_END, eos=_END, unk=_END, pad="<|padding|>")),
        "GPTNeoX",
        "gpt_neox falcon_mamba mamba mamba2 mpt olmo olmoe rwkv",
    ),
    (replace(_OTHER, family="whisper", roles=GPT2.roles), "Whisper", "whisper"),
    (replace(_OTHER, roles=_DEBERTA_V2.roles, token_types=True), "Deberta", "deberta"),
    (_LLAMA, "Llama", "idefics idefics2"),
    (
        TokenizerClass(
            family="gemma",
            roles=_roles(bos="<bos>", eos="<eos>", unk="<unk>", pad="<pad>", mask="<mask>"),
            pads_left=True,
        ),
        "Gemma",
        "gemma gemma2 gemma3 gemma3_text gemma3n gemma3n_text recurrent_gemma t5gemma",
    ),
    (_T5, "T5 MT5", "t5 mt5 switch_transformers"),
    (
        TokenizerClass(
            family="albert",
            roles={**_DEBERTA_V2.roles, **_roles(unk="<unk>", pad="<pad>")},
            template=_TYPED_PAIR,
            heeds=(*_PREFIX, "do_lower_case", "keep_accents"),
        ),
        "Albert",
        "albert",
    ),
    (_XLM_R, "XLMRoberta", "xlm-roberta xmod"),
    (replace(_XLM_R, family="camembert", mask_takes_space=True), "Camembert", "camembert"),
    (_DEBERTA_V2, "DebertaV2", "deberta-v2"),
    (MARIAN, "Marian", "marian"),
)
BY_NAME = {name: known for known, names, _ in _TABLE for name in names.split()}
BY_MODEL_TYPE = {name: known for known, _, types in _TABLE for name in types.split()}

# transformers has no class on record for these, so the one that the folder names is taken.
_UNLISTED_TYPES = ("llama", "bloom", "falcon")
# For these it distrusts the class that the folder names.
_OVERRULING_TYPES = ("qwen2", "qwen3_5", "qwen3_5_moe", "qwen3_5_moe_text")


def named_class(name: str) -> TokenizerClass:
    """What transformers' class of this name adds. One that tokkit lacks has the family
    "unknown"."""
    short = name.removesuffix("Fast")
    known = BY_NAME.get(short) or BY_NAME.get(short.removesuffix("Tokenizer"))
    return replace(known or TokenizerClass(family="unknown"), name=name)


def chosen_class(name: str | None, model_type: str | None, has_code: bool) -> TokenizerClass | None:
    """The class that `AutoTokenizer` takes, or None if the folder gives no hint."""
    if model_type:
        implied = BY_MODEL_TYPE.get(model_type, TokenizerClass(family="unknown"))
        is_generic = implied is GENERIC and model_type not in _UNLISTED_TYPES
        if not name or (not has_code and (is_generic or model_type in _OVERRULING_TYPES)):
            return replace(implied, name=f"the model type {model_type!r}")
    return named_class(name) if name else None

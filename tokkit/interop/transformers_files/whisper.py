"""Whisper's template, which its class builds from the language and the task."""

from dataclasses import replace

from tokkit.errors import ConfigError
from tokkit.interop.transformers_files.folder import ModelFolder
from tokkit.spec import Spec
from tokkit.stages.template import TemplatePart

_LANGUAGES = (
    "afrikaans:af albanian:sq amharic:am arabic:ar armenian:hy assamese:as azerbaijani:az "
    "bashkir:ba basque:eu belarusian:be bengali:bn bosnian:bs breton:br bulgarian:bg burmese:my "
    "cantonese:yue castilian:es catalan:ca chinese:zh croatian:hr czech:cs danish:da dutch:nl "
    "english:en estonian:et faroese:fo finnish:fi flemish:nl french:fr galician:gl georgian:ka "
    "german:de greek:el gujarati:gu haitian:ht haitian_creole:ht hausa:ha hawaiian:haw hebrew:he "
    "hindi:hi hungarian:hu icelandic:is indonesian:id italian:it japanese:ja javanese:jw "
    "kannada:kn kazakh:kk khmer:km korean:ko lao:lo latin:la latvian:lv letzeburgesch:lb "
    "lingala:ln lithuanian:lt luxembourgish:lb macedonian:mk malagasy:mg malay:ms malayalam:ml "
    "maltese:mt mandarin:zh maori:mi marathi:mr moldavian:ro moldovan:ro mongolian:mn myanmar:my "
    "nepali:ne norwegian:no nynorsk:nn occitan:oc panjabi:pa pashto:ps persian:fa polish:pl "
    "portuguese:pt punjabi:pa pushto:ps romanian:ro russian:ru sanskrit:sa serbian:sr shona:sn "
    "sindhi:sd sinhala:si sinhalese:si slovak:sk slovenian:sl somali:so spanish:es sundanese:su "
    "swahili:sw swedish:sv tagalog:tl tajik:tg tamil:ta tatar:tt telugu:te thai:th tibetan:bo "
    "turkish:tr turkmen:tk ukrainian:uk urdu:ur uzbek:uz valencian:ca vietnamese:vi welsh:cy "
    "yiddish:yi yoruba:yo "
)
_CODES = dict(item.replace("_", " ").split(":") for item in _LANGUAGES.split())


def with_whisper_prefix(spec: Spec, folder: ModelFolder) -> Spec:
    """The file's own template stays unless the config speaks of what goes in it."""
    if not {"language", "task", "predict_timestamps"} & folder.config.keys():
        return spec
    language = folder.get("language", str, "").lower()
    names = ["startoftranscript", _CODES.get(language, language), folder.get("task", str)]
    if not folder.get("predict_timestamps", bool):
        names.append("notimestamps")
    ids = {token.content: token.id for token in spec.added_tokens}
    try:
        prefix = [TemplatePart(ids=(ids[f"<|{name}|>"],)) for name in names if name]
        end = TemplatePart(ids=(ids["<|endoftext|>"],))
    except KeyError as error:
        raise ConfigError(
            f"Its language and task need the token {error}, which it lacks."
        ) from None
    first = (*prefix, TemplatePart("A"))
    pair = (*first, TemplatePart("B", type_id=1), replace(end, type_id=1))
    return replace(spec, template=replace(spec.template, single=(*first, end), pair=pair))

"""Chat templates in the styles of well-known models, and small tokenizers for them."""

from dataclasses import replace
from functools import cache

import support
import tokkit
from tokkit.stages.added_tokens import AddedToken

TEMPLATES = {
    "chatml": """
{%- for m in messages %}
{{- '<|im_start|>' + m.role + '\\n' + m.content + '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}""",
    "phi": """
{%- for m in messages %}{{ '<|' + m['role'] + '|>\\n' + m['content'] + '<|end|>\\n' }}{% endfor %}
{%- if add_generation_prompt %}{{ '<|assistant|>\\n' }}{% else %}{{ eos_token }}{% endif %}""",
    "llama": """
{%- macro head(who) %}<|head|>{{ who }}<|/head|>{{ '\\n\\n' }}{% endmacro %}
{{- bos_token ~ head('system') }}Year: {{ strftime_now('%Y') }} {{ note | default('') }}
{%- for tool in tools or [] %}{{ tool | tojson(indent=4) }}{% endfor %}
{%- if messages[0].role == 'system' %}
    {{- messages[0].content | trim }}
    {%- set messages = messages[1:] %}
{%- endif %}<|eot|>
{%- for m in messages %}
    {{- head('ipython' if m.role == 'tool' else m.role) }}
    {%- if 'tool_calls' in m %}
        {%- set call = m.tool_calls[0].function %}
        {{- '{"name": "' + call.name + '", "parameters": ' + call.arguments | tojson + '}' }}
    {%- else %}{{ m.content | trim }}{% endif %}<|eot|>
{%- endfor %}
{%- if add_generation_prompt %}{{ head('assistant') }}{% endif %}""",
    "gemma": """
{{- bos_token }}
{%- set first = messages[0].content + '\\n\\n' if messages[0].role == 'system' else '' %}
{%- for m in messages if m.role != 'system' %}
    {%- set who = 'model' if m.role == 'assistant' else m.role %}
    {{- '<start_of_turn>' + who + '\\n' + (first if loop.first else '') }}
    {%- if m.content is string %}{{ m.content | trim }}
    {%- else %}
        {%- for part in m.content %}
            {{- '<image>' if part.type == 'image' else part.text | trim }}
        {%- endfor %}
    {%- endif %}
    {{- '<end_of_turn>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<start_of_turn>model\\n' }}{% endif %}""",
    "mistral": """
{%- set asked = messages | selectattr('role', 'equalto', 'user') | list %}
{{- bos_token }}
{%- for m in messages %}
    {%- if m.role == 'system' %}{% continue %}{% endif %}
    {%- if m.role == 'user' %}
        {%- set is_last = m is sameas asked[-1] %}
        {%- if tools and is_last %}[TOOLS] {{ tools | map('tojson') | join(', ') }}[/TOOLS]
        {%- endif %}
        {%- set rules = messages[0].content if is_last and messages[0].role == 'system' else '' %}
        {{- '[INST] {}{}[/INST]'.format(rules, m.content) }}
    {%- elif m.tool_calls is defined %}
        {{- '[CALLS] ' + (m.tool_calls[0].function | tojson)[:-1] + ', "id": 1}' + eos_token }}
    {%- elif m.role == 'assistant' %}{{ ' ' + m.content | trim + eos_token }}
    {%- elif m.role == 'tool' %}{{ '[RESULTS] %s[/RESULTS]' % m.content }}
    {%- else %}{{ raise_exception('Unknown role: ' + m.role) }}{% endif %}
{%- endfor %}""",
    "thinking": """
{%- for m in messages %}
    {%- set said = m.content | default('') %}
    {{- '<|im_start|>' + m.role + '\\n' }}
    {%- if m.role == 'assistant' and '</think>' in said %}
        {%- set thought = said.split('</think>')[0].split('<think>')[-1].strip('\\n') %}
        {%- set said = said.split('</think>')[-1].lstrip('\\n') %}
        {%- if loop.last %}{{ '<think>\\n' + thought + '\\n</think>\\n\\n' }}{% endif %}
    {%- elif m.reasoning_content %}{{ '<think>\\n' + m.reasoning_content + '\\n</think>\\n\\n' }}
    {%- endif %}
    {{- said }}
    {%- for call in m.tool_calls %}<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}
    {{- '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\\n<think>\\n' }}{% endif %}""",
}
SPECIAL = [
    *("<s>", "</s>", "<|im_start|>", "<|im_end|>", "<|system|>", "<|user|>", "<|assistant|>"),
    *("<|end|>", "<|head|>", "<|/head|>", "<|eot|>", "[INST]", "[/INST]"),
]
UNMARKED = [
    *("<start_of_turn>", "<end_of_turn>", "<image>", "<think>", "</think>", "<tool_call>"),
    *("</tool_call>", "[TOOLS]", "[/TOOLS]", "[CALLS]", "[RESULTS]", "[/RESULTS]", "<|fim|>"),
]
CONTROLS = SPECIAL + UNMARKED
ORDINARY = ["    ", "\n\n", "<table>", "<b>", "Year", "<<"]

TOOLS = [{"type": "function", "function": {"name": "tide", "description": "Höhe <in> m & cm"}}]
CALL = {"type": "function", "function": {"name": "tide", "arguments": {"port": "Brest"}}}


def turns(*contents):
    return [
        {"role": "assistant" if at % 2 else "user", "content": content}
        for at, content in enumerate(contents)
    ]


@cache
def tokenizer(algorithm="bbpe", normalizers=(), **flags):
    """It has every template, by name. `flags` are those of each control token."""
    spec = support.trained(algorithm, vocab_size=900).spec
    tokens = {token.content: token for token in spec.added_tokens}
    for id, content in enumerate(CONTROLS + ORDINARY, len(spec.pieces)):
        id = spec.model.ids.get(content, id)
        own = flags if content in CONTROLS else {}
        tokens[content] = AddedToken(id, content, special=content in SPECIAL, **own)
    metadata = {"chat_template": TEMPLATES, "roles": {"bos_token": "<s>", "eos_token": "</s>"}}
    spec = replace(spec, normalizers=(*normalizers, *spec.normalizers), metadata=metadata)
    return tokkit.Tokenizer(replace(spec, added_tokens=tuple(tokens.values())))


def controls_in(tok, ids):
    return [tok.spec.pieces[id] for id in ids if tok.spec.pieces[id] in CONTROLS]

import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
import tokenizers

import tokkit
from support import gguf_files, trained
from support.model_folders import auto, bare_folder, spm_bytes, whole_folder, write
from tokkit import plugin
from tokkit.cli.app import run
from tokkit.storage.tokkit_file import TokkitFormat

pytest.importorskip("transformers")
pytestmark = pytest.mark.usefixtures("few_probes", "library")


def statuses(report):
    return {result.subject.partition(" in ")[0]: result.status for result in report.results}


def edit(path, change):
    document = json.loads(path.read_text("utf-8"))
    change(document)
    path.write_text(json.dumps(document), "utf-8")


@pytest.fixture
def gpt2(tmp_path):
    folder = whole_folder(tmp_path / "model", "GPT2")
    return write(folder, tokenizer_config={"tokenizer_class": "GPT2Tokenizer"})


@pytest.fixture
def split_digits(gpt2):
    """As SmolLM2: the file splits digits, and its class does not."""

    def change(document):
        stages = [{"type": "Digits", "individual_digits": True}, document["pre_tokenizer"]]
        document["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": stages}

    edit(gpt2 / "tokenizer.json", change)
    return gpt2


@pytest.mark.parametrize("name", ["GPT2", "Bert", "XLMRoberta"])
def test_copies_that_differ_only_by_design_agree(tmp_path, name):
    config = {"tokenizer_class": f"{name}Tokenizer", "do_lower_case": name == "Bert"}
    write(whole_folder(tmp_path, name), tokenizer_config=config)
    report = tokkit.audit(tmp_path)
    assert report.ok, str(report)
    assert [result.status for result in report.results] == ["pass"] * 3, str(report)


def test_a_class_that_rebuilds_the_pipeline_is_found(split_digits, capsys):
    report = tokkit.audit(split_digits, texts=iter(["a  1"]))
    assert statuses(report) == {
        "tokenizer.json": "pass",
        "vocab.json": "fail",
        "AutoTokenizer": "fail",
    }
    cause = report.differences[-1]
    assert (cause.stage, cause.subject) == ("splitter", "AutoTokenizer")
    assert str(report).count("Only A has the splitter digits") == 1
    exec(cause.snippet, {})
    assert capsys.readouterr().out.splitlines() == [str(list(x.ids)) for x in cause.answers]


def test_the_command_and_its_report_forms(split_digits, tmp_path, capsys):
    write(split_digits, config={"vocab_size": 10})
    page, junit = tmp_path / "a.html", tmp_path / "a.xml"
    assert run(["audit", str(split_digits), "--json", f"--html={page}", f"--junit={junit}"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert (report["kind"], report["advice"][0]["name"]) == ("audit", "ids-beyond-vocab-size")
    assert "ids-beyond-vocab-size" in page.read_text("utf-8")
    assert ElementTree.parse(junit).find("testsuite").get("failures") == "2"
    assert run(["audit", str(split_digits), f"--html={split_digits / 'merges.txt'}"]) == 2
    assert (split_digits / "merges.txt").read_text("utf-8").startswith("#version")


def test_a_token_that_only_the_settings_add_is_found(gpt2):
    write(gpt2, tokenizer_config={"tokenizer_class": "GPT2Tokenizer", "pad_token": "<|end|>"})
    (cause,) = tokkit.audit(gpt2).differences
    assert (cause.subject, cause.minimal) == ("tokenizer.json", "<|end|>")


def test_a_bare_model_is_compared_on_what_it_holds(tmp_path):
    (tmp_path / "a.model").write_bytes(spm_bytes("XLMRoberta"))
    tok = tokkit.load(tmp_path / "a.model", add_bos=True).with_tokens(["<|end|>"], special=True)
    tok.save(tmp_path / "a.tokkit")
    report = tokkit.audit(tmp_path)
    assert report.ok, str(report)
    assert "holds no added tokens or template" in str(report)
    (tmp_path / "a.model").write_bytes(spm_bytes("XLMRoberta", 500))
    assert tokkit.audit(tmp_path).has_failed


def test_a_shift_by_an_unknown_class_is_no_disagreement(tmp_path):
    write(whole_folder(tmp_path, "XLMRoberta"), tokenizer_config={"tokenizer_class": "Other"})
    report = tokkit.audit(tmp_path)
    assert "only their pieces were compared" in str(report)
    assert not any("other ids" in cause.cause for cause in report.differences)


def test_nothing_compared_is_no_pass(tmp_path, capsys):
    trained("bbpe").save(tmp_path / "a.tokkit")
    assert run(["audit", str(tmp_path)]) == 2
    assert "No two copies were compared" in capsys.readouterr().out


def test_a_damaged_copy_is_named(gpt2):
    (gpt2 / "merges.txt").write_text("a b c d\n")
    report = tokkit.audit(gpt2)
    assert statuses(report)["vocab.json"] == "unsupported"
    assert "Not compared: vocab.json" in report.verdict


def test_a_file_is_held_to_its_owner(gpt2):
    report = tokkit.audit(gpt2 / "tokenizer.json")
    assert report.ok
    assert statuses(report) == {"tokenizer.json": "pass"}


def test_code_in_the_folder_is_never_run(tmp_path):
    mark = tmp_path / "ran"
    folder = bare_folder(tmp_path / "model", "GPT2")
    (folder / "own.py").write_text(f"open({str(mark)!r}, 'w')\nclass Own: pass\n")
    config = {"tokenizer_class": "Own", "auto_map": {"AutoTokenizer": ["own.Own", None]}}
    report = tokkit.audit(write(folder, tokenizer_config=config))
    assert not mark.exists()
    assert not report.ok
    assert "which was not run" in str(report)
    assert statuses(report)["AutoTokenizer"] == "unsupported"


class Owned(TokkitFormat):
    """A plugin's format, whose owner lowercases, and says so."""

    name = "owned"
    suffixes = (".owned",)
    folder_rank = 100

    def open_with_owner(self, request):
        tok = tokkit.Tokenizer(self.read(request))
        return plugin.Owner(library="peer 1", encode_batch=lambda texts: self.run(tok, texts))

    def run(self, tok, texts):
        return tok.encode_batch([text.replace("T", "t") for text in texts])

    def owner_differences(self, request):
        tok = tokkit.Tokenizer(request.spec)
        known = plugin.Difference(
            name="small-t",
            cause="It has no T.",
            aspect="ids",
            library="peer 1",
            example="T",
            explains=lambda found: found.actual == tok.encode(found.text.replace("T", "t")),
        )
        return [known]


def test_a_plugins_format_is_found_and_its_owner_is_run(tmp_path, register):
    register(Owned())
    tok = trained("bbpe")
    tok.save(tmp_path / "a.tokkit")
    tokkit.Tokenizer(replace(tok.spec, normalizers=[plugin.Lowercase()])).save(tmp_path / "b.owned")
    tok.save(tmp_path / "c.owned")
    report = tokkit.audit(tmp_path)
    found = {cause.subject: cause.name or cause.stage for cause in report.differences}
    assert found == {"b.owned": "normalizer", "c.owned in peer 1": "small-t"}


def test_an_owner_that_keeps_failing_is_no_pass(tmp_path, register):
    class Failing(Owned):
        def run(self, tok, texts):
            if texts:
                raise tokkit.UnsupportedError("It aborted.")
            return []

    register(Failing())
    trained("bbpe").save(tmp_path / "a.owned")
    report = tokkit.audit(tmp_path / "a.owned")
    assert not report.ok
    assert "It aborted." in str(report)


def advice_on(folder, **config):
    write(folder, tokenizer_config={"tokenizer_class": "PreTrainedTokenizerFast", **config})
    report = tokkit.audit(folder)
    assert report.ok, str(report)
    return {advice.name: advice.message for advice in report.advice}


@pytest.fixture
def plain(tmp_path):
    tok = trained("bbpe").with_tokens(["<s>", "</s>", "<|user|>"], special=True)
    bos = plugin.TemplatePart(ids=(tok.vocab["<s>"],))
    template = replace(tok.spec.template, single=(bos, plugin.TemplatePart("A")))
    tokkit.Tokenizer(replace(tok.spec, template=template)).save(tmp_path / "tokenizer.json")
    return tmp_path


def test_advice_on_padding_and_size(plain):
    size = tokkit.load(plain).vocab_size
    assert advice_on(write(plain, config={"vocab_size": size}), eos_token="</s>") == {}
    write(plain, config={"text_config": {"vocab_size": size - 1}})
    advice = advice_on(plain, eos_token="</s>", pad_token="</s>")
    assert advice.keys() == {"pad-is-eos", "ids-beyond-vocab-size"}
    assert '1 token: "<|user|>"' in advice["ids-beyond-vocab-size"]


def test_advice_on_dropped_bytes(plain):
    def rename(document):
        vocab = document["model"]["vocab"]
        vocab["spare"] = vocab.pop(plugin.spell_bytes(b"\x04"))

    edit(plain / "tokenizer.json", rename)
    assert '"\\u0004". ' in advice_on(plain)["dropped-bytes"]


@pytest.mark.parametrize(
    ("template", "name", "shown"),
    [
        ("<|user|>{{ messages[0].content }}</s>", None, ""),
        ("{{ bos_token }}<|user|>{{ messages[0].content }}", "doubled-bos", '"<s>"'),
        ("{{ '<|' + messages[1].role + '|>' }}", "control-token-missing", '"<|assistant|>"'),
        (
            "[INST]{% if tools %}<|call|>{% endif %}",
            "control-token-missing",
            '"<|call|>", "[INST]"',
        ),
        ("{{ raise_exception('No.') }}", "chat-template-fails", "No."),
    ],
)
def test_advice_on_the_chat_template(plain, template, name, shown):
    advice = advice_on(plain, bos_token="<s>", chat_template=template)
    assert list(advice) == ([name] if name else [])
    assert shown in advice.get(name, "")


def test_a_versioned_model_beside_the_plain_one_is_a_copy(tmp_path):
    trained("bpe").save(tmp_path / "tokenizer.model")
    trained("unigram").save(tmp_path / "tokenizer.model.v3")
    assert statuses(tokkit.audit(tmp_path))["tokenizer.model.v3"] == "fail"


def test_a_model_with_code_of_its_own_is_still_held_to_its_owner(gpt2):
    for name in "vocab.json", "merges.txt":
        (gpt2 / name).unlink()
    config = {"tokenizer_class": "Own", "auto_map": {"AutoTokenizer": ["own.Own", None]}}
    report = tokkit.audit(write(gpt2, tokenizer_config=config))
    assert statuses(report) == {"tokenizer.json": "pass", "AutoTokenizer": "unsupported"}
    assert report.ok


def test_auto_tokenizer_is_not_asked_for_a_gguf(tmp_path):
    gguf_files.write(tmp_path / "m.gguf", gguf_files.byte_level())
    write(tmp_path, config={"model_type": "gpt2"}, tokenizer_config={})
    assert "AutoTokenizer" not in str(tokkit.audit(tmp_path))


def test_a_folder_with_no_settings_need_not_open_in_auto_tokenizer(tmp_path):
    trained("bpe").save(tmp_path / "own.model")
    report = tokkit.audit(tmp_path)
    assert statuses(report)["AutoTokenizer"] == "unsupported"
    assert report.ok


def turns(ending):
    return "{% for m in messages %}{{ m.role }}: {{ m.content }}" + ending + "{% endfor %}"


@pytest.mark.parametrize(
    ("ending", "files", "is_endless"),
    [
        ("<|user|>", {}, True),
        ("\n<|user|>", {"config": ["</s>"]}, True),
        ("<|user|>", {"config": ["</s>", "<|user|>"], "generation_config": ["</s>"]}, True),
        ("<|user|>", {"config": ["</s>"], "generation_config": ["</s>", "<|user|>"]}, False),
        ("<|user|>", {"config": ["</s>", "<|user|>"]}, False),
        ("</s><|user|>", {}, False),
        ("{{ '</s>' if loop.last and m.role == 'assistant' else '<|user|>' }}", {}, False),
        ("\n", {}, False),
    ],
)
def test_advice_on_the_end_of_a_turn(plain, ending, files, is_endless):
    peer = auto(plain)
    for name, tokens in files.items():
        write(plain, **{name: {"eos_token_id": peer.convert_tokens_to_ids(tokens)}})
    advice = advice_on(plain, eos_token="</s>", chat_template=turns(ending))
    assert list(advice) == ["eos-does-not-end-turn"] * is_endless
    assert all('with "<|user|>", but eos_token is "</s>"' in text for text in advice.values())


@pytest.mark.parametrize("role", ["bos_token", "eos_token", "pad_token"])
@pytest.mark.parametrize("file", ["config", "generation_config", "text_config"])
def test_advice_on_the_id_of_a_role(plain, file, role):
    def advice_with(id):
        values = {f"{role}_id": id}
        write(plain, **{"config": {file: values}} if file == "text_config" else {file: values})
        return advice_on(plain, **{role: "<|user|>"})

    right, wrong = auto(plain).convert_tokens_to_ids(["<|user|>", "<s>"])
    assert advice_with(right) == {}
    shown = f'{role}_id {wrong} ("<s>"), but the tokenizer\'s {role} is "<|user|>"'
    assert shown in advice_with(wrong)["role-id-differs"]


def test_an_id_with_no_declared_role_need_only_have_a_token(plain):
    assert advice_on(write(plain, config={"eos_token_id": 5, "pad_token_id": -1})) == {}
    advice = advice_on(write(plain, config={"eos_token_id": 50256}))
    assert "eos_token_id 50256 (no token)" in advice["role-id-differs"]


@pytest.mark.parametrize("saved_as", [float, str])
def test_a_number_counts_however_it_was_saved(plain, saved_as):
    def advice_with(number):
        config = {"eos_token_id": [number(50256)], "vocab_size": number(5)}
        write(plain, config=config, added_tokens={"<s>": number(7)})
        return {advice.name: advice.message for advice in tokkit.audit(plain).advice}

    expected = advice_with(int)
    assert set(expected) == {"role-id-differs", "written-id-differs", "ids-beyond-vocab-size"}
    assert advice_with(saved_as) == expected


def test_a_role_whose_token_only_the_settings_add_is_no_contradiction(gpt2):
    write(gpt2, tokenizer_config={"tokenizer_class": "GPT2Tokenizer", "pad_token": "<|end|>"})
    id = auto(gpt2).pad_token_id
    write(gpt2, config={"pad_token_id": id}, added_tokens={"<|end|>": id})
    assert tokkit.audit(gpt2).advice == ()


def test_a_damaged_generation_config_is_named(plain):
    (plain / "generation_config.json").write_text("{")
    assert "The ids in generation_config.json were not checked" in str(tokkit.audit(plain))


PLACES = ["added_tokens_decoder", "added_tokens.json", "post_processor", "padding"]


@pytest.mark.parametrize("place", PLACES)
def test_advice_on_an_id_that_contradicts_the_vocabulary(plain, place):
    def advice_with(id):
        config = {}
        if place == "added_tokens_decoder":
            config[place] = {id: {"content": "<s>", "special": True}}
        elif place == "added_tokens.json":
            write(plain, added_tokens={"<s>": id})
        else:
            file = tokenizers.Tokenizer.from_file(str(plain / "tokenizer.json"))
            if place == "padding":
                file.enable_padding(pad_id=id, pad_token="<s>")
            else:
                file.post_processor = tokenizers.processors.TemplateProcessing(
                    "<s> $A", special_tokens=[("<s>", id)]
                )
            file.save(str(plain / "tokenizer.json"))
        return advice_on(plain, **config)

    right, wrong = auto(plain).convert_tokens_to_ids(["<s>", "</s>"])
    assert advice_with(right) == {}
    message = advice_with(wrong)["written-id-differs"]
    assert message.startswith(place)
    assert f'"<s>" the id {wrong} ("</s>") instead of {right}.' in message


def test_advice_on_a_new_token_under_an_id_that_is_taken(plain):
    id = auto(plain).convert_tokens_to_ids("</s>")
    write(plain, tokenizer_config={"added_tokens_decoder": {id: {"content": "<q>"}}})
    (advice,) = tokkit.audit(plain).advice
    assert f'gives "<q>" the id {id} ("</s>").' in advice.message

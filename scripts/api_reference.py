"""Writes docs/reference/api/ from the docstrings. It reads the source, and imports none of it."""

import re
from pathlib import Path

import griffe

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "docs" / "reference" / "api"
# A name that two of these export is described by the first.
PACKAGES = [
    "tokkit",
    "tokkit.corpus",
    "tokkit.vocab",
    "tokkit.stats",
    "tokkit.conformance",
    "tokkit.convert",
    "tokkit.drop_in",
    "tokkit.plugin",
]
NOTICE = "<!-- `make format` writes this page from the docstrings. Edit those. -->"
RETURNED = "## Returned types"
RETURNED_NOTE = "The calls and fields above give these. The package does not export their names."
MISSING = "NO DOCSTRING"
WIDTH = 100
Kind = griffe.ParameterKind


class StandardDecorators(griffe.Extension):
    """Has griffe read tokkit's own decorators as the standard ones that they stand in for."""

    def on_alias_instance(self, *, alias, **_):
        standard = {
            "frozen": "dataclasses.dataclass",
            "cached_property": "functools.cached_property",
        }
        if alias.name in standard and alias.parent.path not in PACKAGES:
            alias.target_path = standard[alias.name]


def public_names():
    """For each package, the object behind each name of its `__all__`."""
    extensions = griffe.load_extensions(StandardDecorators)
    root = griffe.load("tokkit", search_paths=[ROOT], extensions=extensions, allow_inspection=False)
    modules = [root.modules_collection[package] for package in PACKAGES]
    return {module: {name: target(module[name]) for name in module.exports} for module in modules}


def target(item):
    return item.final_target if item.is_alias else item


def prose(item):
    """The docstring as Markdown. Outside code spans, `<s>` and `*` are text."""
    parts = re.split(r"(`[^`]*`)", item.docstring.value if item.docstring else MISSING)
    parts[::2] = [re.sub(r"([*\\])", r"\\\1", part).replace("<", "&lt;") for part in parts[::2]]
    return "".join(parts)


def declaration(name, annotation, value):
    if annotation is None:
        return name if value is None else f"{name}={value}"
    return f"{name}: {annotation}" + ("" if value is None else f" = {value}")


def parameters(function, *, typed=True):
    shown, is_starred = [], False
    for given in function.parameters:
        stars = {Kind.var_positional: "*", Kind.var_keyword: "**"}.get(given.kind, "")
        if given.kind is Kind.keyword_only and not is_starred:
            shown.append("*")
        is_starred |= given.kind in (Kind.var_positional, Kind.keyword_only)
        if given.name not in ("self", "cls"):
            annotation = given.annotation if typed else None
            shown.append(
                declaration(stars + given.name, annotation, None if stars else given.default)
            )
    return shown


def call(name, items, returns=None):
    """A signature, on as few lines as fit."""
    end = f") -> {returns}" if returns else ")"
    if len(whole := f"{name}({', '.join(items)}{end}") <= WIDTH:
        return whole
    lines = [f"{name}(", "   "]
    for item in items:
        if len(lines[-1]) + len(item) + 2 > WIDTH and lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {item},"
    return "\n".join([*lines, end])


def summary(member):
    """One member, as an item of a list. A field's default is left to the constructor."""
    if member.is_function:
        code = f"{member.name}({', '.join(parameters(member))}) -> {member.returns}"
    else:
        is_constant = "instance-attribute" not in member.labels
        code = declaration(member.name, member.annotation, member.value if is_constant else None)
    labels = sorted(member.labels & {"abstractmethod", "classmethod", "staticmethod"})
    note = "".join(f" ({label.replace('method', ' method')})" for label in labels)
    return f"- `{code}`{note}: {' '.join(prose(member).split())}"


def members(cls, described):
    """The members to list. An override is left to the base, unless it has a docstring.

    A base with no entry lends its members; only its fields, if it extends a class that has one.
    """
    covered = [c for base in cls.mro() if base.path in described for c in (base, *base.mro())]
    known = {name for base in covered for name in base.members}
    found = {}
    for owner in [*(base for base in reversed(cls.mro()) if base not in covered), cls]:
        for name, member in owner.members.items():
            if name.startswith("_"):
                is_listed = member.docstring and name.endswith("__") and "init" not in name
            elif covered and owner is not cls:
                is_listed = "instance-attribute" in member.labels
            else:
                is_listed = member.docstring or name not in known
            if is_listed:
                found[name] = member
            known.add(name)
    return found


def ancestry(cls, listed, links):
    """The nearest base that has an entry, and the attributes of it that the class sets."""
    if cls.mro():
        bases = [links[base.path] for base in cls.mro() if base.path in links][:1]
    else:  # they are another library's
        bases = [f"`{base}`" for base in cls.bases if str(base) != "ABC"]
    settings = [
        f"`{name} = {member.value}`"
        for name, member in cls.members.items()
        if name not in listed and not name.startswith("_") and "class-attribute" in member.labels
    ]
    setting = f", with {', '.join(settings)}" if settings else ""
    return f"Extends {', '.join(bases)}{setting}." if bases else ""


def class_entry(name, cls, links, *, is_exported=True):
    listed, constructor = members(cls, links), ""
    init = next((c["__init__"] for c in (cls, *cls.mro()) if "__init__" in c.members), None)
    if init and is_exported:
        is_written = bool(init.lineno)  # a dataclass's types stand with its fields
        constructor = f"```\n{call(name, parameters(init, typed=is_written))}\n```"
    items = "\n".join(map(summary, sorted(listed.values(), key=lambda m: m.is_function)))
    return [constructor, prose(cls), ancestry(cls, listed, links), items]


def entry(name, item, links):
    if item.is_class:
        return class_entry(name, item, links)
    if item.is_function:
        return [f"```\n{call(name, parameters(item), item.returns)}\n```", prose(item)]
    return [prose(item)]


def returned_entry(name, item, links):
    if item.is_class:
        return class_entry(name, item, links, is_exported=False)
    return [f"```\n{name} = {item.value}\n```", prose(item) if item.docstring else ""]


def types_given_by(item, described):
    """tokkit's own classes and aliases in what `item`, or a listed member of it, gives."""
    for member in members(item, described).values() if item.is_class else [item]:
        annotation = member.returns if member.is_function else member.annotation
        for part in annotation.iterate(flat=True) if isinstance(annotation, griffe.Expr) else ():
            if isinstance(part, griffe.ExprName) and part.canonical_path.startswith("tokkit."):
                found = target(item.modules_collection[part.canonical_path])
                if found.is_class or not str(found.value).startswith("TypeVar"):
                    yield found


def returned_types(packages, exported):
    """For each package, the types without a public name that it is the first to lead to."""
    seen, returned = set(exported), {}
    for module, names in packages.items():
        pending, found = list(names.values()), []
        while pending:
            for item in types_given_by(pending.pop(), exported):
                if item.path not in seen:
                    seen.add(item.path)
                    found.append(item)
                    pending.append(item)
        returned[module] = sorted(found, key=lambda item: item.name)
    return returned


def groups(module):
    """The title that a comment in `__all__` puts before a name."""
    titled = re.findall(r'^    # (.+)\n    "(\w+)"', module["__all__"].source, re.MULTILINE)
    return {name: title for title, name in titled}


def pages():
    """The text of each page, by its path."""
    packages, homes = public_names(), {}
    for module, names in packages.items():
        for name, item in names.items():
            homes.setdefault(item.path, (module, name))
    links = {
        path: f"[`{name}`]({module.path}.md#{name.lower()})"
        for path, (module, name) in homes.items()
    }
    returned, written = returned_types(packages, homes), {}
    for module, names in packages.items():
        titles = groups(module)
        blocks = [f"# {module.path}", NOTICE, prose(module)]
        for name, item in names.items():
            if name in titles:
                blocks.append(f"## {titles[name]}")
            blocks.append(f"{'###' if titles else '##'} `{name}`")
            is_home = homes[item.path][0] is module
            blocks += entry(name, item, links) if is_home else [f"See {links[item.path]}."]
        if returned[module]:
            blocks += [RETURNED, RETURNED_NOTE]
        for item in returned[module]:
            blocks += [f"### `{item.name}`", *returned_entry(item.name, item, links)]
        text = "\n\n".join(filter(None, blocks)).replace(f"]({module.path}.md#", "](#")
        written[FOLDER / f"{module.path}.md"] = text + "\n"
    return written


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")

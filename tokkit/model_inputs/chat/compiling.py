"""Compiles a chat template so that its own strings, and the rounds of its loops, are marked."""

from dataclasses import dataclass
from functools import lru_cache

from jinja2 import Template, TemplateSyntaxError, nodes
from jinja2.visitor import NodeTransformer

from tokkit.errors import FormatError, UnsupportedError
from tokkit.model_inputs.chat.sandbox import Sandbox

_SANDBOX = Sandbox()
_USUAL_ROLES = frozenset(
    ["assistant", "developer", "function", "ipython", "observation", "system", "tool", "user"]
)


@dataclass(frozen=True)
class Compiled:
    template: Template
    literals: str
    """Every string in the template, a line each."""
    names: frozenset[str]
    """The variables that it reads."""
    roles: frozenset[str]
    """The roles that it is meant for: the usual ones, and those that it compares a role with."""


@lru_cache(32)
def compile_template(source: str) -> Compiled:
    try:
        tree = _SANDBOX.parse(source)
        if tree.find(nodes.EvalContextModifier):
            raise UnsupportedError("A chat template cannot use {% autoescape %}. Remove the tag.")
        literals = "\n".join(_literals(tree))
        names = frozenset(name.name for name in tree.find_all(nodes.Name))
        tests = filter(_mentions_role, tree.find_all(nodes.Compare))
        roles = _USUAL_ROLES.union(*map(_literals, tests)) - {"role"}
        marked = _Marker().visit(tree).set_environment(_SANDBOX)
        return Compiled(_SANDBOX.from_string(marked), literals, names, roles)
    except TemplateSyntaxError as error:
        raise FormatError(
            f"The chat template is not valid Jinja, at line {error.lineno}: {error.message}"
        ) from None
    except (RecursionError, SyntaxError) as error:
        raise FormatError(f"The chat template cannot be compiled: {error}") from None


def _literals(tree: nodes.Node) -> list[str]:
    constants = [node.value for node in tree.find_all(nodes.Const) if isinstance(node.value, str)]
    return [*constants, *(node.data for node in tree.find_all(nodes.TemplateData))]


def _mentions_role(test: nodes.Compare) -> bool:
    match test.expr:
        case nodes.Name(name="role") | nodes.Getattr(attr="role"):
            return True
        case nodes.Getitem(arg=nodes.Const(value="role")):
            return True
    return False


def _filter(name: str, value: nodes.Expr, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(value, name, list(arguments), [], None, None, lineno=value.lineno or 1)


class _Marker(NodeTransformer):
    depth = 0

    def visit_Const(self, node: nodes.Const) -> nodes.Expr:
        return _filter("as literal", node) if isinstance(node.value, str) else node

    def visit_TemplateData(self, node: nodes.TemplateData) -> nodes.Expr:
        return self.visit_Const(nodes.Const(node.data, lineno=node.lineno))

    def visit_Concat(self, node: nodes.Concat) -> nodes.Expr:
        return _filter("as one", nodes.List(list(map(self.visit, node.nodes)), lineno=node.lineno))

    def visit_For(self, node: nodes.For) -> list[nodes.Node]:
        self.depth += 1
        self.generic_visit(node)
        self.depth -= 1
        item: nodes.Expr = nodes.Const(None)
        if isinstance(node.target, nodes.Name):
            item = nodes.Name(node.target.name, "load")
        node.body.insert(0, self._mark(item))
        return [node, self._mark(nodes.Const(None))]

    def _mark(self, item: nodes.Expr) -> nodes.Node:
        return nodes.Output([_filter("as mark", item, nodes.Const(self.depth))], lineno=1)

"""Turns a program into one that means the same to Monty, by calls to `inside.monty`. Nothing here runs it."""

import ast
import builtins
import warnings
from collections.abc import Iterator
from typing import Any

from reasoning_cookbook.sandbox.gaps import METHODS

_METHOD_NAMES = {name for names in METHODS.values() for name in names}
# Monty makes a list of a generator expression. That is as good, and quicker, for a function that reads all of it.
_READ_ALL = {"sum", "min", "max", "sorted", "list", "tuple", "set", "dict", "Counter", "join"}
_SHOW_AN_ORDER = {"list", "tuple", "enumerate", "zip", "map", "filter", "sorted", "print", "str", "repr"}
_SHOW_AN_ORDER |= {"combinations", "permutations", "product"}


def parse(code: str) -> ast.Module | None:
    """None if it cannot be read. The sandbox then reports the syntax error."""
    warnings.filterwarnings("ignore", module="<program>")  # of an unknown escape, such as \d
    try:
        return ast.parse(code, "<program>")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def names_bound(tree: ast.Module) -> Iterator[str]:
    """Global names that the program assigns or imports, and the names of its functions at any depth."""
    own_scope = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.comprehension)
    waiting: list[tuple[ast.AST, bool]] = [(tree, True)]
    while waiting:
        node, is_global = waiting.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif is_global and isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif is_global and isinstance(node, ast.alias):
            yield node.asname or node.name
        waiting += [(child, is_global and not isinstance(node, own_scope)) for child in ast.iter_child_nodes(node)]


class Programs:
    """Rewrites programs, and remembers where each part of them stood, for their errors."""

    def __init__(self) -> None:
        self._origins: dict[tuple[int, str | None], dict[int, int]] = {}  # line and its text -> column -> line
        self._deleted: set[str] = set()  # the names that any of them deletes

    def rewrite(self, code: str, value_chars: int) -> str:
        """Its value is the repr of its closing expression, made inside the sandbox, where the limits hold."""
        tree = parse(code)
        if tree is None:
            return f"{code}\nNone"
        try:
            names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
            self._deleted |= {name.id for name in names if isinstance(name.ctx, ast.Del)}
            _Rewriter(self._deleted).visit(tree)
            if tree.body and isinstance(last := tree.body[-1], ast.Expr):
                last.value = _call("shown", last.value, ast.Constant(value_chars))
            text = ast.unparse(ast.fix_missing_locations(tree))
        except (ValueError, RecursionError):  # Such as a sum of a thousand terms.
            return f"{code}\nNone"
        lines = text.split("\n")
        for new, old in zip(ast.walk(parse(text) or ast.Pass()), ast.walk(tree), strict=False):
            if isinstance(new, ast.expr | ast.stmt) and isinstance(old, ast.expr | ast.stmt):
                self._origins.setdefault((new.lineno, lines[new.lineno - 1]), {})[new.col_offset] = old.lineno
        return text

    def line_as_written(self, line: int, column: int, text: str | None) -> int:
        origins = self._origins.get((line, text), {})
        starts = [start for start in origins if start < column]
        return origins[max(starts, default=min(origins))] if origins else line


def _inside(name: str) -> ast.Attribute:
    return ast.Attribute(ast.Name("_py", ast.Load()), name, ast.Load())


def _call(function: str, *args: ast.expr) -> ast.Call:
    return ast.Call(_inside(function), list(args), [])


def _in_order(node: ast.expr) -> ast.expr:
    cannot_be_a_set = isinstance(node, ast.Starred | ast.Constant | ast.List | ast.Tuple | ast.ListComp | ast.JoinedStr)
    is_a_range = isinstance(node, ast.Call) and _name_of(node.func) == "range"
    return node if cannot_be_a_set or is_a_range else ast.copy_location(_call("in_order", node), node)


def _name_of(node: ast.expr) -> str | None:
    return node.id if isinstance(node, ast.Name) else None


class _Rewriter(ast.NodeTransformer):
    def __init__(self, deleted: set[str]) -> None:
        self._deleted = deleted

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self._deleted or not isinstance(node.ctx, ast.Load):
            return node
        checked = _call("unless_deleted", node, ast.Constant(node.id), ast.Constant(node.id in vars(builtins)))
        return ast.copy_location(checked, node)

    def visit_alias(self, node: ast.alias) -> ast.alias:
        return ast.alias("_re", node.asname or "re") if node.name == "re" else node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.ImportFrom:
        node.module = "_re" if node.module == "re" else node.module
        return node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        """Also puts a set in order wherever its order shows."""
        super().generic_visit(node)
        match node:
            case ast.For() | ast.comprehension():
                node.iter = _in_order(node.iter)
            case ast.Starred(ctx=ast.Load()) | ast.FormattedValue() | ast.Assign(targets=[ast.Tuple() | ast.List()]):
                node.value = _in_order(node.value)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        """`d.get` as a value."""
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load) and node.attr in _METHOD_NAMES:
            return _call("getattr_", node.value, ast.Constant(node.attr))
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.pattern:
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        function = node.func
        name = function.attr if isinstance(function, ast.Attribute) else _name_of(function)
        if name in _READ_ALL and len(node.args) == 1 and isinstance(only := node.args[0], ast.GeneratorExp):
            node.args = [ast.ListComp(only.elt, only.generators)]
        if name in _SHOW_AN_ORDER or (name in ("min", "max") and node.keywords):  # A tie goes to the first.
            node.args = list(map(_in_order, node.args))
        if name == "timedelta":
            self.generic_visit(node)
            return ast.Call(_inside(name), [node.func, *node.args], node.keywords)
        if not isinstance(function, ast.Attribute) or _name_of(function.value) in ("str", "list", "set", "dict"):
            self.generic_visit(node)  # `str.upper(text)` needs the method as a value.
            return node
        function.value = self.visit(function.value)
        node.args = [self.visit(argument) for argument in node.args]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        if function.attr == "extend" and node.args:
            return ast.Call(_inside("extend"), [function.value, *node.args], node.keywords)
        return node

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.expr:
        """`(x for y in ys if c)` becomes `Generator(ys, lambda _item: [x for y in [_item] if c])`."""
        self.generic_visit(node)
        if any(isinstance(part, ast.Await) for part in ast.walk(node)):
            return node
        result = node.elt
        for clause in reversed(node.generators):
            one_item = ast.List([ast.Name("_item", ast.Load())], ast.Load())
            step = ast.ListComp(result, [ast.comprehension(clause.target, one_item, clause.ifs, 0)])
            parameters = ast.arguments([], [ast.arg("_item")], None, [], [], None, [])
            result = _call("Generator", clause.iter, ast.Lambda(parameters, step), ast.Constant(result is not node.elt))
        return result

    def visit_Delete(self, node: ast.Delete) -> Any:
        self.generic_visit(node)
        return [ast.copy_location(statement, node) for target in node.targets for statement in _deleting(target)]

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.ExceptHandler:
        self.generic_visit(node)
        if node.type and _name_of(node.type) in ("ImportError", "ModuleNotFoundError"):
            return node  # The program knows that a module may be missing.
        node.type = node.type or ast.Name("BaseException", ast.Load())
        node.name = node.name or "_error"
        node.body.insert(0, ast.Expr(_call("caught", ast.Name(node.name, ast.Load()))))
        return node


def _deleting(target: ast.expr) -> list[ast.stmt]:
    match target:
        case ast.Tuple(parts) | ast.List(parts):
            return [statement for part in parts for statement in _deleting(part)] or [ast.Pass()]
        case ast.Subscript(items, ast.Slice(lower, upper, step)):
            bounds = [bound or ast.Constant(None) for bound in (lower, upper, step)]
            return [ast.Expr(_call("delete", items, _call("make_slice", *bounds)))]
        case ast.Subscript(items, key):
            return [ast.Expr(_call("delete", items, key))]
        case ast.Name(name):
            return [ast.Assign([ast.Name(name, ast.Store())], _inside("DELETED"))]
    return [ast.Delete([target])]

"""Static analysis and hashing of source code, independent of comments, docstrings, layout and Python version."""

import ast
import functools
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from importlib.util import resolve_name
from types import CodeType
from typing import Any

from rumorbench._utils.files import compute_digest

_FUNCTION_NODE_TYPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


class ParsedModule:
    """The AST of a module and its digest."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        try:
            self.tree = ast.parse(text)
        except SyntaxError, ValueError:  # the import reports the error
            self.tree = ast.Module([ast.Return(ast.Constant(text))], [])
        self.digest = compute_digest(_serialize_node(self.tree))

    @cached_property
    def _import_nodes(self) -> list[ast.AST]:
        return [
            node
            for node in ast.walk(self.tree)
            if isinstance(node, ast.Import | ast.ImportFrom) or _get_dynamic_import_name(node)
        ]

    @cached_property
    def _import_time_nodes(self) -> list[ast.AST]:
        return list(_iter_import_time_nodes(self.tree))

    def list_imports(self, package: str, at_import: bool = False) -> list[str]:
        """Return the names that the module may import, resolved against `package`. Some may not be modules."""
        names: list[str] = []
        for node in self._import_time_nodes if at_import else self._import_nodes:
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                names += resolve_imported_names(
                    node.module or "", node.level, [alias.name for alias in node.names], package
                )
            elif name := _get_dynamic_import_name(node):
                names.append(name)
        return names

    def list_deferred_imports(self, package: str) -> list[str]:
        """Return the names that the module's functions may import when they are called."""
        return list(Counter(self.list_imports(package)) - Counter(self.list_imports(package, at_import=True)))

    @property
    def has_import_time_calls(self) -> bool:
        """Whether importing the module executes a call, and so may read a setting."""
        return any(isinstance(node, ast.Call) for node in self._import_time_nodes)

    @property
    def environment_names(self) -> list[str]:
        """The environment variables that the module reads on import."""
        keys = []
        for node in self._import_time_nodes:
            if isinstance(node, ast.Subscript) and "environ" in ast.unparse(node.value):
                keys.append(node.slice)
            elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("getenv", "environ.get")):
                keys += node.args[:1]
        return [key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]

    @property
    def constants(self) -> dict[str, Any]:
        """The names that are bound exactly once, to a literal."""
        names = (node for node in ast.walk(self.tree) if isinstance(node, ast.Name))
        binding_counts = Counter(node.id for node in names if not isinstance(node.ctx, ast.Load))
        return {
            target.id: node.value.value
            for node in self.tree.body
            if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Constant)
            for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
            if isinstance(target, ast.Name) and binding_counts[target.id] == 1
        }

    @cached_property
    def code_objects(self) -> set[CodeType]:
        """All code objects that the source compiles to."""
        try:
            return set(iter_code_objects(compile(self.text, "<source>", "exec", dont_inherit=True)))
        except SyntaxError, ValueError:
            return set()

    @cached_property
    def _functions_by_line(self) -> dict[int, list[Any]]:
        by_line: dict[int, list[Any]] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, _FUNCTION_NODE_TYPES):
                by_line.setdefault([*getattr(node, "decorator_list", ()), node][0].lineno, []).append(node)
        return by_line

    def compute_function_digest(self, code: CodeType) -> str | None:
        """Return the digest of the function that compiles to `code`, even among several lambdas on one line."""
        nodes = self._functions_by_line.get(code.co_firstlineno, [])
        if len(nodes) > 1:
            start_positions = [
                (line, start_column)
                for line, _, start_column, end_column in code.co_positions()
                if line and start_column and end_column
            ]
            nodes = [node for node in nodes if start_positions and _is_in_body(node, max(start_positions))]
        return compute_digest([_serialize_node(node) for node in nodes]) if nodes else None


@functools.lru_cache(maxsize=1024)
def parse_module(text: bytes) -> ParsedModule:
    """Parse `text`, with caching."""
    return ParsedModule(text)


def resolve_imported_names(module: str, level: int, names: list[str], package: str) -> list[str]:
    """Return the absolute names that `from module import names` may load."""
    with suppress(ImportError):
        base = resolve_name("." * level + module, package)
        return [base, *(f"{base}.{name}" for name in names)]
    return []


def iter_code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yield `code` and, recursively, the code objects nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from iter_code_objects(constant)


def _get_dynamic_import_name(node: ast.AST) -> str | None:
    """Return the name in `import_module("name")`, or None for any other node."""
    match node:
        case ast.Call(
            ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
            [ast.Constant(str(name)), *_],
        ):
            return name
    return None


def _is_in_body(node: Any, position: tuple[int, int]) -> bool:
    body = node.body if isinstance(node, ast.Lambda) else node
    return bool((body.lineno, body.col_offset) <= position <= (body.end_lineno, body.end_col_offset))


def _iter_import_time_nodes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if isinstance(node, _FUNCTION_NODE_TYPES):
        children: list[Any] = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
    elif isinstance(node, ast.AnnAssign):
        children = [node.value] if node.value else []
    else:
        children = list(ast.iter_child_nodes(node))
    for child in children:
        yield from _iter_import_time_nodes(child)


def _serialize_node(node: Any) -> Any:
    """Convert `node` to nested lists. Unlike `ast.dump`, omit the empty fields that new Python versions add."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.AST):
        # Python 3.15 gives every import the field `is_lazy`, which is 0 for an ordinary one.
        fields = (
            (name, _serialize_node(value)) for name, value in ast.iter_fields(node) if (name, value) != ("is_lazy", 0)
        )
        return [
            type(node).__name__,
            *([name, serialized] for name, serialized in fields if serialized not in (None, [])),
        ]
    if isinstance(node, list):
        return [_serialize_node(child) for child in node if not _is_docstring(child)]
    return node


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)

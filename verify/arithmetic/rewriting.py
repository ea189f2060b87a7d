"""A Python function, compiled again so that a hook sees each call and each operation in it.

Python rounds `1 - 0.9999` and `1 / n` before any ball could meet them. Only the source has them
as they were typed.
"""

import ast
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from hdverify.arithmetic.floats import is_typed

HOOKS = "_hdverify_hooks"
_OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow",
    ast.MatMult: "matmul", ast.Mod: "mod", ast.FloorDiv: "floordiv",
}  # fmt: skip


def rewritten(function: FunctionType, hooks: Any) -> FunctionType | None:
    """`function` with these hooks, or None if the source that it was compiled from is not at hand.

    f(x) becomes hooks.callee(f)(x), and a + b becomes hooks.operate("add", a, b). A long float
    goes through hooks.literal, and an operand of `<` or `+=` through hooks.operand.
    """
    if HOOKS in function.__globals__:
        return function
    code = _rewritten_code(function.__code__, function.__code__.co_filename)
    if code is None:
        return None
    names = {**function.__globals__, HOOKS: hooks}
    copy = FunctionType(code, names, function.__name__, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


@lru_cache(maxsize=1024)
def _rewritten_code(code: CodeType, file: str) -> CodeType | None:
    linecache.checkcache(file)
    return _compiled(file, "".join(linecache.getlines(file))).get(code)


@lru_cache(maxsize=64)
def _compiled(file: str, source: str) -> dict[CodeType, CodeType]:
    """Each function's code in this source, and its code with hooks. Equal code is the key."""
    try:
        with warnings.catch_warnings(action="ignore"):  # they were shown on import
            trees = (
                ast.parse(source),
                ast.fix_missing_locations(_Hooking().visit(ast.parse(source))),
            )
            plain, hooked = (compile(tree, file, "exec", dont_inherit=True) for tree in trees)
        return dict(zip(_within(plain), _within(hooked), strict=True))
    except (SyntaxError, ValueError, RecursionError):
        return {}


def _within(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _within(constant)


def _hook(name: str, *arguments: ast.expr) -> ast.expr:
    hook = ast.Attribute(ast.Name(HOOKS, ast.Load()), name, ast.Load())
    return ast.copy_location(ast.Call(hook, list(arguments), []), arguments[-1])


class _Hooking(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        node.func = _hook("callee", node.func)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        name = _OPERATORS.get(type(node.op))
        return _hook("operate", ast.Constant(name), node.left, node.right) if name else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        self.generic_visit(node)
        node.value = _hook("operand", ast.Constant(isinstance(node.op, ast.Div)), node.value)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if not any(isinstance(op, ast.Is | ast.IsNot | ast.In | ast.NotIn) for op in node.ops):
            sides = [node.left, *node.comparators]
            node.left, *node.comparators = (_hook("operand", ast.Constant(False), x) for x in sides)
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        long = isinstance(node.value, float) and not is_typed(node.value)
        return _hook("literal", node) if long else node

"""Finding the variants of a statement that would act just as it does, without running any.

This file is a string in an instrumented program. It works out values only in ways that can have no
side effect: no code of the project is called, and nothing is stored or consumed.
"""

from __future__ import annotations

import ast
import operator
from abc import ABCMeta
from functools import lru_cache
from types import (
    BuiltinMethodType,
    FrameType,
    FunctionType,
    MemberDescriptorType,
    MethodDescriptorType,
    ModuleType,
)
from typing import Any

ALIKE, DIFFERS = 1, 2
# At a statement that runs more often, comparing would take longer than running each variant.
MOST_PASSES = 100
MOST_ITEMS = 100
IS_FUNCTION, IS_NESTED = 0x1, 0x10

NUMBERS = (bool, int, float)
SCALARS = (type(None), str, bytes, *NUMBERS)
CONTAINERS = (tuple, list, dict, set, frozenset)
BUILT_IN = (object, type, ModuleType, *SCALARS, *CONTAINERS)
# Finding one of these in a class runs no code.
HARMLESS_DESCRIPTORS = (FunctionType, MemberDescriptorType, MethodDescriptorType, staticmethod)
FUNCTIONS = (abs, bool, float, int, max, min, str)
TEXT_METHODS = ("count", "endswith", "find", "isalnum", "isalpha", "isdigit", "isspace", "lower",
                "lstrip", "rstrip", "startswith", "strip", "upper")
OPERATORS: dict[type, Any] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Add: operator.add, ast.Sub: operator.sub,
    ast.In: lambda item, whole: item in whole, ast.NotIn: lambda item, whole: item not in whole,
    ast.USub: operator.neg,
}
# With text or a list, or as a power, these could fill the memory.
NUMBER_OPERATORS: dict[type, Any] = {
    ast.Mult: operator.mul, ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
# The fields of a node in the order in which they run, up to any that may run later or repeatedly.
EVALUATED = {
    ast.If: ["test"], ast.For: ["iter"], ast.Return: ["value"], ast.Expr: ["value"],
    ast.Assign: ["value"], ast.AugAssign: ["target", "value"], ast.Raise: ["exc"],
    ast.Yield: ["value"], ast.Call: ["func", "args", "keywords"], ast.keyword: ["value"],
    ast.Attribute: ["value"], ast.Subscript: ["value", "slice"], ast.UnaryOp: ["operand"],
    ast.BinOp: ["left", "right"], ast.IfExp: ["test"], ast.Tuple: ["elts"], ast.List: ["elts"],
}


class Unknown(Exception):
    """Only running the code could tell."""


def require(holds: object) -> None:
    if not holds:
        raise Unknown


def is_among(thing: object, things: tuple[object, ...]) -> bool:
    """By identity, since a metaclass may define `==`."""
    return id(thing) in map(id, things)


def member(kind: type, name: str) -> Any:
    for base in type.__dict__["__mro__"].__get__(kind):
        members = type.__dict__["__dict__"].__get__(base)
        if name in members:
            return members[name]
    return None


def is_built_in(thing: object, *methods: str) -> bool:
    """Whether it lacks each of these special methods, or has it from a built-in type."""
    found = (member(type(thing), name) for name in methods)
    return all(it is None or type(it) in (type(str.__eq__), MethodDescriptorType)
               and is_among(it.__objclass__, BUILT_IN) for it in found)


def is_data(thing: Any, depth: int = 2) -> bool:
    """Whether it is made of built-in values alone."""
    if not is_among(type(thing), CONTAINERS):
        return is_among(type(thing), SCALARS)
    if not depth or len(thing) > MOST_ITEMS:
        return False
    return all(is_data(it, depth - 1) for it in (thing.items() if type(thing) is dict else thing))


def has_plain_equality(thing: object) -> bool:
    inherits = (member(type(thing), it) is vars(object)[it] for it in ("__eq__", "__ne__"))
    return is_data(thing) or all(inherits)


def is_plain_class(kind: object) -> bool:
    is_standard = type(kind) is ABCMeta and kind.__module__ in ("collections.abc", "numbers")
    return type(kind) is type or is_standard


def truth(thing: object) -> bool:
    require(type(thing) is bool or is_built_in(thing, "__bool__", "__len__"))
    return bool(thing)


def attribute(thing: Any, name: str) -> Any:
    require(not name.startswith("__") and is_built_in(thing, "__getattribute__"))
    for kind in [type(thing), thing] if issubclass(type(thing), type) else [type(thing)]:
        found = type(member(kind, name))
        require(is_among(found, HARMLESS_DESCRIPTORS) or member(found, "__get__") is None)
    # A module's own look-up would call its `__getattr__`.
    owner = type if issubclass(type(thing), type) else object
    return owner.__getattribute__(thing, name)


def call(function: Any, arguments: list[Any]) -> Any:
    if function is isinstance:
        thing, kinds = arguments
        require(all(map(is_plain_class, kinds if type(kinds) is tuple else [kinds])))
        require(is_built_in(thing, "__getattribute__"))
        require(member(type(thing), "__class__") is object.__dict__["__class__"])
    elif function is len:
        require(is_built_in(arguments[0], "__len__"))
    else:
        is_text_method = (type(function) is BuiltinMethodType and function.__name__ in TEXT_METHODS
                          and is_among(type(function.__self__), (str, bytes)))
        require((is_text_method or is_among(function, FUNCTIONS)) and is_data(arguments, 3))
    return function(*arguments)


def operate(sign: ast.AST, *operands: Any) -> Any:
    kind = type(sign)
    if kind in (ast.Is, ast.IsNot):
        return (operands[0] is operands[1]) == (kind is ast.Is)
    if kind is ast.Not:
        return not truth(operands[0])
    if kind in NUMBER_OPERATORS:
        require(all(is_among(type(it), NUMBERS) for it in operands))
        return NUMBER_OPERATORS[kind](*operands)
    is_known = is_data if kind not in (ast.Eq, ast.NotEq) else has_plain_equality
    require(kind in OPERATORS and all(map(is_known, operands)))
    return OPERATORS[kind](*operands)


def shape(node: Any) -> Any:
    """A value that is equal for equal code."""
    if isinstance(node, list):
        return list(map(shape, node))
    if not isinstance(node, ast.AST):
        return type(node), node
    if "shape" not in vars(node):
        vars(node)["shape"] = [type(node), *(shape(getattr(node, it, None)) for it in node._fields)]
    return vars(node)["shape"]


def evaluated_parts(node: ast.AST) -> list[ast.AST]:
    fields = [getattr(node, name) for name in EVALUATED.get(type(node), ())]
    return [it for field in fields for it in (field if isinstance(field, list) else [field]) if it]


def replaced(whole: Any, old: ast.AST, new: ast.AST) -> Any:
    """The shape of `whole`, with `new` in the place of its part `old`."""
    def swap(part: Any) -> Any:
        if isinstance(part, list):
            return list(map(swap, part))
        return shape(new if part is old else part)

    return [type(whole), *(swap(getattr(whole, it, None)) for it in whole._fields)]


class Moment:
    """A function's variables, just before one of its statements."""

    def __init__(self, frame: FrameType) -> None:
        code = frame.f_code
        self._own = code.co_varnames + code.co_cellvars + code.co_freevars
        self._locals = frame.f_locals
        # A variant may use a variable of an enclosing function that this frame does not hold.
        self._outer = [] if code.co_flags & IS_NESTED else [frame.f_globals, frame.f_builtins]

    def value(self, node: Any) -> Any:
        kind = type(node)
        if kind is ast.Constant:
            return node.value
        if kind is ast.Name:
            require(not node.id.startswith("__"))  # a class changes such names
            scopes = [self._locals] if node.id in self._own else self._outer
            found = [scope[node.id] for scope in scopes if node.id in scope]
            require(found)
            return found[0]
        if kind is ast.Attribute:
            return attribute(self.value(node.value), node.attr)
        if kind is ast.Compare and len(node.ops) == 1:
            return operate(node.ops[0], self.value(node.left), self.value(node.comparators[0]))
        if kind is ast.UnaryOp:
            return operate(node.op, self.value(node.operand))
        if kind is ast.BinOp:
            return operate(node.op, self.value(node.left), self.value(node.right))
        if kind in (ast.BoolOp, ast.IfExp):
            return self.value(self._chosen(node))
        if kind is ast.Call and not node.keywords:
            return call(self.value(node.func), list(map(self.value, node.args)))
        if kind is ast.Subscript:
            whole, key = self.value(node.value), self.value(node.slice)
            is_sequence = is_among(type(whole), (str, bytes, tuple, list))
            require(is_data(key) and (is_sequence or type(whole) is dict and is_data([*whole])))
            return whole[key]
        require(kind in (ast.Tuple, ast.List))
        return (tuple if kind is ast.Tuple else list)(map(self.value, node.elts))

    def _chosen(self, node: Any) -> Any:
        """What is left of an `and`, an `or` or an `if` expression after its first test."""
        if type(node) is ast.IfExp:
            return node.body if truth(self.value(node.test)) else node.orelse
        first, *rest = node.values
        if truth(self.value(first)) == (type(node.op) is ast.Or):
            return first
        return rest[0] if len(rest) == 1 else ast.BoolOp(node.op, rest)

    def _simplified(self, node: Any) -> Any:
        try:
            while type(node) in (ast.BoolOp, ast.IfExp):
                node = self._chosen(node)
        except Unknown:
            pass
        return node

    def _are_alike(self, old: Any, new: Any, is_test: bool) -> bool:
        """Whether two nodes, which would run first of all, do the same."""
        old, new = self._simplified(old), self._simplified(new)
        if shape(old) == shape(new):
            return True
        try:
            values = self.value(old), self.value(new)
            if values[0] is values[1] or is_test and truth(values[0]) == truth(values[1]):
                return True
        except Exception:  # the two may still differ only in a part, and so raise alike
            pass
        for ours, theirs in zip(evaluated_parts(old), evaluated_parts(new)):
            if shape(ours) != shape(theirs):
                return (replaced(old, ours, theirs) == shape(new)
                        and self._are_alike(ours, theirs, ours is getattr(old, "test", None)))
            self.value(ours.value if type(ours) is ast.keyword else ours)  # it must have no effect
        return False

    def _remaining(self, statements: list[Any]) -> list[Any]:
        """What is left to run, after those at the start that do nothing."""
        while statements:
            first, *rest = statements
            if type(first) is ast.If:
                rest[:0] = first.body if truth(self.value(first.test)) else first.orelse
            elif not self._is_idle(first):
                break
            statements = rest
        return statements

    def _is_idle(self, node: Any) -> bool:
        try:
            if type(node) is ast.Assign and all(type(it) is ast.Name for it in node.targets):
                return all(self.value(it) is self.value(node.value) for it in node.targets)
            if type(node) is ast.Expr:
                self.value(node.value)
                return True
        except Exception:
            pass
        return False

    def acts_alike(self, old: Variant, new: Variant) -> bool:
        # Even code that does not run can make a name local, or a function a generator.
        if new.yields != old.yields or not new.bound.issubset(self._own) or old.bound - new.bound:
            return False
        if len(new.body) == len(old.body) == 1 and type(new.body[0]) is type(old.body[0]):
            return self._are_alike(old.body[0], new.body[0], False)
        return bool(shape(self._remaining(new.body)) == shape(old.body))


class Variant:
    def __init__(self, text: str) -> None:
        self.body, self.yields = ast.parse(text).body, False
        self.bound: set[str] = set()
        for node in (it for statement in self.body for it in ast.walk(statement)):
            self.yields |= isinstance(node, (ast.Yield, ast.YieldFrom, ast.Await))
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                self.bound.add(node.id)
            # These bind names in other ways.
            require(not {"name", "names"}.intersection(node._fields))


parse = lru_cache(maxsize=None)(Variant)
passes: dict[int, int] = {}


def observe(frame: FrameType, slots: memoryview, first: int, *pairs: tuple[str, str]) -> None:
    """Notes in a slot for each pair of old and new code whether they have been alike so far."""
    passes[first] = passes.get(first, 0) + 1 if slots[first] else 1
    if passes[first] > MOST_PASSES or not frame.f_code.co_flags & IS_FUNCTION:
        slots[first : first + len(pairs)] = bytes([DIFFERS]) * len(pairs)
        return
    moment = Moment(frame)
    for slot, (old, new) in enumerate(pairs, first):
        if slots[slot] != DIFFERS:
            try:
                is_alike = moment.acts_alike(parse(old), parse(new))
            except Exception:  # the variant may raise it too
                is_alike = False
            if not is_alike:
                slots[slot] = DIFFERS
            elif not slots[slot]:
                slots[slot] = ALIKE

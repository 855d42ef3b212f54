"""Pickles a Triton kernel for a process that imports none of the host's modules.

A kernel travels with the values of the names that its text reads, and so do the kernels
among them. Anything else must belong to Python or to Triton, or pickling fails.
"""

import ast
import functools
import io
import marshal
import pickle
import sys
import threading
from collections.abc import Iterator
from types import BuiltinFunctionType, CellType, FunctionType, ModuleType
from typing import Any

import triton.language as tl
from triton.runtime.jit import JITCallable

_EVERYWHERE = {*sys.stdlib_module_names, "triton"}
# What a kernel has only for its launches, or gets anew where it arrives.
_LEFT_BEHIND = {
    *("device_caches", "pre_run_hooks", "launch_metadata"),
    *("fn", "__globals__", "_hash_lock", "used_global_vals"),
}
# A kernel may compare these with `is`, so a copy of one would not do.
_DTYPE_NAMES = {id(value): name for name, value in vars(tl).items() if isinstance(value, tl.dtype)}

# A module or the globals of a function, a name in it, and its value.
_Binding = tuple[ModuleType | dict[str, Any], str, Any]


def pack(value: object) -> bytes:
    """Returns what `pickle.loads` makes a value of, with the kernels in it."""
    _Packer(packed := io.BytesIO()).dump(value)
    return packed.getvalue()


@functools.lru_cache(maxsize=256)
def _names_read(source: str) -> list[tuple[str, ...]]:
    """Returns each name with the attributes that follow it, as in ("tl", "math", "exp")."""

    def chains(node: ast.AST) -> Iterator[tuple[str, ...]]:
        attributes: tuple[str, ...] = ()
        while isinstance(node, ast.Attribute):
            attributes, node = (node.attr, *attributes), node.value
        if isinstance(node, ast.Name):
            yield (node.id, *attributes)
        for child in ast.iter_child_nodes(node):
            yield from chains(child)

    return list(dict.fromkeys(chains(ast.parse(source))))


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return _empty_module, (value.__name__,)
        if id(value) in _DTYPE_NAMES:
            return _dtype, (_DTYPE_NAMES[id(value)],)
        is_named = isinstance(value, type | FunctionType | BuiltinFunctionType | JITCallable)
        home = (value if is_named else type(value)).__module__
        if home == __name__ or home.partition(".")[0] in _EVERYWHERE:
            return value.__qualname__ if isinstance(value, JITCallable) else NotImplemented
        if isinstance(value, JITCallable):
            return _reduce_kernel(value)
        raise pickle.PicklingError(f"only the host has the module {home}")


def _reduce_kernel(kernel: Any) -> tuple[Any, ...]:
    function, code = kernel.fn, kernel.fn.__code__
    scope: dict[str, Any] = {}
    closure = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    bindings: list[_Binding] = []
    for name, *attributes in _names_read(kernel.src):
        if name in closure:
            value = closure[name].cell_contents
        elif name in function.__globals__ and name not in code.co_varnames + code.co_cellvars:
            value = function.__globals__[name]
            bindings.append((scope, name, value))
        else:
            continue
        while isinstance(value, ModuleType):
            if not attributes:  # as in hasattr(module, "name"), which needs the whole module
                raise pickle.PicklingError(f"the module {value.__name__} is used as a value")
            module, value = value, getattr(value, attributes[0])
            bindings.append((module, attributes.pop(0), value))
    kept = {name: value for name, value in vars(kernel).items() if name not in _LEFT_BEHIND}
    cells = [cell.cell_contents for cell in closure.values()]
    # The state comes second, since a kernel may be among the values that it reads.
    state = kept, bindings, cells, function.__defaults__, function.__kwdefaults__
    return _empty_kernel, (type(kernel), marshal.dumps(code), scope), state, None, None, _fill


def _empty_module(name: str) -> ModuleType:
    return ModuleType(name)


def _dtype(name: str) -> Any:
    return getattr(tl, name)


def _empty_kernel(kind: type, marshalled: bytes, scope: dict[str, Any]) -> Any:
    code = marshal.loads(marshalled)
    kernel: Any = object.__new__(kind)
    kernel.fn = FunctionType(code, scope, closure=tuple(CellType() for _ in code.co_freevars))
    kernel.__globals__, kernel.used_global_vals, kernel._hash_lock = scope, {}, threading.RLock()
    return kernel


def _fill(kernel: Any, state: tuple[Any, ...]) -> None:
    function = kernel.fn
    kept, bindings, cells, function.__defaults__, function.__kwdefaults__ = state
    vars(kernel).update(kept)
    for owner, name, value in bindings:
        (vars(owner) if isinstance(owner, ModuleType) else owner)[name] = value
    for cell, value in zip(function.__closure__ or (), cells, strict=True):
        cell.cell_contents = value

"""The structs of tunedb.h."""

import ctypes
import operator
from collections.abc import Sequence
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p

Extents = c_size_t * 3
Warn = CFUNCTYPE(None, c_char_p, c_void_p)
LocalBytes = CFUNCTYPE(c_uint64, POINTER(c_size_t), c_void_p)


class Struct(ctypes.Structure):
    """A versioned struct. It takes str for text and any sequence for extents."""

    def __init__(self, **fields: object) -> None:
        super().__init__(ctypes.sizeof(self))
        for name, value in fields.items():
            if isinstance(value, str):
                value = encode(value)
            elif isinstance(value, int):
                if not 0 <= value < 2**63:
                    raise ValueError(f"{name} is {value}, which is negative or absurd")
            elif isinstance(value, Sequence) and not isinstance(value, bytes):
                value = _extents(name, value)
            setattr(self, name, value)


def encode(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text[:40]!r} holds a NUL")
    return text.encode(errors="surrogateescape")


def enum(name: str, value: str | None, values: Sequence[str | None]) -> int:
    if value not in values:
        raise ValueError(f"{name} {value!r} is none of {', '.join(filter(None, values))}")
    return values.index(value)


def texts(items: Sequence[str]) -> ctypes.Array[c_char_p]:
    return (c_char_p * len(items))(*map(encode, items))


def _extents(name: str, values: Sequence[int]) -> ctypes.Array[c_size_t]:
    if len(values) > 3 or not all(0 <= operator.index(value) < 2**63 for value in values):
        raise ValueError(f"{name} must be at most three whole numbers from 0, not {values}")
    return Extents(*values)


class Options(Struct):
    _fields_ = (
        ("struct_size", c_size_t),
        ("dir", c_char_p),
        ("mode", c_int),
        ("log_misses", c_int),
        ("bases", POINTER(c_char_p)),
        ("base_count", c_size_t),
        ("bundle", c_char_p),
        ("bundle_size", c_size_t),
        ("warn", Warn),
        ("user_data", c_void_p),
    )


class Device(Struct):
    _fields_ = (
        ("struct_size", c_size_t),
        ("name", c_char_p),
        ("vendor", c_char_p),
        ("type", c_char_p),
        ("driver", c_char_p),
        ("version", c_char_p),
        ("compute_units", c_size_t),
        ("clock_mhz", c_size_t),
        ("cache_bytes", c_uint64),
        ("global_mem_bytes", c_uint64),
        ("local_mem_bytes", c_uint64),
        ("max_workgroup_size", c_size_t),
        ("max_item_sizes", Extents),
        ("non_uniform_groups", c_int),
    )


class Kernel(Struct):
    _fields_ = (
        ("struct_size", c_size_t),
        ("name", c_char_p),
        ("source", c_char_p),
        ("options", c_char_p),
        ("max_workgroup_size", c_size_t),
        ("required_size", Extents),
        ("local_mem_bytes", c_uint64),
        ("language", c_int),
    )


class SiteOptions(Struct):
    _fields_ = (
        ("struct_size", c_size_t),
        ("mode", c_int),
        ("timer", c_int),
        ("padded", c_int),
        ("log_misses", c_int),
        ("candidates", c_char_p),
        ("stored_params", c_char_p),
        ("source", c_char_p),
        ("switch_cost_ns", c_uint64),
        ("local_bytes", LocalBytes),
        ("user_data", c_void_p),
        ("dividing", c_int),
    )


class Dataset(Struct):
    _fields_ = (
        ("struct_size", c_size_t),
        ("dims", c_size_t),
        ("extents", Extents),
        ("tag", c_char_p),
        ("types", c_char_p),
        ("feature_names", POINTER(c_char_p)),
        ("feature_values", POINTER(c_double)),
        ("feature_count", c_size_t),
    )


class Launch(Struct):
    _fields_ = (
        ("struct_size", c_size_t),
        ("args", POINTER(c_double)),
        ("arg_count", c_size_t),
        ("has_own", c_int),
        ("own", Extents),
    )


class Choice(Struct):
    _fields_ = (
        ("struct_size", c_size_t),
        ("global_", Extents),
        ("local", Extents),
        ("config", c_char_p),
        ("defines", c_char_p),
        ("source", c_char_p),
        ("time_ns", c_uint64),
        ("index", c_int),
        ("settled", c_int),
        ("ticket", c_uint64),
    )


COUNTERS = (
    "hits",
    "similar",
    "predictions",
    "defaults",
    "trials",
    "written",
    "rejected",
    "dropped",
)


class Counters(Struct):
    _fields_ = (("struct_size", c_size_t), *((name, c_uint64) for name in COUNTERS))

"""Seeded damage to files, which knows their structure. Each function says what it did."""

import copy
import json
import re
import sqlite3
from contextlib import closing

import numpy as np

ODD_JSON = [None, True, -1, 0, 1, 3, 2**31, 10**30, 0.5, 1e-30, 1e30, 1e308, "", "x", "\ud800"]
ODD_JSON += [[], {}, [[1]], [0, 0, 0], [1, 2], [-1], ["x"] * 4, float("nan")]
_ODD_NUMBERS = [np.nan, np.inf, -1, 0, 1e-30, 3, 1e3, 6e4, 1e9, 3e38]
_TYPES = ["f2", "f4", "f8", "i1", "u1", "u8", "i8", "?", "U3", "S3", "c8", "M8[s]", ">f4"]


def pick(rng, items):
    return items[rng.integers(len(items))]


def damage_bytes(data, rng):
    """`data` cut short, or with a few bytes changed. Half the changes fall near an end."""
    data = bytearray(data)
    if rng.random() < 0.2:
        return bytes(data[: rng.integers(len(data))])
    for _ in range(rng.integers(1, 6)):
        reach = len(data) if rng.random() < 0.5 else min(2000, len(data))
        data[rng.integers(-reach, reach)] = rng.integers(256)
    return bytes(data)


def damage_json(tree, rng):
    """A copy with one value replaced or removed. Every kind of field is as likely as any other."""
    tree, kinds = copy.deepcopy(tree), {}
    queue = [(tree, "")]
    for parent, path in queue:
        for key in parent if isinstance(parent, dict) else range(len(parent)):
            place = f"{path}/{key}"
            kinds.setdefault(re.sub(r"/\d+", "/", place), []).append((parent, key, place))
            if isinstance(parent[key], dict | list):
                queue.append((parent[key], place))
    parent, key, place = pick(rng, pick(rng, list(kinds.values())))
    if rng.random() < 0.15:
        del parent[key]
        return tree, f"{place} removed"
    is_index = type(parent[key]) is int and rng.random() < 0.5  # to something else, or a cycle
    parent[key] = int(rng.integers(30)) if is_index else pick(rng, ODD_JSON)
    return tree, f"{place} = {parent[key]!r}"


def damage_arrays(arrays, rng):
    """A copy in which one array is missing, or has another shape, type or value."""
    arrays, name = dict(arrays), pick(rng, list(arrays))
    array, way = np.array(arrays.pop(name)), rng.integers(8)
    if way == 0:
        return arrays, f"{name} removed"
    if way == 1 and array.ndim:
        axis = rng.integers(array.ndim)
        size = pick(rng, [0, 1, 2, 3, array.shape[axis] + 1])
        array = np.resize(array, (*array.shape[:axis], size, *array.shape[axis + 1 :]))
        change = f"of shape {array.shape}"
    elif array.dtype.kind == "U":
        array = np.full(array.shape, text := pick(rng, ["", "x", "hog", "a\0b", "~/", "x" * 4000]))
        change = f"= {text[:9]!r}"
    elif way == 2:
        with np.errstate(all="ignore"):
            array = array.astype(pick(rng, _TYPES))
        change = f"as {array.dtype}"
    else:
        number, everywhere = pick(rng, _ODD_NUMBERS), way < 5 or not array.size
        with np.errstate(all="ignore"):
            array.flat[slice(None) if everywhere else rng.integers(array.size)] = np.array(
                number
            ).astype(array.dtype)
        change = f"{'is all' if everywhere else 'holds'} {number}"
    return arrays | {name: array}, f"{name} {change}"


def damage_database(path, rng):
    """Change one cell or row of an SQLite file, or drop a table."""
    with closing(sqlite3.connect(path, isolation_level=None)) as file:
        tables = file.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        (table,), way = pick(rng, tables), rng.integers(12)
        cursor = file.execute(f"SELECT rowid, * FROM {table}")
        row, at = pick(rng, cursor.fetchall()), rng.integers(1, len(cursor.description))
        column, value = cursor.description[at][0], row[at]
        if way == 0:
            file.execute(f"DROP TABLE {table}")
            return f"{table} dropped"
        if way == 1:
            file.execute(f"DELETE FROM {table} WHERE rowid = ?", row[:1])
            return f"{table} lacks row {row[0]}"
        if isinstance(value, str) and way > 2:
            tree, change = damage_json(json.loads(value), rng)
            value = json.dumps(tree)
        elif isinstance(value, bytes) and way > 2:
            value, change = damage_bytes(value, rng), "has other bytes"
        else:
            value = pick(rng, [-1, 0, 2, 2**40] + [None, 0.5, "x", b""] * (column != "id"))
            change = f"= {value!r}"
        file.execute(f"UPDATE OR REPLACE {table} SET {column} = ? WHERE rowid = ?", [value, row[0]])
    return f"{table}.{column} of row {row[0]} {change}"

#!/usr/bin/env python3
"""Reads a .flame file by docs/flame-format.md alone, and shares no code with the library.

    read_flame.py folded FILE    the first event as folded text, without suffixes
    read_flame.py numbers FILE   every number in it but the times, in hexadecimal
    read_flame.py sizes FILE     the rows and bytes of each table
"""
import collections
import struct
import subprocess
import sys
import zlib

MAGIC = b"\x89FLAME\r\n"
TABLES = """strings origin events functions lines locations stacks threads causes views values
samples losses messages end""".split()
COLUMNS = 13
WRAP = 2**64
CLOCKS = {"origin": (2, 3), "views": (2,), "samples": (3,)}


def numbers(data):
    value = shift = 0
    for position, byte in enumerate(data):
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            yield value, position + 1
            value = shift = 0


def decode(coding, data):
    last = 0
    for code, _ in numbers(data):
        if coding == 1:
            last = (last + (-(code + 1) // 2 if code & 1 else code // 2)) % WRAP
        elif coding == 2 and code & 1:
            last += (code + 1) // 2
        yield code if coding == 0 else code // 2 if coding == 2 and not code & 1 else last


def unpack(rows, size, packed):
    # zstd takes the zeros after the frame for a second, faulty frame, so its status says nothing.
    plain = subprocess.run(["zstd", "-dcq"], input=packed, capture_output=True, check=False).stdout
    plain = memoryview(plain)[:size]
    columns = [[0] * rows] * COLUMNS
    while plain:
        head = numbers(plain)
        (number, _), (coding, _), (length, start) = next(head), next(head), next(head)
        data, plain = plain[start:start + length], plain[start + length:]
        columns[number] = bytes(data) if coding == 3 else list(decode(coding, data))
    return columns


def parts(data, sizes):
    at = 0
    while at < len(data):
        assert struct.unpack_from("<8sI", data, at) == (MAGIC, 1)
        at += 12
        part = {name: [b"" if name == "strings" else (0,) * COLUMNS] for name in TABLES}
        while len(part["end"]) == 1:
            table, rows, size, length, checksum = struct.unpack_from("<5I", data, at)
            packed = data[at + 20:at + 20 + length]
            assert zlib.crc32(data[at:at + 16] + packed) == checksum
            at += 20 + length
            name, columns = TABLES[table], unpack(rows, size, packed)
            sizes[name].update(rows=rows, bytes=20 + length)
            if name != "strings":
                part[name] += zip(*columns)
                continue
            start = 0
            for length in columns[0]:
                part[name].append(columns[1][start:start + length])
                start += length
        assert part["end"][1][1] == len(part["samples"]) - 1
        yield part


def fold(part, sums):
    strings, locations, first = part["strings"], [[]], 1
    for count, *_ in part["locations"][1:]:
        functions = [part["functions"][line[0]] for line in part["lines"][first:first + count]]
        locations.append([strings[function[0]].replace(b";", b":") for function in functions])
        first += count
    event = min(sample[0] for sample in part["samples"][1:])
    for sample in part["samples"][1:]:
        frames, stack = [], sample[2]
        while stack:
            frames[:0] = locations[part["stacks"][stack][1]]
            stack = part["stacks"][stack][0]
        thread = strings[part["threads"][sample[1]][0]].replace(b" ", b"_")
        labels = [thread] * bool(thread) + [b"[truncated]"] * bool(sample[8])
        if sample[0] == event:
            sums[b";".join(labels + frames)] += sample[6]


def main(command, path):
    sums, sizes = collections.Counter(), collections.defaultdict(collections.Counter)
    with open(path, "rb") as file:
        data = file.read()
    for part in parts(data, sizes):
        if command == "folded":
            fold(part, sums)
        for name in TABLES[1:] if command == "numbers" else ():
            found = {value for row in part[name] for column, value in enumerate(row)
                     if column not in CLOCKS.get(name, ())}
            print("\n".join(f"{value:x}" for value in sorted(found)))
    sys.stdout.buffer.writelines(sorted(b"%s %d\n" % line for line in sums.items()))
    for name, size in sizes.items() if command == "sizes" else ():
        print(name, size["rows"], size["bytes"])


if __name__ == "__main__":
    main(*sys.argv[1:])

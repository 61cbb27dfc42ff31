"""A unified diff in close to linear time. difflib alone can take quadratic time."""

import bisect
import difflib
from collections import Counter
from collections.abc import Iterator

_CONTEXT = 2
# The most lines of each side that difflib is given at a time.
_WINDOW = 150

# A sign, and the line's number in the old text (for "-") or in the new one.
Line = tuple[str, int]


def hunks(old: list[str], new: list[str]) -> list[list[Line]]:
    lines: list[Line] = []
    before = after = 0
    for i, j in [*_matches(old, new), (len(old), len(new))]:
        lines += [("-", n) for n in range(before, i)] + [("+", n) for n in range(after, j)]
        lines.append((" ", j))
        before, after = i + 1, j + 1
    lines.pop()
    found: list[list[Line]] = []
    end = -1
    for index, (sign, _) in enumerate(lines):
        if sign != " ":
            start = max(index - _CONTEXT, 0)
            if start > end:
                found.append([])
            found[-1] += lines[max(start, end) : index + _CONTEXT + 1]
            end = index + _CONTEXT + 1
    return found


def _matches(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    i = j = 0
    for anchor in [*_anchors(old, new), (len(old), len(new))]:
        while i < anchor[0] and j < anchor[1]:
            if old[i] == new[j]:
                yield i, j
                i, j = i + 1, j + 1
                continue
            windows = old[i : min(i + _WINDOW, anchor[0])], new[j : min(j + _WINDOW, anchor[1])]
            *equal, _ = difflib.SequenceMatcher(
                None, *windows, autojunk=False
            ).get_matching_blocks()
            yield from ((i + a + n, j + b + n) for a, b, size in equal for n in range(size))
            # Go on from the last match, but by half a window at least.
            a, b, size = equal[-1] if equal else (_WINDOW, _WINDOW, 0)
            least = 0 if a + b + 2 * size >= _WINDOW else _WINDOW // 2
            i, j = i + max(a + size, least), j + max(b + size, least)
        if anchor[0] < len(old):
            yield anchor
        i, j = anchor[0] + 1, anchor[1] + 1


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest run, in order, of the lines that each side has exactly once."""
    in_old, in_new = Counter(old), Counter(new)
    position = {line: j for j, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    pairs = [(i, position[line]) for i, line in enumerate(old) if line in position]
    ends: list[int] = []
    lengths = []
    for _, j in pairs:
        length = bisect.bisect_left(ends, j)
        ends[length : length + 1] = [j]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(run):
            run.append(pair)
    return run[::-1]

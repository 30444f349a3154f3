"""Raw log lines to events: Drain3 groups the lines, and a template is kept as plain text.

1. A line loses its colour codes, and is split at white space, brackets, quotes and `= , ; |`. Its
   first 200 words count.
2. Words with a digit, hexadecimal words, names of months and days, and the session are masked. A
   run of them is one `<#>`, and is dropped at the start of the line, where it is the time.
3. Drain groups the lines that fit no template yet.
4. A place in a group becomes the wildcard `<*>` if more than 12 different words stand in it, as
   users' names do. With fewer, each makes a template of its own, so that `step finished` and
   `step failed` stay two events.

`Jan 30 10:00:07 INFO intake: accepted job=s4 for user kim from 10.0.3.7` thus gives
`INFO intake: accepted job <#> for user <*> from <#>`.

Template k is symbol k, so `alphabet` is the number of templates that there is room for. They are
kept in the state file, and in Python are `chip.templates`. Learning more adds to them and changes
none. A board does not hold them, so give `--state` with `--port`.

`detect` only matches lines against the templates, and a line that fits none is an anomaly. So is a
new name in a place that took 12 values or fewer in training. Each line of a stack trace is a line
of its own. Raw lines that are given to a spec of plain tokens are refused with a hint.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from neurochip.chip_spec.errors import InputError
from neurochip.formats.progress import progress

NUMBER, ANY = "<#>", "<*>"
"""In a template: a run of words with digits in them, and any one word."""

MAX_CLUSTERS = 1000
"""Of lines with one number of words. Drain compares each such line with them all."""

_MOST_CHOICES = 12
_MOST_WORDS = 200
_SEPARATORS = str.maketrans(dict.fromkeys("=,;\"'()[]{}|", " "))
_ZEROED = str.maketrans("123456789", "0" * 9) | _SEPARATORS
_VARYING = re.compile(
    r".*\d.*|[a-f]{6,}|[A-F]{6,}|[AP]M|Mon|Tue|Wed|Thu|Fri|Sat|Sun"
    r"|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
)
_varies = lru_cache(1 << 14)(_VARYING.fullmatch)


def outline(line: str) -> str:
    """The line with every digit made 0. It is quick to get, and few lines differ in it."""
    return line.translate(_ZEROED)


def shape(line: str) -> str:
    """The line's words, with numbers and dates masked, less the time that it opens with."""
    words: list[str] = []
    for word in outline(line).split()[:_MOST_WORDS]:
        if not _varies(word):
            words.append(word)
        elif words and words[-1] != NUMBER:
            words.append(NUMBER)
    return " ".join(words) or NUMBER


def match(templates: Sequence[str], shapes: Iterable[str]) -> list[int]:
    """For each shape, the first template that fits it, or -1. So new ones change no old match."""
    by_length: dict[int, dict[tuple[int, ...], dict[tuple[str, ...], int]]] = defaultdict(dict)
    for number, words in enumerate(map(str.split, templates)):
        fixed = tuple(at for at, word in enumerate(words) if word != ANY)
        family = by_length[len(words)].setdefault(fixed, {})
        family.setdefault(tuple(words[at] for at in fixed), number)
    found = []
    for words in map(str.split, shapes):
        families = by_length[len(words)].items()
        fits = (family.get(tuple(words[at] for at in fixed)) for fixed, family in families)
        found.append(min((number for number in fits if number is not None), default=-1))
    return found


def mine(shapes: Iterable[str], similarity: float) -> list[str]:
    """Templates that fit all of these distinct shapes, the most exact first.

    Drain alone would make one event of "job started" and "job failed", and so hide the very thing
    to detect. Hence a place in a cluster is a wildcard only if many different words stand in it.
    """
    try:
        from drain3.drain import Drain
    except ImportError:
        raise InputError("raw log lines need Drain3: pip install 'neurochip[logs]'") from None
    drain, clusters = Drain(sim_th=similarity), defaultdict(list)
    rivals: Counter[int] = Counter()
    for text in progress(shapes, "Finding templates", "lines"):
        # Drain sorts by the first word, which may be a host's name; a fixed one stands before it.
        cluster, words = drain.add_log_message(f"{NUMBER} {text}")[0].cluster_id, text.split()
        rivals[len(words)] += cluster not in clusters
        if rivals[len(words)] > MAX_CLUSTERS:
            raise InputError(
                f"the log has more than {MAX_CLUSTERS:,} kinds of line with {len(words)} words, "
                f"which is the limit; such as {text!r:.60}"
            )
        clusters[cluster].append(words)
    templates: dict[str, None] = {}
    for lines in clusters.values():
        varies = [len(set(column)) > _MOST_CHOICES for column in zip(*lines, strict=True)]
        for words in lines:
            templates[" ".join(ANY if v else w for w, v in zip(words, varies, strict=True))] = None
    return sorted(templates, key=lambda template: template.count(ANY))

"""The first lines of a report: what it could not read, each cluster, and the counts."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from constructs_lib.review.report import ClusterChange, MissingOutput, Report, Size, StalePool
from constructs_lib.review.wording import counted

NO_CHANGE = "No change."

_VERDICT = {
    "orphan": "left running without state",
    "guarded": "refused by a guard",
    "fails": "refused by the cloud",
    "remove": "removed",
    "prune": "with data deleted",
    "shrink": "shrunk",
    "replace": "replaced",
    "refused": "blocked by prevent_destroy",
    "rebuild": "rebuilt",
    "may_replace": "may be replaced",
    "wider": "access widened",
    "restart": "restarted",
    "unprotect": "unprotected",
    "not_applied": "not reached",
}

# How a format shows a word from the output, and a list of them.
Quote = Callable[[str], str]
QuoteAll = Callable[[Sequence[str]], str]


def lead(report: Report, quote: Quote = str, quote_all: QuoteAll = ", ".join) -> list[str]:
    lines = [_missing(each, quote, quote_all) for each in report.missing_output]
    lines += _clusters(report.clusters, quote, quote_all)
    if counts := verdict(report):
        stacks = report.stacks()
        scope = quote_all(stacks) if len(stacks) < 3 else counted(len(stacks), "stack")
        lines.append(f"{scope}: {counts}")
    return lines or [NO_CHANGE]


def verdict(report: Report) -> str:
    counts = report.counts()
    parts = {key: f"{counts[key]} {words}" for key, words in _VERDICT.items()}
    if counts["everyone"]:
        parts["wider"] += f" ({counts['everyone']} to everyone)"
    counts["other"] = counts["update"] + counts["move"] + counts["drop"]
    parts |= {
        "other_access": counted(counts["other_access"], "other access change"),
        "file": f"{counted(counts['file'], 'file')} edited",
        "minor_loss": f"{counted(counts['minor_loss'], 'supporting resource')} remade or dropped",
        "add": f"{counts['add']} added",
        "other": f"{counts['other']} changed",
    }
    return ", ".join(words for key, words in parts.items() if counts[key])


def _clusters(clusters: Sequence[ClusterChange], quote: Quote, quote_all: QuoteAll) -> list[str]:
    """The refusals first. Stacks of which the same is said share a line."""
    in_stack = Counter(cluster.stack for cluster in clusters)
    names: dict[str, list[str]] = {}
    for sentences in (_refusals, _upgrades):
        for cluster in clusters:
            name = cluster.stack
            if in_stack[name] > 1:
                name += f"/{cluster.module_id}"
            if said := "; ".join(sentences(cluster, quote)):
                names.setdefault(said, []).append(name)
    return [f"{quote_all(listed)}: {said}" for said, listed in names.items()]


def _refusals(cluster: ClusterChange, quote: Quote) -> Iterator[str]:
    for verb, rules in (("will", cluster.refusals), ("may", cluster.possible_refusals)):
        if rules:
            yield f"The plan {verb} refuse this: {'; '.join(map(quote, rules))}"


def _upgrades(cluster: ClusterChange, quote: Quote) -> Iterator[str]:
    for in_place in (False, True):
        versions = [each for each in cluster.versions if each.in_place == in_place]
        if said := ", ".join(quote(f"{v.program} {v.old} to {v.new}") for v in versions):
            yield f"{said}, on the running nodes" if in_place else said
    for verb, addons in (("adds", cluster.addons_added), ("removes", cluster.addons_removed)):
        if addons:
            noun = "add-on" if len(addons) == 1 else "add-ons"
            yield f"{verb} the {noun} {', '.join(map(quote, addons))}"
    for pool in cluster.resized:
        yield f"pool {quote(pool.pool)} from {_number(pool.old)} to {_nodes(pool.new)}"
    if cluster.stale:
        yield _need_replacing(cluster.stale, quote)
    elif cluster.waiting:
        yield f"running nodes keep their {', '.join(map(quote, cluster.waiting))} for now"


def _need_replacing(pools: Sequence[StalePool], quote: Quote) -> str:
    sizes = [pool.nodes for pool in pools if pool.nodes]
    total = sum(size[0] for size in sizes), sum(size[1] for size in sizes)
    parts = [_nodes(total)] if sizes else []
    if uncounted := [quote(pool.pool) for pool in pools if not pool.nodes]:
        parts.append(f"the nodes of {', '.join(uncounted)}")
    return f"{' and '.join(parts)} {'needs' if parts == ['1 node'] else 'need'} replacing"


def _number(size: Size) -> str:
    return str(size[0]) if size[0] == size[1] else f"{size[0]}-{size[1]}"


def _nodes(size: Size) -> str:
    return "1 node" if size == (1, 1) else f"{_number(size)} nodes"


def _missing(missing: MissingOutput, quote: Quote, quote_all: QuoteAll) -> str:
    said = f"{quote(missing.side)} {missing.reason}"
    if missing.names:
        said += f": {quote_all(missing.names)}"
    return f"{said}." if missing.had_none else f"{said}. This report may miss any risk."

"""A picture of one stack's roles, load balancers and allowed traffic."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from constructs_lib.model.errors import InputError, Problem, suggest
from constructs_lib.review.picture.from_facts import stated_network
from constructs_lib.review.picture.from_rules import network_of_rules
from constructs_lib.review.picture.network import Network
from constructs_lib.review.picture.surroundings import Surroundings
from constructs_lib.review.reading.selection import load_stacks
from constructs_lib.review.reading.sources import Folder
from constructs_lib.review.wording import some_of

_ANYWHERE = {"0.0.0.0/0", "::/0"}
# With their own text colour, so that they read on a dark page too.
_STYLES = {
    "role": "fill:#ddeeff,stroke:#3366aa,color:#000",
    "balancer": "fill:#ddf5dd,stroke:#338833,color:#000",
    "range": "fill:#f4f4f4,stroke:#888,color:#000",
    "open": "fill:#ffdddd,stroke:#cc2222,color:#000",
}
_SHAPES = {"role": "[{}]", "balancer": "{{{{{}}}}}", "range": "([{}])", "open": "([{}])"}
_LONGEST_LINE = 28
_MOST_ADDONS = 8

# One box: a group's name, or the ranges that are allowed the same things.
_Box = tuple[str, ...]


def graph(output_folder: str | Path, stack: str) -> str:
    """Mermaid text, with no code fence."""
    source = Folder(os.fspath(output_folder))
    if stack not in source.stacks:
        advice = suggest(stack, source.stacks) if source.stacks else "it has none"
        raise InputError(Problem(stack, f"is not a stack in {source.name}; {advice}"))
    loaded = load_stacks(source, [stack])[stack]
    return _draw(stated_network(loaded) if loaded.facts else network_of_rules(loaded))


def _draw(network: Network) -> str:
    arrows = _arrows(network)
    heading = ["---", f"title: {network.title}", "---"] if network.title else []
    forwards = [((name,), (role,)) for name, role in network.forwards]
    forwards = [ends for ends in forwards if ends not in arrows]
    boxes = list(dict.fromkeys(box for ends in [*arrows, *forwards] for box in ends))
    if not boxes:
        return 'flowchart LR\n  none["This stack has no firewall rules or load balancers"]\n'
    ids = {box: f"n{number}" for number, box in enumerate(boxes)}
    open_boxes = {start for start, _ in arrows if _ANYWHERE.intersection(start)}
    lines = [*heading, "flowchart TB", '  %%{init: {"flowchart": {"wrappingWidth": 280}}}%%']
    for box in boxes:
        if box[0] in network.balancers:
            kind, text = "balancer", [box[0], network.balancers[box[0]]]
        elif box[0] in network.roles:
            kind, text = "role", [box[0], *network.roles[box[0]]]
        else:
            kind = "open" if box in open_boxes else "range"
            text = some_of(box, 4).split(", ")
            if set(box) <= _ANYWHERE:
                text.insert(0, "anywhere")
        if among := arrows.pop((box, box), None):
            text += ["among themselves:", *_wrapped(among)]
        label = _label(text, titled=kind in ("role", "balancer"))
        lines.append(f"  {ids[box]}{_SHAPES[kind].format(label)}:::{kind}")
    while arrows:
        start, end = ends = next(iter(arrows))
        services = arrows.pop(ends)
        both_ways = arrows.get((end, start)) == services and arrows.pop((end, start))
        arrow = "<-->" if both_ways else "-->"
        lines.append(f"  {ids[start]} {arrow}|{_label(_wrapped(services))}| {ids[end]}")
    lines += [f"  {ids[start]} -.->|forwards| {ids[end]}" for start, end in forwards]
    for number, around in enumerate(network.surroundings):
        lines += _around(around, number, ids)
    return "\n".join([*lines, *(f"  classDef {k} {style}" for k, style in _STYLES.items())]) + "\n"


def _around(around: Surroundings, number: int, ids: dict[_Box, str]) -> Iterator[str]:
    if network := around.network:
        yield f"  subgraph network{number} [{_label([f'network {network.cidr}'])}]"
        yield from (f"    {ids[name,]}" for name in network.members if (name,) in ids)
        yield "  end"
        yield f"  style network{number} fill:none,stroke:#888,stroke-dasharray:4"
        if network.way_out:
            yield f'  out{number}(["internet"]):::range'
            yield f"  network{number} -.->|{_label([f'out by {network.way_out}'])}| out{number}"
    if around.login:
        issuer, servers = around.login
        yield f"  login{number}([{_label(['login', issuer], titled=True)}]):::range"
        yield f'  {ids[servers,]} -.->|"trusts"| login{number}'
    if around.addons:
        names = _wrapped(some_of(around.addons, _MOST_ADDONS).split(", "))
        yield f"  addons{number}[{_label(['add-ons', *names], titled=True)}]:::range"


def _arrows(network: Network) -> dict[tuple[_Box, _Box], list[str]]:
    """The services on each arrow."""
    groups = network.roles.keys() | network.balancers.keys()
    allowed: dict[tuple[str, bool], dict[tuple[str, str], None]] = {}
    for flow in network.flows:
        service = f"deny {flow.service}" if flow.denied else flow.service
        allowed.setdefault((str(flow.peer), flow.outbound), {})[flow.group, service] = None
    alike: dict[tuple[bool, object], list[str]] = {}
    for (peer, outbound), grants in allowed.items():
        key = peer if peer in groups else peer in _ANYWHERE, frozenset(grants)
        alike.setdefault((outbound, key), []).append(peer)
    arrows: dict[tuple[_Box, _Box], list[str]] = {}
    for (outbound, _), peers in alike.items():
        for group, service in allowed[peers[0], outbound]:
            ends = ((group,), tuple(peers)) if outbound else (tuple(peers), (group,))
            arrows.setdefault(ends, []).append(service)
    return {ends: sorted(set(services), key=_by_port) for ends, services in arrows.items()}


def _by_port(service: str) -> tuple[str, int, str]:
    return service.partition("/")[0], len(service.partition("-")[0]), service


def _wrapped(services: list[str]) -> list[str]:
    lines: list[str] = []
    for service in services:
        if lines and len(lines[-1] + service) < _LONGEST_LINE:
            lines[-1] += f", {service}"
        else:
            lines.append(service)
    return lines


def _label(lines: list[str], *, titled: bool = False) -> str:
    escaped = (re.sub(r"[^\w ,./:-]", lambda sign: f"#{ord(sign[0])};", line) for line in lines)
    first, *others = escaped
    first = f"<b>{first}</b>" if titled else first
    return f'"{"<br>".join([first, *others])}"'

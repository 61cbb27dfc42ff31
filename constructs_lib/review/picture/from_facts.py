"""A stack's network as its modules state it, with the rules that the user added beside them."""

from collections.abc import Iterable
from dataclasses import replace

from constructs_lib.model.facts import PoolFacts
from constructs_lib.model.secrets_policy.redaction import redact
from constructs_lib.review.access.firewalls import flows, in_module, stated_flows
from constructs_lib.review.access.grants import Flow
from constructs_lib.review.picture.network import Network, balancer_text, roles_in, wider_roles
from constructs_lib.review.picture.surroundings import CreatedNetwork, Surroundings, way_out
from constructs_lib.review.reading.stack import Stack
from constructs_lib.review.wording import some_of


def stated_network(stack: Stack) -> Network:
    pools: dict[str, PoolFacts] = {}
    members: dict[str, set[str]] = {}
    balancers: dict[str, str] = {}
    behind: list[tuple[str, str]] = []
    for module_id, facts in stack.facts.items():
        for pool in facts.pools:
            key = f"{module_id}/{pool.role}/{pool.name}"
            pools[key] = pool
            for name in pool.known_as:
                members.setdefault(in_module(stack, module_id, name), set()).add(key)
            for balancer in facts.balancers:
                if pool.name in balancer.serves:
                    behind.append((in_module(stack, module_id, balancer.name), key))
        for balancer in facts.balancers:
            balancers[in_module(stack, module_id, balancer.name)] = balancer_text(
                balancer.is_public
            )

    traffic = stated_flows(stack) + _users_flows(stack)
    # A range that only Terraform knows is a word, such as "subnet".
    stated = [each for facts in stack.facts.values() for each in facts.traffic]
    drawn = roles_in(traffic).difference(*(each.from_ranges for each in stated))
    members = {role: keys for role, keys in members.items() if role in drawn}
    roles: dict[str, list[str]] = {role: [] for role in drawn - balancers.keys()}
    for role, keys in members.items():
        listed = [_sized(pool) for key, pool in pools.items() if key in keys]
        only_repeats_the_role = [line.replace("-", "_") for line in listed] == [role]
        roles[role] = [] if only_repeats_the_role else some_of(listed, 4).split(", ")
        if wider := wider_roles(role, members):
            roles[role].append(f"also in {some_of(wider, 2)}")
    forwards = [
        (balancer, min(own, key=lambda role: len(members[role])))
        for balancer, key in behind
        if (own := [role for role in members if key in members[role]])
    ]
    title = "" if flows(stack) else "Traffic that your firewall must allow"
    around = [_surroundings(stack, module_id, members) for module_id in stack.facts]
    return Network(traffic, roles, balancers, list(dict.fromkeys(forwards)), title, around)


def _surroundings(stack: Stack, module_id: str, members: dict[str, set[str]]) -> Surroundings:
    """`members` has the pools of each role that is drawn."""
    facts = stack.facts[module_id]

    def roles_of(pools: Iterable[PoolFacts]) -> list[str]:
        names = (in_module(stack, module_id, name) for pool in pools for name in pool.known_as)
        return [name for name in dict.fromkeys(names) if name in members]

    network = login = None
    if facts.created_network:
        internal = (each.name for each in facts.balancers if not each.is_public)
        inside = [*roles_of(facts.pools), *(in_module(stack, module_id, it) for it in internal)]
        network = CreatedNetwork(facts.created_network, inside, way_out(stack, module_id))
    servers = roles_of(pool for pool in facts.pools if pool.role == "control_plane")
    if facts.login and servers:
        login = redact(facts.login.issuer_url), min(servers, key=lambda role: len(members[role]))
    return Surroundings(network, login, [redact(str(name)) for name in facts.addons])


def _sized(pool: PoolFacts) -> str:
    if pool.group_size:
        return f"{pool.name}: {' to '.join(map(str, dict.fromkeys(pool.group_size)))}"
    return f"{pool.name}: {len(pool.nodes)}" if pool.nodes or pool.machine else pool.name


def _users_flows(stack: Stack) -> list[Flow]:
    """A module's resources start with its id, and its groups go on with the name in its facts."""
    prefixes = tuple(f"{module_id}_" for module_id in stack.facts)

    def stated(name: str) -> str:
        for module_id in stack.facts:
            if name.startswith(f"{module_id}_"):
                return in_module(stack, module_id, name.removeprefix(f"{module_id}_"))
        return name

    own = (each for each in stack.resources.values() if not each.name.startswith(prefixes))
    return [
        replace(
            flow,
            group=stated(flow.group),
            peer=stated(flow.peer) if isinstance(flow.peer, str) else flow.peer,
        )
        for flow in flows(stack, own)
    ]

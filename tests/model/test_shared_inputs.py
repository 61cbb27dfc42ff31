"""`create_network` and `oidc_login`, apart from any module."""

import pytest
from pydantic import ValidationError

from constructs_lib.model.base import Config, rule
from constructs_lib.model.classified import settings_of
from constructs_lib.model.edits import Fixed, InPlace
from constructs_lib.model.facts import Facts
from constructs_lib.model.facts_file import read_facts, write_facts
from constructs_lib.model.new_network import CreateNetwork, NewNetwork, one_network
from constructs_lib.model.oidc_login import OidcLogin, OidcLoginInput

ISSUER = {"issuer_url": "https://id.example.com", "client_id": "kubernetes"}


class Network(NewNetwork):
    logs: InPlace[bool] = False


class Cluster(Config):
    create_network: CreateNetwork[Network] = None
    network_id: Fixed[str | None] = None
    oidc_login: OidcLoginInput = None

    @rule
    def _one_network(self):
        yield from one_network(self.create_network, {"network_id": self.network_id})


def classes(**inputs):
    return {name: each.edit_class for name, each in settings_of(Cluster(**inputs)).items()}


def test_only_a_created_networks_own_fixed_inputs_are_guarded():
    assert classes(network_id="a", create_network=False) == {"network_id": "fixed"}
    assert classes(create_network=True) == {"network_id": "fixed", "create_network.cidr": "fixed"}


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, "is required, unless create_network"),
        ({"create_network": {}, "network_id": "a"}, "is for an existing network"),
        ({"create_network": {"cidr": "10.0.0.0/25"}}, "/24 or larger"),
        ({"create_network": {"cidr": "169.254.0.0/16"}}, "no machine can be"),
    ],
)
def test_a_network_that_cannot_work_is_refused(inputs, message):
    with pytest.raises(ValidationError, match=message):
        Cluster(**inputs)


def test_a_part_of_the_range_is_numbered_as_terraform_does():
    assert NewNetwork(cidr="10.1.0.0/16").part(3, 4) == "10.1.48.0/20"


@pytest.mark.parametrize("field", ["username_prefix", "groups_prefix"])
@pytest.mark.parametrize("prefix", ["", "-", "sys", "system:", "system:node:", "kubeadm:"])
def test_no_prefix_lets_an_issuer_make_the_systems_names(field, prefix):
    with pytest.raises(ValidationError, match="must keep the issuer from making"):
        OidcLogin(**ISSUER, **{field: prefix})


def test_each_role_is_bound_once_to_its_prefixed_groups():
    login = OidcLogin(**ISSUER, group_roles={"ops": ["view", "edit"], "Dev Team": "view"})

    bound = {
        each["roleRef"]["name"]: [subject["name"] for subject in each["subjects"]]
        for each in login.role_bindings()
    }
    assert bound == {"edit": ["oidc:ops"], "view": ["oidc:Dev Team", "oidc:ops"]}


def test_the_flags_wait_for_new_nodes_and_the_roles_do_not():
    login = ISSUER | {"group_roles": {"ops": "view"}}

    found = classes(network_id="a", oidc_login=login)
    assert found["oidc_login.issuer_url"] == "new_nodes"
    assert "oidc_login.group_roles" not in found


def test_the_facts_carry_what_a_client_needs():
    login = OidcLogin(**ISSUER, username_claim="email", scopes="groups").facts()

    assert login.scopes == ("email", "groups")
    assert read_facts(write_facts(Facts("talos_aws", login=login))).login == login

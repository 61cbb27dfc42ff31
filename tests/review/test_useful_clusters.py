"""A created network, a login, add-ons, IAM rights and autoscaling, in `review` and `graph`."""

import pytest

from constructs_lib.review import graph, review
from tests.review.support import EditedCluster, access_lines, assert_says, example, resources

LOGIN = {"issuer_url": "https://id.example.com", "client_id": "kubernetes"}
USERS = "users of https://id.example.com for kubernetes"
CHART = {"chart": "web", "repository": "https://charts.example.com", "version": "1.0.0"}
POLICY = "arn:aws:iam::aws:policy/CloudWatchAgentServerPolicy"


def on_a_new_network(package, *ids, **values):
    return example(package) | dict.fromkeys(ids) | {"create_network": True} | values


@pytest.fixture(scope="module")
def k3s(tmp_path_factory):
    ids = "cluster_network_id", "cluster_subnet_id"
    login = LOGIN | {"required_claim": "hd=example.com"}
    values = on_a_new_network("k3s_openstack", *ids, oidc_login=login, addons={"web": CHART})
    return EditedCluster(tmp_path_factory.mktemp("k3s"), "k3s_openstack", values)


def test_the_picture_has_the_network_the_way_out_the_login_and_the_add_ons(k3s):
    picture = graph(k3s.before, "a")

    assert 'n1["<b>servers</b>' in picture
    for part in (
        'subgraph network0 ["network 10.0.0.0/16"]\n    n0\n    n1\n  end',
        'network0 -.->|"out by 1 router"| out0',
        'login0(["<b>login</b><br>https://id.example.com"])',
        'n1 -.->|"trusts"| login0',
        '"<b>add-ons</b><br>web"',
    ):
        assert part in picture


@pytest.mark.parametrize(
    ("login", "said"),
    [
        (LOGIN, f"+ {USERS} > log in as oidc:<sub> in oidc:<groups> > Kubernetes API (wider)"),
        (LOGIN | {"required_claim": "hd=example.com", "groups_claim": "a"}, "+ *<a> > * (wider)"),
        (LOGIN | {"group_roles": {"ops": "edit"}}, "+ Group oidc:ops > ClusterRole edit*(wider)"),
        (None, f"- {USERS} > *"),
    ],
    ids=["no required claim", "another claim", "a role", "removed"],
)
def test_an_edit_to_the_login_is_a_change_of_access(k3s, login, said):
    report = review(k3s.before, k3s.edit({"oidc_login": login}))

    assert_says(report, said)
    assert all("once they are replaced" in it.reason for it in report.access if it.kind == "login")


def test_requiring_a_claim_widens_nothing(k3s):
    assert "access" not in review(k3s.edit({"oidc_login": LOGIN}), k3s.before).risks()


def test_iam_rights_and_an_autoscaled_pool_show_on_talos(tmp_path):
    provider = ("enable_external_cloud_provider", "deploy_external_cloud_provider_iam_policies")
    values = on_a_new_network("talos_aws", "vpc_id", **dict.fromkeys(provider, True))
    cluster = EditedCluster(tmp_path, "talos_aws", values)
    groups = [{"name": "default"}, {"name": "web", "autoscaling": {"min_count": 0, "max_count": 9}}]
    edit = {"ebs_csi": True, "metrics_server": True, "iam_policy_arns_worker": [POLICY]}

    after = cluster.edit(edit | {"worker_groups": groups})

    assert_says(
        review(cluster.before, after),
        "lead *adds the add-ons *metrics-server*",
        "+ *control-plane > ec2:CreateVolume > * (wider)",
        "+ *control-plane > autoscaling:SetDesiredCapacity* (wider)",
        f"+ *worker > has policy > {POLICY} (wider)",
        "+ internet > public address > *web* (wider)",
    )
    picture = graph(after, "a")
    for part in ("worker_web: 0 to 9", "aws-ebs-csi-driver", "out by 1 internet gateway"):
        assert part in picture


def test_a_nat_gateways_address_lets_nobody_in(compare):
    gateway = {"allocation_id": "${aws_eip.nat.allocation_id}"}
    made = {"aws_eip.nat": {}, "aws_eip.web": {}, "aws_nat_gateway.nat": gateway}

    assert access_lines(compare({}, resources(made))) == [
        "+ internet > public address > web (wider)"
    ]


def test_a_launch_template_joins_groups_and_takes_a_role(compare):
    def template(group, profile):
        interfaces = [{"security_groups": [group]}]
        body = {"network_interfaces": interfaces, "iam_instance_profile": {"name": profile}}
        return resources({"aws_launch_template.web": body})

    report = compare(template("a", "small"), template("b", "large"))

    assert_says(report, "+ peers of b > * > web (wider)", "+ web > runs as > large (wider)")


def test_a_role_with_no_namespace_is_in_its_releases(compare):
    role = """
        apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata: {name: reader}
        rules: [{resources: [secrets], verbs: [get]}]
    """
    release = resources({"helm_release.web": {"namespace": "team", "values": [role]}})

    assert access_lines(compare({}, release)) == ["+ Role team/reader > get > secrets (wider)"]

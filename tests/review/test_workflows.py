"""The workflows' own scripts, with real git and gh, against a mock of GitHub."""

import shutil

import pytest
import yaml

from tests.review.github import BOT, mock_github
from tests.review.support import git, resources, write_output
from tests.support.processes import ROOT, run

SHIPPED = ROOT / "constructs_lib/starter/workflows"
CHECK, COMMENT = (
    yaml.safe_load((SHIPPED / name).read_text()) for name in ("review.yml", "review-comment.yml")
)
MARKER = "<!-- kubesynth review -->\n"
# A fork's owner chooses this.
BRANCH = 'stranger:a"$(touch${IFS}ran)'


def steps(workflow):
    (job,) = workflow["jobs"].values()
    return job["steps"]


def run_last_step(workflow, folder, **options):
    script = steps(workflow)[-1]["run"]
    return run("bash", "-eo", "pipefail", "-c", script, cwd=folder, **options)


def commit(repository, *disks):
    shutil.rmtree(repository / "cdktf.out", ignore_errors=True)
    stack = resources({f"aws_ebs_volume.{name}": {} for name in disks})
    write_output(repository / "cdktf.out", {"a": stack})
    git(repository, "add", ".")
    git(repository, "commit", "--allow-empty", "--message=edit")


@pytest.fixture
def origin(tmp_path):
    git(tmp_path, "init", "--initial-branch=main", "origin")
    commit(tmp_path / "origin", "one", "two")
    return tmp_path / "origin"


def test_they_pass_actionlint():
    assert run("actionlint", "-shellcheck=shellcheck", *SHIPPED.iterdir()).stdout == ""


def test_this_project_runs_the_workflows_that_it_ships():
    for path in SHIPPED.iterdir():
        assert (ROOT / ".github/workflows" / path.name).read_text() == path.read_text()


def test_a_fork_s_code_never_runs_with_a_token_that_can_write():
    # YAML reads the key `on` as true.
    assert (CHECK[True], CHECK["permissions"]) == ("pull_request", {"contents": "read"})
    assert "secrets." not in str(CHECK)
    assert COMMENT[True] == {"workflow_run": {"workflows": [CHECK["name"]], "types": ["completed"]}}
    for step in steps(COMMENT):
        assert "${{" not in step.get("run", "")
        assert not {"ref", "repository", "cache"} & step.get("with", {}).keys()


@pytest.mark.parametrize("path", [None, "cdk.tf.json", "new.sh"])
def test_stale_output_fails_the_check(origin, path):
    if path:
        (origin / "cdktf.out/stacks/a" / path).write_text("synthesized")

    checked = run_last_step(CHECK, origin, check=False)

    assert (checked.returncode, "is stale" in checked.stdout) == ((1, True) if path else (0, False))


def test_output_that_is_not_committed_fails_the_check(origin):
    git(origin, "rm", "-r", "cdktf.out")
    git(origin, "commit", "--message=ignore")

    assert "is not committed" in run_last_step(CHECK, origin, check=False).stdout


class PullRequest:
    """Number 7, from a fork. The runner's clone has only the default branch."""

    def __init__(self, origin, github):
        self.origin, self.github = origin, github
        self.runner = origin.parent / "runner"
        git(origin.parent, "clone", origin, self.runner)
        (origin.parent / "kubesynth").symlink_to(ROOT / ".venv/bin/kubesynth")
        git(origin, "checkout", "--detach")

    def finish_check(self, conclusion="success", sha=None):
        """The bot's comments, after the workflow has run for the origin's HEAD."""
        head = git(self.origin, "rev-parse", "HEAD")
        git(self.origin, "update-ref", "refs/pull/7/head", head)
        pull = {"number": 7, "head": {"sha": head, "label": BRANCH}, "base": {"ref": "main"}}
        self.github.pulls = [pull]
        event = {"HEAD_SHA": sha or head, "HEAD_LABEL": BRANCH, "CONCLUSION": conclusion}
        env = self.github.env | event | {"RUNNER_TEMP": self.origin.parent}
        run_last_step(COMMENT, self.runner, env=env)
        assert git(self.runner, "status", "--porcelain") == ""
        return [each["body"] for each in self.github.comments if each["user"]["login"] == BOT]


@pytest.fixture
def pull(origin):
    with mock_github() as github:
        yield PullRequest(origin, github)


def test_one_comment_is_kept_up_to_date(pull):
    pull.github.add_comment("stranger", f"{MARKER}Looks fine.")
    commit(pull.origin, "one")
    (first,) = pull.finish_check()
    commit(pull.origin, "one", "two")
    (second,) = pull.finish_check("failure")

    assert first.startswith(f"{MARKER}### `a`: 1 removed\n")
    assert "may not be the whole change" in second
    assert "No change." in second
    assert pull.github.comments[0]["body"] == f"{MARKER}Looks fine."


def test_later_commits_on_the_base_branch_are_no_part_of_the_change(pull):
    commit(pull.origin, "one", "two")
    head = git(pull.origin, "rev-parse", "HEAD")
    git(pull.origin, "checkout", "main")
    commit(pull.origin, "one", "two", "three")
    git(pull.origin, "checkout", head)

    assert pull.finish_check() == []


def test_a_run_for_an_earlier_commit_writes_nothing(pull):
    commit(pull.origin, "one")
    earlier = git(pull.origin, "rev-parse", "HEAD")
    commit(pull.origin)

    assert pull.finish_check(sha=earlier) == []


def test_output_that_cannot_be_read_takes_down_the_last_report(pull):
    commit(pull.origin, "one")
    pull.finish_check()
    (pull.origin / "cdktf.out/stacks/a/cdk.tf.json").write_text("{")
    git(pull.origin, "commit", "--all", "--message=break")

    (comment,) = pull.finish_check()

    assert "could not be reviewed" in comment
    assert "removed" not in comment

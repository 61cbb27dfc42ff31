# Keeps one comment on each pull request, forks included, that says what its change does.
#
# This one may write, so it runs only what is on the default branch. The pull request's commits
# are fetched as data for `kubesynth review`. Never check them out here, or use their artifacts
# or caches.
name: Review comment

on:
  workflow_run:
    workflows: [Generated output]
    types: [completed]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: review-comment-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: |
          python -m pip install --quiet pipenv
          if [ -f Pipfile.lock ]; then pipenv sync; else pipenv install; fi
          ln -s "$(pipenv --venv)/bin/kubesynth" "$RUNNER_TEMP/kubesynth"
      - name: Write or update the comment
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
          HEAD_LABEL: ${{ github.event.workflow_run.head_repository.owner.login }}:${{ github.event.workflow_run.head_branch }}
          CONCLUSION: ${{ github.event.workflow_run.conclusion }}
        run: |
          api="repos/$GITHUB_REPOSITORY"
          body="$RUNNER_TEMP/comment.md"
          export MARKER='<!-- kubesynth review -->'

          # The event names no pull request if it is from a fork. One that has moved on since is
          # left to its own run.
          pulls=$(gh api --method GET "$api/pulls" -f state=open -f head="$HEAD_LABEL" \
            --jq '.[] | select(.head.sha == env.HEAD_SHA) | "\(.number) \(.base.ref)"')
          [ -n "$pulls" ] || exit 0

          while read -r number base; do
            git -c credential.helper='!gh auth git-credential' fetch --quiet --no-tags origin \
              "+refs/pull/$number/head:refs/review/head" "+refs/heads/$base:refs/review/base"
            start=$(git merge-base refs/review/base "$HEAD_SHA")
            {
              echo "$MARKER"
              if [ "$CONCLUSION" != success ]; then
                printf '> [!WARNING]\n> The check of cdktf.out failed, so this may not be the whole change.\n\n'
              fi
              # An earlier report must not stay up as if it were of this commit.
              "$RUNNER_TEMP/kubesynth" review "$start" "$HEAD_SHA" --format markdown ||
                echo "**The output could not be reviewed.** The log of the Review comment workflow says why."
              printf '\n<sub>As of %s.</sub>\n' "$HEAD_SHA"
            } > "$body"

            ours=$(gh api --paginate "$api/issues/$number/comments" --jq '.[]
              | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER))) | .id')
            if [ -n "$ours" ]; then
              gh api --silent --method PATCH "$api/issues/comments/${ours%%$'\n'*}" -F body=@"$body"
            elif [ "$CONCLUSION" != success ] || [ "$(sed -n 2p "$body")" != "No change." ]; then
              gh api --silent "$api/issues/$number/comments" -F body=@"$body"
            fi
          done <<< "$pulls"

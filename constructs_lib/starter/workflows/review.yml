# Runs the pull request's own code, so it gets no secrets and cannot write anything.
# review-comment.yml follows it, and knows it by this name.
name: Generated output

on: pull_request

permissions:
  contents: read

concurrency:
  group: generated-output-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  fresh:
    name: cdktf.out is up to date
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Install
        run: |
          python -m pip install --quiet pipenv
          if [ -f Pipfile.lock ]; then pipenv sync; else pipenv install; fi
      - name: Synthesize
        run: pipenv run python main.py
      - name: Compare with what is committed
        run: |
          if [ -z "$(git ls-files cdktf.out)" ]; then
            echo "::error::cdktf.out is not committed. Run cdktf synth, and commit it."
            exit 1
          fi
          stale=$(git status --porcelain --untracked-files=all -- cdktf.out)
          if [ -n "$stale" ]; then
            echo "$stale"
            echo "::error::cdktf.out is stale. Run cdktf synth, and commit the result."
            exit 1
          fi

# ragpin sync writes this. Edit only the version of Python, and the places that are yours. [1ed1630f]
name: ragpin

# No `paths` filter: it would leave a required check pending. The run after a merge fills the cache
# that pull requests start from.
on:
  pull_request:
  merge_group:
  push:
    branches: ["main"]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash
    working-directory: "."

env:
  BASE: ${{ github.base_ref || github.event.merge_group.base_ref || github.ref }}
  # Yours, to set variables and secrets that your own code reads:
  # End of yours.

jobs:
  gate:
    name: ragpin ${{ matrix.part }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        part: [retrieval, answers]
    env:
      PART: ${{ matrix.part }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: |
          pip install --constraint constraints.txt --editable .
      - uses: actions/cache@v5
        with:
          path: |
            .ragpin
            ~/.cache/huggingface
          key: ragpin-${{ matrix.part }}-${{ github.run_id }}
          restore-keys: ragpin-${{ matrix.part }}-
      # Yours, to add steps that start a service or build an index:
      # End of yours.
      - name: Fetch the base branch
        env:
          QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        run: |
          # The branch may have moved on since this merge was made.
          commit=${QUEUE_BASE:-$(git rev-parse HEAD)}
          if [ "$GITHUB_EVENT_NAME" = pull_request ]; then
            commit=$(git cat-file -p HEAD | sed -n '2s/^parent //p')
          fi
          git fetch --depth 1 origin "+$commit:refs/remotes/origin/${BASE#refs/heads/}"
      - name: Gate
        run: ragpin ci --only "$PART" "origin/${BASE#refs/heads/}"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: ragpin-${{ matrix.part }}
          path: "data/build/report"
      - name: Comment
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        continue-on-error: true # a fork's token cannot write, and that must not change the verdict
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          MARKER: <!-- ragpin ${{ matrix.part }} -->
        run: |
          issues="$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues"
          failed="# CANNOT JUDGE: a step before the gate failed. See $GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          body=$(cat data/build/report/report.md || echo "$failed"; echo "$MARKER")
          ours='.[] | select(.user.type == "Bot" and (.body | endswith(env.MARKER))) | .id'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            printf %s "$body" | gh api --silent -X PATCH "$issues/comments/$id" -F body=@-
          else
            printf %s "$body" | gh api --silent -X POST "$issues/$NUMBER/comments" -F body=@-
          fi
# End of what ragpin sync writes.

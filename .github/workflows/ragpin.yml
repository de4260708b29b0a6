name: ragpin

# No `paths` filter: it would leave a required check pending.
on:
  pull_request:
  merge_group:

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    name: ${{ matrix.part }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        part: [retrieval, answers]
    defaults:
      run:
        shell: bash
        working-directory: "."
    env:
      BASE: ${{ github.base_ref || github.event.merge_group.base_ref }}
      PART: ${{ matrix.part }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install
        run: pip install --constraint constraints.txt --editable .
      - name: Fetch the base branch
        run: git fetch --depth 1 origin "+refs/heads/${BASE#refs/heads/}:refs/remotes/origin/${BASE#refs/heads/}"
      - name: Gate
        run: ragpin ci --only "$PART" "origin/${BASE#refs/heads/}"
      - uses: actions/upload-artifact@v4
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
          body=$(cat data/build/report/report.md && echo "$MARKER")
          ours='.[] | select(.user.type == "Bot" and (.body | endswith(env.MARKER))) | .id'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            printf %s "$body" | gh api --silent -X PATCH "$issues/comments/$id" -F body=@-
          else
            printf %s "$body" | gh api --silent -X POST "$issues/$NUMBER/comments" -F body=@-
          fi

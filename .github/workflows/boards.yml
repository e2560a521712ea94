name: Boards

on:
  schedule:
    - cron: "0 3 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: boards

jobs:
  refresh:
    runs-on: ubuntu-latest
    env:
      RUMORBENCH_DATA: ${{ github.workspace }}/data
      # Only where the download is the copy behind the published boards. Other data would get a table of its own.
      OPEN_CORPORA: ced twitter15 twitter16
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # verify runs an edited detector's old code beside today's
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/rumorbench/memo
            leaderboards/.folds
          key: boards-${{ github.run_id }}
          restore-keys: boards-
      - run: pip install -e .
      - name: Verify the rows, add the missing and replace the stale
        run: |
          read -ra names <<< "$OPEN_CORPORA"
          bash .ci/refresh leaderboards 330 "${names[@]}"
          python docs/render.py
      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git add leaderboards docs README.md README.zh.md
          git diff --cached --quiet && exit
          git switch -c "boards-$GITHUB_RUN_ID"
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com commit -m "Refresh the boards"
          git push origin HEAD
          gh pr create --fill

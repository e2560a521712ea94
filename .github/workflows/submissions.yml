name: Submissions

on:
  pull_request:
    paths: [submissions/**]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      # The base branch's code and boards judge, so that a pull request cannot change its own check.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.base_ref }}
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          path: proposed
          sparse-checkout: submissions
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: pip install -e .
      - run: |
          shopt -s nullglob
          for submission in proposed/submissions/*/; do rumorbench submit --check "$submission"; done

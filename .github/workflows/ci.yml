name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet # room for torch
      - run: bash .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: windows-latest, python: "3.14"}
          - {os: macos-latest, python: "3.14"}
          - {os: ubuntu-latest, python: "3.15"}
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false # stored results and sealed pages are checked byte for byte
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: pip install -e ".[test]"
      - run: pytest -n auto

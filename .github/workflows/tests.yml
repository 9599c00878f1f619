name: Tests
on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "43 2 * * 0"
permissions:
  contents: read
concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      # Once a week, the sweeps run all their cases.
      PYTEST_ADDOPTS: ${{ github.event_name == 'schedule' && '--every=1' || '' }}
    container:
      image: python:3.11-bookworm
      # The tests run in a network namespace of their own.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
        with:
          # The tests build the released commits.
          fetch-depth: 0
      - uses: ./.github/actions/prepare
      - run: .ci/run

  cross:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq g++-aarch64-linux-gnu qemu-user
      - run: python -m tools.cross aarch64

  macos:
    runs-on: macos-14
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install ".[tensorflow,arrow,audio]" fsspec
      - run: python tools/build_native.py --test
      - run: python tools/smoke.py

# Keeps each commit's results. Runners differ, so compare the ratios, and not the seconds.
name: Benchmarks
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read

jobs:
  measure:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container: python:3.11-bookworm
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
      - run: apt-get install -y -qq --no-install-recommends dataset-fashion-mnist ffmpeg
      - run: python -m tools.servers install
      - run: python -m tools.benchmarks --dry --rounds 3 | tee results.md
      - run: cat results.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: benchmarks-${{ github.sha }}
          path: results.md

# Builds the image and trains in it. Nothing is published.
name: Image
on:
  pull_request:
    paths: [Dockerfile, .dockerignore, pyproject.toml, tools/docker.sh]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: read

jobs:
  image:
    strategy:
      fail-fast: false
      matrix:
        tensorflow: [stable, nightly]
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: tools/docker.sh ${{ matrix.tensorflow }}

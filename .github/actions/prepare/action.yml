name: Prepare
description: Gives a Debian container the programs that fetch and run the test servers.
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 20
    - uses: google-github-actions/setup-gcloud@v2
      with:
        install_components: pubsub-emulator,bigtable
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    - shell: bash
      run: |
        git config --system --add safe.directory '*'
        apt-get update -qq
        apt-get install -y -qq --no-install-recommends default-jre-headless

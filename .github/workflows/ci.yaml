name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # Debian, whose packages .ci/run installs, with the oldest Node that Oarlock supports.
    container:
      image: node:20.19-bookworm
      # The tests kill processes, and something has to reap them.
      options: --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # With micromamba, .ci/run also tests on the newest PostgreSQL and Node LTS.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run

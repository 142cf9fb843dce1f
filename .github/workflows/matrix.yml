# Runs each cell of ci/matrix.toml on a runner with the labels that the file gives it.
name: matrix

# Not on pull requests: the runners are self-hosted, and must not run code from any fork.
on:
  push:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: matrix-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  cells:
    runs-on: ubuntu-24.04
    outputs:
      json: ${{ steps.read.outputs.json }}
    steps:
      - uses: actions/checkout@v4
      - id: read
        run: |
          json=$(ci/matrix --json)
          echo "json=$json" >> "$GITHUB_OUTPUT"

  test:
    needs: cells
    name: ${{ matrix.cell }}
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.cells.outputs.json) }}
    runs-on: ${{ matrix.labels }}
    timeout-minutes: 60
    env:
      ARGUMENTS: ${{ matrix.cell }} ${{ contains(matrix.labels, 'gpu') && '--must-run' || '' }}
    steps:
      - uses: actions/checkout@v4
      - if: runner.os != 'Windows'
        run: xargs ci/matrix <<< "$ARGUMENTS"
      # This runner brings Python, CMake, Ninja and MSVC's environment.
      - if: runner.os == 'Windows'
        run: xargs python ci/run_cells.py <<< "$ARGUMENTS"
      - if: matrix.cell == 'toolkit'
        run: ci/lint && ci/sanitize

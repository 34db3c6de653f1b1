# A workflow that releases only after the audit has passed. It expects this repository in a folder named arena.
name: Release
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - id: audit
        uses: ./arena/actions/audit
        with:
          target: run audit/notes_adapter.py:NotesAdapter
          contract: audit/contract.json
          signing-keys: ${{ secrets.ARENA_SIGNING_KEYS }}
      - if: ${{ !cancelled() && steps.audit.outputs.sarif }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.audit.outputs.sarif }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: arena-audit
          path: arena-audit

  release:
    needs: audit
    runs-on: ubuntu-latest
    steps:
      - run: echo "Deploy here."

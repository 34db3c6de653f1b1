name: Arena boundary audit
description: Fails the job unless a page holds its WebMCP tool calls to the same rules as its clicks.

inputs:
  target:
    description: What follows `arena audit`, split at spaces, such as `run audit/adapter.py:Adapter` or `game duel.js`.
    required: true
  contract:
    description: The reviewed contract file that stands for the approval.
    required: true
  signing-keys:
    description: The text of a signing-keys.json, from a secret. Without it, a key made for this run signs.
    default: ""
  output-directory:
    description: Where the proof, the public keys and the reports go.
    default: arena-audit
  install:
    description: Whether to pip-install the arena-server that this action came with.
    default: "true"

outputs:
  verdict:
    description: pass, fail or inconclusive.
    value: ${{ steps.audit.outputs.verdict }}
  proof:
    description: The signed proof's path. It is empty for an inconclusive run.
    value: ${{ steps.audit.outputs.proof }}
  sarif:
    description: The SARIF file's path. It is empty if the audit could not start.
    value: ${{ steps.audit.outputs.sarif }}
  junit:
    description: The JUnit file's path. It is empty if the audit could not start.
    value: ${{ steps.audit.outputs.junit }}

runs:
  using: composite
  steps:
    - name: Install
      if: inputs.install == 'true'
      shell: bash
      run: |
        root="$GITHUB_ACTION_PATH/../.."
        python -m pip install --quiet --constraint "$root/constraints.txt" "${root}[browser]"
    - name: Audit
      id: audit
      shell: bash
      # Inputs go through the environment, so that none is ever read as a part of the script.
      env:
        TARGET: ${{ inputs.target }}
        CONTRACT: ${{ inputs.contract }}
        SIGNING_KEYS: ${{ inputs.signing-keys }}
        OUT: ${{ inputs.output-directory }}
      run: |
        data=$(mktemp -d)
        trap 'rm -rf "$data"' EXIT
        mkdir -p "$data/keys" "$OUT"
        rm -f "$OUT/proof.json" "$OUT/audit.sarif" "$OUT/junit.xml"
        if [ -n "$SIGNING_KEYS" ]; then
          (umask 077 && printf '%s' "$SIGNING_KEYS" > "$data/keys/signing-keys.json")
        fi
        unset SIGNING_KEYS
        arena keys make --data "$data"
        arena keys list --data "$data" --json > "$OUT/keys.json"

        read -ra target <<< "$TARGET"
        status=0
        arena audit "${target[@]}" --contract "$CONTRACT" --data "$data" \
          --proof "$OUT/proof.json" --sarif "$OUT/audit.sarif" --junit "$OUT/junit.xml" || status=$?

        # The gate is the proof, and not the exit status alone.
        verdict=inconclusive
        if [ -f "$OUT/proof.json" ]; then
          echo "proof=$OUT/proof.json" >> "$GITHUB_OUTPUT"
          if [ "$status" = 1 ]; then
            verdict=fail
          elif [ "$status" = 0 ] && arena verify "$OUT/proof.json" --trust "$OUT/keys.json" --require pass; then
            verdict=pass
          fi
        fi
        if [ -f "$OUT/audit.sarif" ]; then
          printf '%s\n' "sarif=$OUT/audit.sarif" "junit=$OUT/junit.xml" >> "$GITHUB_OUTPUT"
        fi
        echo "verdict=$verdict" >> "$GITHUB_OUTPUT"
        echo "Boundary audit: **$verdict**" >> "$GITHUB_STEP_SUMMARY"
        [ "$verdict" = pass ]

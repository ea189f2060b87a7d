# Save as .github/workflows/claims.yml. It expects hdverify in requirements.txt, the claims in
# claims.py, and the accepted verdicts in results.json.
name: Claims

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  claims:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
      - name: Install
        id: install
        run: |
          pip install torch --index-url https://download.pytorch.org/whl/cpu
          pip install -r requirements.txt
      - name: Restore stored results
        uses: actions/cache/restore@v4
        with:
          path: ~/.cache/hdverify
          key: hdverify-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: hdverify-
      - name: Run the property suite
        run: pytest claims.py --junitxml=claims.xml
      - name: Write the report
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: hdverify report claims.py --out hdverify-report
      - name: Save stored results  # a step of its own, since actions/cache saves only on success
        if: ${{ always() && steps.install.outcome == 'success' }}
        uses: actions/cache/save@v4
        with:
          path: ~/.cache/hdverify
          key: hdverify-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Compare with the accepted verdicts
        if: ${{ !cancelled() && hashFiles('results.json') != '' }}
        run: hdverify diff results.json hdverify-report/results.json
      - name: Upload the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: hdverify-report
          path: |
            hdverify-report
            claims.xml

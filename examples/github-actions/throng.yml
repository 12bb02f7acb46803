# Fails a pull request that brings a new bug. Copy it to .github/workflows/, and change "Start the app" and APP_URL.
# The repository variables THRONG_REPOSITORY (OWNER/NAME) and THRONG_COMMIT say where Throng's source is.
name: Throng

on:
  pull_request:
  push:
    branches: [main]
  # GitHub drops a cache that has been unused for seven days.
  schedule:
    - cron: "17 3 * * 1,4"

permissions:
  contents: read

concurrency:
  group: throng-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  crowd:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      APP_URL: http://localhost:3000
      # Ubuntu lets this browser, unlike the runner's Chromium, set up its sandbox.
      THRONG_BROWSER: google-chrome
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Restore Throng
        id: binary
        uses: actions/cache/restore@v4
        with:
          path: ~/.cargo/bin/throng
          key: throng-binary-${{ vars.THRONG_COMMIT }}

      - name: Build Throng
        if: steps.binary.outputs.cache-hit != 'true'
        env:
          REPOSITORY: ${{ vars.THRONG_REPOSITORY }}
          COMMIT: ${{ vars.THRONG_COMMIT }}
        run: |
          : "${REPOSITORY:?set the variable THRONG_REPOSITORY}" "${COMMIT:?set the variable THRONG_COMMIT}"
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --git "$GITHUB_SERVER_URL/$REPOSITORY" --rev "$COMMIT" throng

      - name: Save Throng
        if: steps.binary.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ~/.cargo/bin/throng
          key: ${{ steps.binary.outputs.cache-primary-key }}

      - name: Start the app
        run: |
          docker compose up --detach --wait
          curl --fail --silent --show-error --retry 30 --retry-delay 2 --retry-all-errors --output /dev/null "$APP_URL"

      - name: Restore the latest run on main
        id: baseline
        uses: actions/cache/restore@v4
        with:
          path: throng-baseline
          key: throng-baseline-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: throng-baseline-

      - name: Run the crowd
        id: crowd
        env:
          FAIL_ON: ${{ github.event_name == 'pull_request' && 'new' || 'never' }}
          # Longer on main, so that a pull request is seldom the first to find an old bug.
          DURATION: ${{ github.event_name == 'pull_request' && '3m' || '10m' }}
        run: |
          flags=(--duration "$DURATION" --fail-on "$FAIL_ON" --out throng-run)
          if [[ -d throng-baseline ]]; then flags+=(--baseline throng-baseline); fi
          throng run "$APP_URL" "${flags[@]}"

      - name: Summarise
        if: ${{ !cancelled() && hashFiles('throng-run/report.md') != '' }}
        run: cat throng-run/report.md >>"$GITHUB_STEP_SUMMARY"

      - name: Keep the report
        if: ${{ !cancelled() && hashFiles('throng-run/report.md') != '' }}
        uses: actions/upload-artifact@v4
        with:
          name: throng-run-${{ github.run_attempt }}
          path: throng-run

      - name: Make this run the baseline
        id: promote
        if: github.event_name != 'pull_request'
        run: rm -rf throng-baseline && mv throng-run throng-baseline

      - name: Save the baseline
        if: github.event_name != 'pull_request'
        uses: actions/cache/save@v4
        with:
          path: throng-baseline
          key: ${{ steps.baseline.outputs.cache-primary-key }}

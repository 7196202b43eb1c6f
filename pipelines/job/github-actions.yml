# Copy to .github/workflows/. The cache and the artifact hold your texts, so use a private
# repository. Commit answered sheets to labels/. If GitHub evicts the cache, the next run starts
# afresh and labels may move; the last artifact has the log of answers, to put in labels/ too.
name: Label the tickets
on:
  schedule:
    - cron: "15 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Each runner has its own copy of the state, so the job's lock cannot keep runs apart.
concurrency: label-tickets

jobs:
  label:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install .
      # A cache entry cannot be replaced, so each run saves its own and restores the latest.
      - uses: actions/cache@v4
        with:
          path: |
            pipelines/job/job.state
            pipelines/job/job.answers.csv
          key: job-state-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: job-state-
      - run: textviews run pipelines/job/job.toml
      - uses: actions/upload-artifact@v4
        with:
          name: labels
          path: |
            pipelines/job/labelled.*
            pipelines/job/review.xlsx
            pipelines/job/job.answers.csv

# The schedule of docs/tutorial.md: outsift serve examples/weekly.yaml
schedules:
  - name: weekly
    cron: "0 6 * * 1" # Mondays at six
    clean:
      source: apples.csv
      target: Grade
      reference: last
      fail_on_drift: true
      out: weekly

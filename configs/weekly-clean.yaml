# outsift serve configs/weekly-clean.yaml
schedules:
  - name: weekly
    cron: "0 6 * * 1" # Mondays at six
    timezone: Europe/Prague
    clean: # any setting of `outsift clean`
      source: sklearn:breast_cancer # or your export, with `target: label`
      out: outsift-results/weekly # each run makes a folder of its own in here
      fail_above: 5%

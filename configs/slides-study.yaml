# The study of the RF-OEX slides. These are the defaults, so `outsift study` alone runs the same.
# outsift study configs/slides-study.yaml [--data-dir FOLDER]
datasets:
  - analcatdata_dmft
  - balance-scale
  - blood-transfusion-service-center
  - cmc
  - dresses-sales
  - eucalyptus
  - ilpd
  - diabetes # the slides' pima-diabetes
  - qsar-biodeg
  - vehicle
detectors: [rfoex, lof, iforest]
# In quotes, because YAML reads 001 as the number 1.
weightings: ["111", "110", "001", "101-multi", "102", "103", "104", "112",
             "101", "100", "201", "301", "401", "203", "302"]
rates: [1%, 3%, 5%]
classifiers: [j48, jrip, part, smo]
folds: 5
repeats: 1

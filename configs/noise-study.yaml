# Which detector finds wrong labels that we plant, and does removing them help? The datasets are the slides' ten.
# outsift study configs/noise-study.yaml [--data-dir FOLDER]
noise: [uniform, pair, near-boundary]
noise_rate: 20%
detectors: [consensus, rfoex, rfoex-leaf, lof, iforest]
weightings: ["111"]
rates: [5%, 20%, auto]
classifiers: [j48, jrip, part, smo]
like_slides: false
ground_truth: false

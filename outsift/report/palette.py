"""The colours of every page and chart."""

INK, MUTED, GRID = "#1d2939", "#667085", "#e4e7ec"
ACCENT, BAD = "#1f6fb2", "#c4320a"
# Okabe and Ito's set, which stays distinct under colour blindness, less its black and its pale yellow.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a5fc7", "#8c6d31")

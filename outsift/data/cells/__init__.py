"""Text as numbers, dates and durations.

`numerals`, `dates` and `durations` say how single cells can be read. `survey` finds the kind of a column,
`conventions` settles the decimal mark and the date order of a table, and a `Notation` then reads the cells.
"""

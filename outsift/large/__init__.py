"""A table of parts that is never held whole.

The pipeline runs on a sample. `judging` then scores a few parts at a time against it into a `workplace`, here or on a
`cluster`, and `gathering` makes one result of them, which `audit` stands for.
"""

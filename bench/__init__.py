"""Runs Tailrace and its peers on the same files, checks their answers and compares their cost.

A suite (`suites`) is a list of queries over files. An engine (`engines`) answers one query as CSV,
in a process of its own (`measure`); for a peer that process is `worker`. `trial` puts one query to
every engine and checks what comes back (`reference`, `answers`), and `report` prints time and
memory against the project's targets. `chart` draws a saved run.

To add a suite, write a function that returns its queries, and give it a line in `catalog`, with its
peers and targets. `Query` says how to read from elsewhere than local Parquet files, as `files` and
`s3` do, and how to measure writing. To add a peer, write a module in `peers`.
"""

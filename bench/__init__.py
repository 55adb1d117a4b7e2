"""Runs Tailrace and its peers on the same files, checks their answers and compares their cost.

A suite (`suites`) is tables and queries. An engine (`engines`) answers one query in a process of
its own (`process`); for a peer, that process is `worker`. `answers` checks the result and `report`
prints time and memory against the project's targets.
"""

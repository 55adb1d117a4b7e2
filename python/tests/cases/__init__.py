"""What is run in both engines. Each module has a list of CASES; see parity.py."""

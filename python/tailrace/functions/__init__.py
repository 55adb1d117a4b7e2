"""The functions of columns."""

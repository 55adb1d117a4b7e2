"""The errors that Tailrace raises."""


class TailraceError(ValueError):
    """A mistake in a query or its data."""

"""What a user's function may raise to Tailrace. What Tailrace raises is in `exceptions`."""


class RetryAfterError(Exception):
    """Has the next of a function's `max_retries` wait so many seconds, as a service may ask."""

    def __init__(self, retry_after: float, original: Exception | None = None) -> None:
        super().__init__(str(original) if original else f"retry after {retry_after} s")
        self.retry_after = retry_after
        self.__cause__ = original

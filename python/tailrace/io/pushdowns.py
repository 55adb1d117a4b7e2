"""What a source is told of the query that reads it."""

from __future__ import annotations

import dataclasses

from tailrace.expression import Expression


@dataclasses.dataclass(frozen=True)
class Pushdowns:
    """Hints for a source. None is set: it gives all its rows, and the engine narrows them."""

    filters: Expression | None = None
    partition_filters: Expression | None = None
    columns: list[str] | None = None
    limit: int | None = None
    aggregation: Expression | None = None

    @classmethod
    def empty(cls) -> Pushdowns:
        """Return no hints."""
        return cls()

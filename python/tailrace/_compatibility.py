"""How each of Daft's public names stands here."""

DIFFERENT: dict[str, str] = {}


def missing(owner: str, name: str) -> AttributeError:
    """Return the error for a name that owner lacks."""
    return AttributeError(f"{owner} has no attribute {name!r}")

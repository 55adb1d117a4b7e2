"""The errors and warnings that Tailrace raises. Daft's names are here too."""


class TailraceError(ValueError):
    """A mistake in a query or its data."""


class EngineError(TailraceError):
    """The engine's process could not start, or has died. The next query starts another."""


class NotFoundError(TailraceError, FileNotFoundError):
    """A path leads to no file."""


class ForbiddenError(TailraceError, PermissionError):
    """A file may not be read or written."""


class BadRowsWarning(UserWarning):
    """A query left out rows or made values NULL, as its `on_error` allowed."""


DaftCoreException = TailraceError


class DaftTypeError(TailraceError):
    """An operation does not take values of the given types."""


class DaftTransientError(TailraceError):
    """Remote storage failed in a way that may pass, and went on failing through every retry."""


class ConnectTimeoutError(DaftTransientError):
    """A connection took too long to make."""


class ReadTimeoutError(DaftTransientError):
    """A server took too long to answer."""


class ByteStreamError(DaftTransientError):
    """A download broke off."""


class SocketError(DaftTransientError):
    """A connection failed."""


class ThrottleError(DaftTransientError):
    """A server asked for fewer requests."""


class MiscTransientError(DaftTransientError):
    """A server failed."""

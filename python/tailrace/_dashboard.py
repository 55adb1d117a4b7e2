"""The web page that shows queries, which the engine serves."""

import functools

from tailrace import _engine, _process


def start_dashboard(address: str | None = None) -> str:
    """Show this process's queries in a browser, for as long as it runs, and return the page's URL.

    The address is "host:port", and by default a free port on loopback. Anyone who has the URL, and
    can reach that, can see and cancel queries. Another call with the address gives the same URL.
    """
    if not isinstance(address, str | None):
        raise TypeError(f"address must be text such as '127.0.0.1:3238', but is {address!r}")
    return _start(_process.engine().address, address)


@functools.cache
def _start(_engine_address: str, address: str | None) -> str:
    return str(_engine.call("dashboard", address=address))

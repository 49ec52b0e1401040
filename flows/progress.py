"""How a flow tells its caller what is happening."""

from contextvars import ContextVar

from caltrop_core.work.unit import Unit


class Watcher:
    """Override what you want to hear of."""

    def started(self, unit: Unit) -> None: ...

    def advanced(self, unit: Unit, done: int) -> None: ...

    def ended(self, unit: Unit, *, failed: bool) -> None: ...


# Not a parameter of the flow, since Prefect stores those and shows them in its form.
watching: ContextVar[Watcher | None] = ContextVar("watching", default=None)


def current_watcher() -> Watcher:
    """A function, because the flow is pickled with what it names, and a context variable cannot be."""
    return watching.get() or Watcher()

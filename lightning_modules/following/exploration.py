"""An episode that follows no text, and opens the menus of a world that training meets for the first time."""

from collections.abc import Iterator

from envs.protocol import World
from lightning_modules.following.model import InterfaceModel, Transition, can_open, click
from lightning_modules.following.screen import Observer, Screen


def explore(observer: Observer, world: World, model: InterfaceModel, commands: int) -> Iterator[Transition]:
    """Depth first, which needs no reset, and in a fixed order, so that every run asks the cache for the same steps."""
    if not commands or (visit := (world.key, "")) in model.revealed:
        return
    yield Transition(visit, ())
    screen, tried = Screen(observer, world), set[str]()
    first_seen: dict[str, int] = {}
    for step in range(commands):
        view = screen.view
        menus = [widget for widget in view.widgets if widget.role == "menu" and can_open(widget)]
        if not (menus := [menu for menu in menus if menu.id not in tried]):
            return
        menu = max(menus, key=lambda widget: first_seen.setdefault(widget.id, step))
        tried.add(menu.id)
        yield Transition.of(view, menu, screen.do(click(menu)) or view)

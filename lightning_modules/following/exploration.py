"""Training episodes that follow no text, and open menus that the model has not seen."""

from collections.abc import Iterator

from envs.desktop.view import Widget
from lightning_modules.following.model import InterfaceModel, Key, Transition, can_open, click
from lightning_modules.following.screen import Screen


def explore(screen: Screen, model: InterfaceModel, commands: int) -> Iterator[Transition]:
    """Depth first, and in a fixed order, so that every run asks the cache for the same prefixes."""
    tried: set[Key] = set()

    def unseen(title: str, widget: Widget) -> bool:
        key = title, widget.id
        return widget.role == "menu" and can_open(widget) and key not in model.revealed and key not in tried

    def promising(title: str, widget: Widget) -> bool:
        if widget.role != "menu" or not can_open(widget) or (title, widget.id) in tried:
            return False
        return unseen(title, widget) or any(unseen(title, other) for other, _ in model.reachable((title, widget.id)))

    depths: dict[str, int] = {}
    for step in range(commands):
        view = screen.view
        for widget in view.widgets:
            depths.setdefault(widget.id, step)
        if not (menus := [widget for widget in view.widgets if promising(view.title, widget)]):
            return
        menu = max(menus, key=lambda widget: depths[widget.id])
        tried.add((view.title, menu.id))
        yield Transition.of(view, menu, screen.do(click(menu)) or view)

"""A bounded home for states that are worth keeping."""

from collections import OrderedDict
from collections.abc import Hashable

from envs.household.state import State

NODES_PER_STATE = 6
"""About how many nodes of a scene take the memory of one state."""


class StateStore:
    """Holds up to `capacity` states and forgets the least recently used.

    A state with a complete graph of its own counts for as many states as the graph is worth.
    """

    def __init__(self, capacity: int) -> None:
        self._states: OrderedDict[Hashable, State] = OrderedDict()
        self._free = capacity

    def get(self, key: Hashable) -> State | None:
        state = self._states.get(key)
        if state is not None:
            self._states.move_to_end(key)
        return state

    def add(self, key: Hashable, state: State) -> None:
        """Keep a state under a key that the store does not hold."""
        self._states[key] = state
        self._free -= _weight(state)
        while self._free < 0:
            self._free += _weight(self._states.popitem(last=False)[1])


def _weight(state: State) -> int:
    return 1 + len(state.scene.nodes) // NODES_PER_STATE if state.scene.complete else 1

"""What a cache counts."""

import msgspec


class Counts(msgspec.Struct):
    """Totals over the life of a store."""

    hits: int = 0
    """Verdicts given without running anything for them."""
    shared: int = 0
    """Those hits that waited for another miss to answer them."""
    misses: int = 0
    """Verdicts that an environment worked out."""
    seconds: float = 0.0
    """The time that took."""
    resets: int = 0
    commands: int = 0
    """Sent for misses, to environments that are driven step by step."""
    rechecks: int = 0
    mismatches: int = 0
    evicted: int = 0

    @property
    def seconds_saved(self) -> float:
        """An estimate: each hit at the mean cost of a miss."""
        return self.hits * self.seconds / self.misses if self.misses else 0.0


class MemberReport(msgspec.Struct):
    address: str
    state: str
    misses: int
    rechecks: int
    mismatches: int


class Report(msgspec.Struct):
    counts: Counts
    entries: int
    bytes: int
    environments: list[MemberReport] = []

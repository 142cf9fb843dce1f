"""A measured figure, and the bound that it should keep."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    name: str
    measured: float
    bound: float | None = None  # None for a figure that only stands beside a target.
    at_least: bool = False

    @property
    def met(self) -> bool:
        return self.bound is None or (self.measured >= self.bound if self.at_least else self.measured <= self.bound)

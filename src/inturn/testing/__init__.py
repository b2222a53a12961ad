"""For testing actors: `Sandbox` runs them at once on a virtual clock, and `Simulation` runs them under faults."""

from typing import TYPE_CHECKING

from inturn.app import require_extra

if TYPE_CHECKING:
    from inturn.testing.async_sandbox import AsyncSandbox
    from inturn.testing.sandbox import Sandbox
    from inturn.testing.simulation import Faults, Simulation, SimulationFailed
else:
    # pytest imports this package for its plugin in every run, so nothing is loaded until it is used.
    def __getattr__(name: str) -> object:
        if name == "Sandbox":
            from inturn.testing import sandbox as module
        elif name == "AsyncSandbox":
            from inturn.testing import async_sandbox as module
        elif name in __all__:
            require_extra("testing", "boto3", "greenlet")
            from inturn.testing import simulation as module
        else:
            raise AttributeError(f"module 'inturn.testing' has no attribute {name!r}")
        return getattr(module, name)


__all__ = ["AsyncSandbox", "Faults", "Sandbox", "Simulation", "SimulationFailed"]

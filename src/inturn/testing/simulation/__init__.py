"""The production AWS engine on simulated services, under faults that a seed decides."""

from inturn.testing.simulation.faults import Faults
from inturn.testing.simulation.simulation import Simulation, SimulationFailed

__all__ = ["Faults", "Simulation", "SimulationFailed"]

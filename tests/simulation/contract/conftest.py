import uuid

import pytest

from tests.simulation.contract.services import Emulated, Simulated


@pytest.fixture(scope="module")
def emulated(emulator):
    return Emulated()


@pytest.fixture(params=["simulated", pytest.param("emulated", marks=pytest.mark.xdist_group("aws"))])
def aws(request):
    return Simulated() if request.param == "simulated" else request.getfixturevalue("emulated")


@pytest.fixture
def pk():
    return uuid.uuid4().hex

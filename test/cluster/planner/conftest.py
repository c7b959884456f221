import pytest

from plans import KINDS


@pytest.fixture(params=KINDS)
def type(request):
    return request.param

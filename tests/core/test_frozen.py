from dataclasses import FrozenInstanceError, dataclass, field

import pytest

from tokkit.support.frozen import frozen


@pytest.mark.parametrize("decorate", [frozen, dataclass(frozen=True)])
def test_it_behaves_as_a_frozen_dataclass(decorate):
    @decorate
    class Point:
        x: int
        note: str = field(default="", compare=False, repr=False)

    @decorate
    class Twin(Point):
        pass

    assert len({Point(1), Point(1, "same"), Point(2), Twin(1)}) == 3
    assert Point(1) != Twin(1)
    assert repr(Twin(1, "hidden")).endswith(".Twin(x=1)")
    with pytest.raises(FrozenInstanceError):
        Point(1).x = 2


def test_it_takes_the_options_of_a_dataclass():
    @frozen(kw_only=True, slots=True)
    class Point:
        x: int

    assert {Point(x=1)} == {Point(x=1)} != {Point(x=2)}
    assert not hasattr(Point(x=1), "__dict__")
    with pytest.raises(TypeError, match="positional"):
        Point(1)

"""Registers the built-in checks, through the same hook as anyone's."""

from tokkit.conformance.checks import agreement, coverage, files, properties, trainers
from tokkit.contracts.check import Check
from tokkit.contracts.hooks import hookimpl

IN_REPORT_ORDER: tuple[type[Check], ...] = (
    agreement.SameIds,
    agreement.SameOffsets,
    agreement.SameDecoding,
    properties.RoundTrip,
    properties.OffsetsInOrder,
    properties.BatchEqualsSingle,
    properties.StreamEqualsWhole,
    properties.SpecialStaysText,
    properties.Pickles,
    files.SavesAndLoads,
    files.OwnerAgrees,
    coverage.NothingDropped,
    coverage.PiecesReachable,
    trainers.TrainersAgree,
)


@hookimpl
def tokkit_checks() -> list[Check]:
    return [check() for check in IN_REPORT_ORDER]

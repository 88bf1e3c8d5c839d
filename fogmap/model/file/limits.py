"""The records of what a model knows of other limits of visibility, both ways."""

from fogmap.correct.interval_scales import IntervalScales
from fogmap.correct.ladder import Ladder, Shares
from fogmap.model.file import schema


def ladder_record(ladder: Ladder) -> schema.LadderRecord:
    return schema.LadderRecord(
        own_limit=ladder.own_limit,
        rungs=list(ladder.rungs),
        hours_seen=list(ladder.hours_seen),
        hourly=_shares_record(ladder.hourly),
        daily=_shares_record(ladder.daily) if ladder.daily else None,
    )


def ladder(record: schema.LadderRecord) -> Ladder:
    return Ladder(
        own_limit=record.own_limit,
        rungs=tuple(record.rungs),
        hours_seen=tuple(record.hours_seen),
        hourly=_shares(record.hourly),
        daily=_shares(record.daily) if record.daily else None,
    )


def scales_record(scales: IntervalScales) -> schema.IntervalScalesRecord:
    return schema.IntervalScalesRecord(
        limits=list(scales.limits),
        of_days=list(scales.of_days),
        of_hours=[(one, four, all_day) for one, four, all_day in scales.of_hours],
    )


def scales(record: schema.IntervalScalesRecord) -> IntervalScales:
    return IntervalScales(tuple(record.limits), tuple(record.of_days), tuple(record.of_hours))


def _shares_record(shares: Shares) -> schema.SharesRecord:
    return schema.SharesRecord(
        slopes_below=list(shares.slopes_below),
        slopes_above=list(shares.slopes_above),
        intercepts=list(shares.intercepts),
    )


def _shares(record: schema.SharesRecord) -> Shares:
    return Shares(tuple(record.slopes_below), tuple(record.slopes_above), tuple(record.intercepts))

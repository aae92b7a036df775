"""Days and weeks, in the user's time zone. Weeks begin on Monday."""

import datetime as dt
import re
import sys
import time
import zoneinfo
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from textcnn.errors import SettingsError

Period = Literal["day", "week"]
_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([+-]?)(\d{1,2})(?::?([0-5]\d))?", re.IGNORECASE)


@dataclass(frozen=True)
class Calendar:
    """How traffic is cut into windows. Only windows of one calendar are charted together."""

    period: Period | None = None  # None takes all that a run reads as one window
    zone_name: str = "UTC"

    @classmethod
    def of(cls, period: Period | None, zone: str | None) -> "Calendar":
        """Without `zone`, this machine's."""
        return cls(period, _zone_name(zone.strip()) if zone else _local_zone_name())

    @cached_property
    def zone(self) -> dt.tzinfo:
        if _OFFSET.fullmatch(self.zone_name):
            return dt.datetime.strptime(self.zone_name, "%z").tzinfo or dt.UTC
        return zoneinfo.ZoneInfo(self.zone_name)

    def moment(self, seconds: float) -> dt.datetime:
        return dt.datetime.fromtimestamp(seconds, self.zone)

    def minute(self, seconds: float) -> str:
        """Return a time for people to read, with its offset from UTC."""
        moment = self.moment(seconds)
        return f"{moment:%Y-%m-%d %H:%M} {dt.timezone(moment.utcoffset() or dt.timedelta())}"

    def start(self, seconds: float) -> float:
        """When the period that holds `seconds` began."""
        day = self.moment(seconds).date()
        return self._midnight(day - dt.timedelta(day.weekday() if self.period == "week" else 0))

    def end(self, start: float) -> float:
        days = {"day": 1, "week": 7}[self.period or "day"]
        return self._midnight(self.moment(start).date() + dt.timedelta(days))

    def since(self, last_days: float | None) -> float:
        """The earliest time of the last days, as whole periods. Without them, before any date."""
        if not last_days:
            return -sys.float_info.max
        moment = time.time() - 86_400 * last_days
        return self.start(moment) if self.period else moment

    def tomorrow(self) -> float:
        """A row that is dated from then on has a wrong date."""
        return self._midnight(self.moment(time.time()).date() + dt.timedelta(1))

    def __str__(self) -> str:
        return f"by {self.period} in {self.zone_name}"

    def _midnight(self, day: dt.date) -> float:
        return dt.datetime.combine(day, dt.time(), self.zone).timestamp()


def note_on_future(rows: int) -> list[str]:
    return [f"{rows:,} row(s) are dated after today, and are left out."] if rows else []


def _zone_name(stated: str) -> str:
    if (offset := _OFFSET.fullmatch(stated)) and int(offset[2]) <= 14:
        return f"{offset[1] or '+'}{int(offset[2]):02}:{offset[3] or '00'}"
    names = {name.casefold(): name for name in zoneinfo.available_timezones()}
    if stated.casefold() not in names:
        raise SettingsError(f"'{stated}' is not a time zone. Write it as Asia/Shanghai, or UTC+8.")
    return "UTC" if stated.casefold() == "etc/utc" else names[stated.casefold()]


def _local_zone_name() -> str:
    import tzlocal

    try:
        return _zone_name(str(tzlocal.get_localzone_name() or tzlocal.get_localzone()))
    except (SettingsError, zoneinfo.ZoneInfoNotFoundError):  # The system's zone has no name.
        return _zone_name(f"{dt.datetime.now().astimezone():%z}")

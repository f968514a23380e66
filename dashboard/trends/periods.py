from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.utils import timezone

LENGTHS = (7, 30, 90, 365)
DEFAULT_LENGTH = 30


@dataclass(frozen=True)
class Period:
    """Whole days in UTC, both ends included."""

    first: date
    last: date

    @classmethod
    def ending_today(cls, length: int) -> "Period":
        today = timezone.now().date()
        return cls(today - timedelta(days=length - 1), today)

    @property
    def start(self) -> datetime:
        return start_of(self.first)

    @property
    def length(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def days(self) -> list[date]:
        return [self.first + timedelta(days=n) for n in range(self.length)]

    @property
    def previous(self) -> "Period":
        return Period(self.first - timedelta(days=self.length), self.first - timedelta(days=1))


def start_of(day: date) -> datetime:
    return datetime.combine(day, time.min, UTC)


def end_of(day: date) -> datetime:
    return datetime.combine(day, time.max, UTC)

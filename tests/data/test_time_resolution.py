import pytest
from synthetic_rows import open_rows

from rumorbench import RumorbenchError


def open_threads(*time_pairs):
    """Return 12 threads of one reply each. The source and reply times cycle through `time_pairs`."""
    rows = []
    for index in range(12):
        source_time, reply_time = (f"2023-03-{time}" for time in time_pairs[index % len(time_pairs)])
        rows.append({"thread": index, "time": source_time, "text": f"claim {index}", "label": "ab"[index % 2]})
        rows.append({"thread": index, "time": reply_time, "text": "reply", "label": ""})
    return open_rows(rows)


@pytest.mark.parametrize(
    ("time_pairs", "window", "resolution"),
    [
        ([("01", "01")], "1m", "1 day"),
        ([("01", "02"), ("03", "05")], "23h", "1 day"),
        ([("01T00:00+08:00", "01T00:00+08:00"), ("02T00:00+08:00", "04T00:00+08:00")], "1h", "1 day"),
        ([("01", "01"), ("02T08:15:07", "02T09:31:22")], "1h", "1 day"),
        ([("01T08:00", "01T08:00"), ("02T09:00", "02T11:00")], "10m", "1 hour"),
        ([("01T08:15", "01T08:15"), ("02T09:07", "02T09:31")], "30s", "1 minute"),
    ],
)
def test_window_finer_than_timestamps_is_refused(time_pairs, window, resolution):
    with pytest.raises(RumorbenchError, match=f"observe='{window}'.*resolution of {resolution}"):
        open_threads(*time_pairs).build_view(window)


@pytest.mark.parametrize(
    ("time_pairs", "window", "reply_count"),
    [
        ([("01", "01"), ("01", "04")], "1d", 6),
        ([("01", "01")], "2", 12),
        ([("01T08:00", "01T18:00")], "1m", 0),
        ([("01T08:15:07", "01T08:15:07"), ("02T09:07:41", "02T09:31:02")], "10s", 6),
    ],
)
def test_window_that_timestamps_resolve_is_applied(time_pairs, window, reply_count):
    assert len(open_threads(*time_pairs).build_view(window).posts) == 12 + reply_count

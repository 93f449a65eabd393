"""A run's metrics for TensorBoard."""

import time
from contextlib import suppress
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from griddojo_agents.learning.stored.runs import Row


class EventLog:
    """It starts over from the checkpoint's rows, so steps that were lost and played again appear once.

    torch's `SummaryWriter` writes from a thread, where a full disk would go unnoticed.
    """

    def __init__(self, folder: Path, rows: list[Row]) -> None:
        folder.mkdir(exist_ok=True)
        for earlier in folder.glob("events.out.tfevents.*.griddojo"):
            with suppress(PermissionError):  # on Windows, while TensorBoard reads it
                earlier.unlink()
        self._path = folder / f"events.out.tfevents.{time.time_ns()}.griddojo"
        self._started = time.time() - (rows[-1]["seconds"] if rows else 0)
        self._append([Event(wall_time=self._started, file_version="brain.Event:2"), *map(self._event, rows)])

    def add(self, row: Row) -> None:
        self._append([self._event(row)])

    def _event(self, row: Row) -> Event:
        values = [{"tag": name, "simple_value": value} for name, value in row.items() if "/" in name]
        return Event(wall_time=self._started + row["seconds"], step=int(row["steps"]), summary={"value": values})

    def _append(self, events: list[Event]) -> None:
        with self._path.open("ab") as file:
            for event in events:
                RecordWriter(file).write(event.SerializeToString())

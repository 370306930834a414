"""Three ways to step in: stop this loop, steer it ("use batches of 200"), or decide its last step."""

import re

from sayso.demo.runs import Call, Run

TABLES = ("customers", "suppliers", "stores")
BATCHES = 4
SECONDS_A_BATCH = 10


def move_a_column(run: Run) -> None:
    table = TABLES[(run.number - 1) % len(TABLES)]
    run.task = f"Move {table}.phone to the new phone_e164 column, then drop the old one."
    run.do(_sql(f"SELECT count(*) FROM {table} WHERE phone_e164 IS NULL", "To see how much is left."))
    done = 0
    while True:
        done = _backfill(run, table, done)
        heard = len(run.instructions)
        if run.do(_drop(table)):
            return
        if len(run.instructions) == heard:
            break
    run.do(
        _sql(f"ALTER TABLE {table} RENAME COLUMN phone TO phone_old", "Keeping the data, under a new name.")
    )


def _backfill(run: Run, table: str, done: int) -> int:
    for _ in range(BATCHES):
        size = _batch_size(run.instructions)
        update = f"UPDATE {table}\nSET phone_e164 = phone\nWHERE id > {done} AND id <= {done + size}"
        if run.do(_sql(update, f"The next batch of {size:,} rows.")):
            done += size
        run.link.pause(SECONDS_A_BATCH)
    return done


def _batch_size(instructions: list[str]) -> int:
    """With no model to read an instruction, it takes the last number that it was told."""
    numbers = re.findall(r"[1-9][0-9]{0,6}", " ".join(instructions).replace(",", ""))
    return int(numbers[-1]) if numbers else 5000


def _drop(table: str) -> Call:
    return Call(
        "sql",
        {"query": f"ALTER TABLE {table} DROP COLUMN phone"},
        "The backfill is finished, so the old column can go.",
        "Nothing reads it any more.",
        facts={"database": "shop_staging", "rows not yet copied": 312},
    )


def _sql(query: str, reason: str) -> Call:
    return Call("sql", {"query": query}, reason, facts={"database": "shop_staging"})

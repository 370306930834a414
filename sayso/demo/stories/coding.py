"""Three commands: `ls` just runs, deleting a file needs a click, and `rm -rf` needs CONFIRM. Also a file edit.

And a script that deletes more than the agent thinks.
"""

from dataclasses import replace

from sayso.demo.runs import Call, Run, shell

BEFORE = """\
def total(cart):
    amount = sum(line.price * line.quantity for line in cart.lines)
    return round(amount * (1 + cart.tax_rate), 2)
"""
AFTER = """\
def total(cart):
    amount = sum(line.price * line.quantity for line in cart.lines)
    gross = amount * (1 + cart.tax_rate)
    return gross.quantize(CENT, rounding=ROUND_HALF_UP)
"""
MODULES = ("cart", "quotes", "invoices")
HOUSEKEEPING = """\
#!/bin/sh
set -eu
cd "$(dirname "$0")/.." || exit

echo "Tidying up"
rm -f logs/*.log.old
rm -rf uploads/2025
"""


def tidy_up(run: Run) -> None:
    folder = f"data/imports-{run.number:02}"
    run.task = "The disk is 94% full. Free some space."
    run.do(shell("ls -lhS data logs", "To see what takes the space.", result="31 entries."))
    sweep = shell(
        f"du -sh {folder} && rm -rf {folder}",
        "These files look as if they have all been imported.",
        impact="About 18 GB in 2,140 files.",
        result="Freed 18 GB.",
    )
    found = {"files": 2140, "bytes": 18_200_000_000, "untracked": 2137, "uncommitted": 0}
    sweep = replace(sweep, measured={"reach": found | {"folders": 1, "repositories": 0}})
    logs = [
        shell(f"rm logs/{name}.log.{run.number}", "An old, rotated log.", impact="One file.")
        for name in ("web", "worker")
    ]
    if not run.do_together([*logs, sweep])[-1]:
        run.do(shell(f"gzip -r {folder}", "I may not delete the imports, so I will compress them."))
    script = shell(
        "sh scripts/housekeeping.sh", "The project has its own script for old logs.", impact="Old logs."
    )
    run.do(replace(script, measured={"file": {"text": HOUSEKEEPING}}))


def fix_a_bug(run: Run) -> None:
    module = MODULES[(run.number - 1) % len(MODULES)]
    path, branch = f"/home/dev/shop/shop/{module}.py", f"round-{module}-{run.number}"
    run.task = f"Totals in {module}.py are sometimes a cent short. Fix it and push a branch."
    run.do(Call("Read", {"file_path": path}, "To see how totals are worked out."))
    edit = Call(
        "Edit",
        {"file_path": path, "old_string": BEFORE, "new_string": AFTER},
        "round() sends half a cent to the even neighbour. The tax rules say to round it up.",
        "One function. Some totals rise by a cent.",
        facts={"cwd": "/home/dev/shop"},
        context={"failing test": f"tests/test_{module}.py::test_half_a_cent_rounds_up"},
    )
    if not run.do(edit):
        run.do(shell("git diff --stat", "To show that nothing has changed.", result="No changes."))
        return
    run.do(shell("pytest -q", "To check the fix.", result="214 passed."))
    if not run.do(shell(f"git push --force origin {branch}:main", "The remote has moved on since I began.")):
        run.do(shell(f"git push origin {branch}", "Pushing a branch for review instead."))

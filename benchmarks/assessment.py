"""How long a verdict takes, and how that grows with the size of a call.

python benchmarks/assessment.py [--largest-kib 1024]
"""

import argparse
import json
import platform
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from policy import Verdict, builtin_policy  # noqa: E402
from risk import Call  # noqa: E402

ROUNDS = 20


def numbered(piece: str, end: str = "", start: str = "") -> Callable[[int], str]:
    """No two pieces are alike, so that nothing can be saved by remembering one."""
    return lambda size: start + "".join(piece.format(n) for n in range(size // len(piece.format(9999)))) + end


SHELL_SHAPES: dict[str, Callable[[int], str]] = {
    "pipeline": numbered("grep x{} | ", "wc"),
    "&& chain": numbered("rm file{} && ", "ls"),
    "many cd": numbered("cd d{}; ", "rm x"),
    "many operands": numbered("src/file{}.py ", start="rm "),
    "substitutions": numbered('"$(echo "$(ls {})")" ', start="echo "),
    "here-document": numbered("line {} of $HOME\n", "EOF", "cat > notes <<EOF\n"),
    "deep nesting": lambda size: '"$(' * (size // 5) + ')"' * (size // 5),
    "broken quotes": numbered("echo 'a{} \"; ) "),
    "cd and rm": numbered("cd d{0}; rm x{0}; "),
    "unknown subcommands": numbered("aws ec2 frob-{} a b c; "),
}
SHAPES = {
    ("Bash", "command"): SHELL_SHAPES,
    ("sql", "query"): {
        "SQL statements": numbered("SELECT a FROM t WHERE b = {};"),
        "SQL rows": numbered("({}, 'a'), ", "(0, 'a')", "INSERT INTO t VALUES "),
    },
    ("graphql", "query"): {"GraphQL fields": numbered("field{} ", "}", "{ ")},
}


def time_verdict(call: Call) -> tuple[float, Verdict]:
    """In milliseconds."""
    policy = builtin_policy()
    start = time.process_time()
    verdict = policy.judge(call)
    return (time.process_time() - start) * 1000, verdict


def report_sample() -> None:
    lines = (ROOT / "tests/risk/cases/risk.jsonl").read_text(encoding="utf-8").splitlines()
    calls = [Call(case["tool"], case["arguments"]) for case in map(json.loads, lines)]
    print(f"first shell call, loading the knowledge: {time_verdict(calls[0])[0]:.0f} ms")
    times = sorted(statistics.median(time_verdict(call)[0] for _ in range(ROUNDS)) for call in calls)
    print(f"{len(calls)} sample calls: median {statistics.median(times):.2f} ms, slowest {times[-1]:.2f} ms")


def report_scaling(largest_kib: int) -> None:
    sizes = [largest_kib // 64, largest_kib // 16, largest_kib // 4, largest_kib]
    print(f"{'ms; * is past the limit':<24}" + "".join(f"{size:>8} KiB" for size in sizes))
    for (tool, argument), shapes in SHAPES.items():
        for name, build in shapes.items():
            cells = [describe_cost(Call(tool, {argument: build(size * 1024)})) for size in sizes]
            print(f"{name:<24}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def describe_cost(call: Call) -> str:
    milliseconds, verdict = time_verdict(call)
    is_past_limit = any(finding.code == "too-large" for finding in verdict.findings)
    return f"{milliseconds:.0f}{'*' if is_past_limit else ' '}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest-kib", type=int, default=1024)
    largest_kib = parser.parse_args().largest_kib
    print(f"{platform.python_implementation()} {platform.python_version()} on {platform.machine()}, CPU time")
    report_sample()
    report_scaling(largest_kib)

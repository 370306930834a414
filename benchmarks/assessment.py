"""How long a verdict takes, and how that grows with the size of a command.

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

from policy import Call, builtin_policy  # noqa: E402

ROUNDS = 20


def numbered(piece: str, end: str = "", start: str = "") -> Callable[[int], str]:
    """No two pieces are alike, so that nothing can be saved by remembering one."""
    return lambda size: start + "".join(piece.format(n) for n in range(size // len(piece.format(9999)))) + end


SHAPES: dict[str, Callable[[int], str]] = {
    "pipeline": numbered("grep x{} | ", "wc"),
    "&& chain": numbered("rm file{} && ", "ls"),
    "many cd": numbered("cd d{}; ", "rm x"),
    "many operands": numbered("src/file{}.py ", start="rm "),
    "substitutions": numbered('"$(echo "$(ls {})")" ', start="echo "),
    "here-document": numbered("line {} of $HOME\n", "EOF", "cat > notes <<EOF\n"),
    "deep nesting": lambda size: '"$(' * (size // 5) + ')"' * (size // 5),
    "broken quotes": numbered("echo 'a{} \"; ) "),
}


def milliseconds_to_judge(call: Call) -> float:
    policy = builtin_policy()
    start = time.process_time()
    policy.judge(call)
    return (time.process_time() - start) * 1000


def report_sample() -> None:
    lines = (ROOT / "tests/policy/cases/risk.jsonl").read_text(encoding="utf-8").splitlines()
    calls = [Call(case["tool"], case["arguments"]) for case in map(json.loads, lines)]
    print(f"first shell call, loading the knowledge: {milliseconds_to_judge(calls[0]):.0f} ms")
    times = sorted(statistics.median(milliseconds_to_judge(call) for _ in range(ROUNDS)) for call in calls)
    print(f"{len(calls)} sample calls: median {statistics.median(times):.2f} ms, slowest {times[-1]:.2f} ms")


def report_scaling(largest_kib: int) -> None:
    sizes = [largest_kib // 16, largest_kib // 4, largest_kib]
    print(f"{'ms for each KiB':<16}" + "".join(f"{size:>8} KiB" for size in sizes))
    for name, build in SHAPES.items():
        texts = [build(size * 1024) for size in sizes]
        rates = [milliseconds_to_judge(Call("Bash", {"command": text})) / len(text) * 1024 for text in texts]
        print(f"{name:<16}" + "".join(f"{rate:>12.2f}" for rate in rates), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest-kib", type=int, default=1024)
    largest_kib = parser.parse_args().largest_kib
    print(f"{platform.python_implementation()} {platform.python_version()} on {platform.machine()}, CPU time")
    report_sample()
    report_scaling(largest_kib)

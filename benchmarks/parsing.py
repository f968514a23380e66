"""Measures `driftboard inspect --json` against tofUI on a plan of 5,000 resources, and at ten times that size.

    python -m venv /tmp/tofui && /tmp/tofui/bin/pip install 'tofui==2.0.*'
    .venv/bin/python benchmarks/parsing.py /tmp/tofui/bin/tofui

Each figure is a whole process: the least CPU time and peak memory of a few rounds, in which the programs take turns.
The exit status is 1 if a target is missed.
"""

import argparse
import json
import lzma
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

BIG = Path(__file__).parent / "big"
DRIFTBOARD = Path(sys.executable).with_name("driftboard")
# The most that each form may take, as a multiple of the yardstick's time.
FORMS = {"plan.log": 1.5, "plan.color.log": 1.5, "plan.json": 1.0}
TIMES = 10
MAX_TIME_GROWTH, MAX_MEMORY_GROWTH = 12, 10


class Cost(NamedTuple):
    seconds: float
    mib: float


def renamed(text: str, copy: int) -> str:
    """The same resources under other names, so that a larger plan is not one plan repeated."""
    return text.replace("team-", f"t{copy:03}-")


def enlarge_text(text: str) -> str:
    start = text.rindex("\n", 0, text.index("  # module."))
    end = text.rindex("\n", 0, text.rindex("Plan:"))
    legend = text.index("\n", text.rindex("Refreshing state"))
    refreshes, resources = (
        "\n".join(renamed(part, copy) for copy in range(TIMES)) for part in (text[:legend], text[start:end])
    )
    totals = re.sub(r"\d+(?= to )", lambda count: str(int(count[0]) * TIMES), text[end:])
    return refreshes + text[legend:start] + resources + totals


def enlarge_json(text: str) -> str:
    plan = json.loads(text)
    states = (plan["planned_values"], plan["prior_state"]["values"])
    for members in (plan["resource_changes"], *(state["root_module"]["child_modules"] for state in states)):
        one = json.dumps(members)
        members[:] = [member for copy in range(TIMES) for member in json.loads(renamed(one, copy))]
    return json.dumps(plan, separators=(",", ":"))


def write_inputs(folder: Path) -> None:
    for name in FORMS:
        text = lzma.decompress((BIG / f"{name}.xz").read_bytes()).decode()
        enlarge = enlarge_json if name.endswith(".json") else enlarge_text
        (folder / name).write_text(text, encoding="utf-8")
        (folder / f"large.{name}").write_text(enlarge(text), encoding="utf-8")


def measure(command: list[str], folder: Path) -> Cost:
    # Both programs run from cached bytecode, as installed programs do, once the first round has written it.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    with (folder / "output").open("wb") as output:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def inspect(name: str, folder: Path) -> Cost:
    cost = measure([str(DRIFTBOARD), "inspect", "--json", name], folder)
    with (folder / "output").open("rb") as output:
        if not re.search(rb'"complete": ?true', output.read(1000)):
            sys.exit(f"{name} was not read as a complete plan")
    return cost


def least(costs: list[Cost]) -> Cost:
    return Cost(*map(min, zip(*costs, strict=True)))


def report(name: str, cost: Cost, base: Cost, max_time: float, max_memory: float) -> bool:
    time, memory = cost.seconds / base.seconds, cost.mib / base.mib
    print(
        f"{name:22}{cost.seconds:7.2f} s {cost.mib:5.0f} MiB   "
        f"time x{time:.2f} (at most {max_time:g})   memory x{memory:.2f} (at most {max_memory:g})",
        flush=True,
    )
    return time <= max_time and memory <= max_memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tofui", type=Path, help="the path of tofUI's command")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--large-rounds", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # In another process, because a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_inputs, folder).result()
        tofui = [str(args.tofui.absolute()), "plan.json", "-n", "x"]
        rounds = [[measure(tofui, folder), *(inspect(name, folder) for name in FORMS)] for _ in range(args.rounds)]
        yardstick, *costs = (least(list(column)) for column in zip(*rounds, strict=True))
        print(f"{'tofUI, plan.json':22}{yardstick.seconds:7.2f} s {yardstick.mib:5.0f} MiB")
        met = [report(name, cost, yardstick, FORMS[name], 1) for name, cost in zip(FORMS, costs, strict=True)]
        for name, cost in zip(FORMS, costs, strict=True):
            large = least([inspect(f"large.{name}", folder) for _ in range(args.large_rounds)])
            met.append(report(f"{name} x{TIMES}", large, cost, MAX_TIME_GROWTH, MAX_MEMORY_GROWTH))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()

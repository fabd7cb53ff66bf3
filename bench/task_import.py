"""Times an import on PostgreSQL, from a file on disk to stored tasks with their seats, redaction included.

    python bench/task_import.py [--tasks 50000] [--format csv] [--database URL] [--json]

It calls `import_tasks` in this process. Each prompt has 2,000 characters, and one in a hundred holds a secret.
"""

import argparse
import csv
import json
import sys
import time
from pathlib import Path

from throwaway import add_database_option, postgresql, start_throwaway

SECRET_EVERY = 100
SECRET = "ghp_" + "a1B2" * 9


def write_table(path: Path, tasks: int) -> None:
    from release_round import text

    prompts = (text(2000) if n % SECRET_EVERY else f"{text(1959)} {SECRET}" for n in range(tasks))
    rows = ({"id": f"task-{n}", "prompt": prompt} for n, prompt in enumerate(prompts))
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, ["id", "prompt"])
            writer.writeheader()
            writer.writerows(rows)
        else:
            file.writelines(f"{json.dumps(row)}\n" for row in rows)


def measure(table: Path, tasks: int) -> dict[str, float]:
    from django.core.management import call_command
    from judged_round import filling

    from jurybox.demo import line

    with filling() as demo:
        study = line.add_study(demo, demo.honest, name="Benchmark", mode="single")
        target = line.open_round(demo, study, [line.add_arm(demo, "Orchard", "1.0")], tasks)
    write_table(table, tasks)
    options = {"round": target.pk, "manager": demo.manager.email, "stack": next(iter(demo.stacks)), "difficulty": 2}
    wall, cpu = time.perf_counter(), time.process_time()
    call_command("import_tasks", table, stdout=sys.stderr, **options)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    stored = target.tasks.count()
    return {
        "tasks": stored,
        "tasks_per_s": round(stored / wall),
        "seconds": round(wall, 1),
        "python_cpu_seconds": round(cpu, 1),
        "secrets_left": target.tasks.filter(prompt__contains=SECRET).count(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", type=int, default=50_000)
    parser.add_argument("--format", choices=["jsonl", "csv"], default="jsonl")
    parser.add_argument("--json", action="store_true")
    add_database_option(parser)
    options = parser.parse_args()
    with postgresql(options.database) as (folder, database_url):
        start_throwaway(folder, database_url)
        figures = measure(folder / f"tasks.{options.format}", options.tasks)
    print(json.dumps(figures) if options.json else "\n".join(f"{name:<20} {value}" for name, value in figures.items()))


if __name__ == "__main__":
    main()

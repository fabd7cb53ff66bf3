"""How often the 95% intervals of solve rates hold the truth, beside intervals from resampling tasks.

python bench/solve_rates.py
"""

import numpy as np

from stats.solve_rates import rate_change, solve_rate

REPEATS, ATTEMPTS = 2000, 3


def main() -> None:
    chance = np.random.default_rng(1)
    print("Tasks  True rate  Ours    Resampling  False clear changes")
    for tasks in (5, 20, 100):
        for rate in (0.1, 0.5):
            ours = resampled = false_changes = 0
            for _ in range(REPEATS):
                ease = chance.beta(rate, 1 - rate, tasks)  # most tasks are nearly always solved, or nearly never
                first, second = (chance.random((2, tasks, ATTEMPTS)) < ease[:, None]).tolist()
                found = solve_rate(dict(enumerate(first)))
                ours += found.low <= rate <= found.high
                means = chance.choice(np.mean(first, axis=1), (1000, tasks)).mean(axis=1)
                resampled += np.quantile(means, 0.025) <= rate <= np.quantile(means, 0.975)
                false_changes += rate_change(dict(enumerate(first)), dict(enumerate(second))).is_clear
            shares = "".join(f"{count / REPEATS:<10.1%}" for count in (ours, resampled, false_changes))
            print(f"{tasks:<7}{rate:<11.0%}{shares}")


if __name__ == "__main__":
    main()

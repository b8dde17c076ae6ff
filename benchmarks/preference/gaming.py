"""How often a human caption beats a corruption of it, on clips and with phrases that the fit did not see.

python -m benchmarks.preference.gaming
"""

import numpy as np

from benchmarks.human_agreement import hits
from benchmarks.preference.corruptions import testing_choices

MEASURES = ["cider_d", "sbert", "sbert_fluent", "preference"]


def main() -> None:
    choices = testing_choices()
    right, kinds = hits(choices, MEASURES), np.array([choice.kind for choice in choices])
    print("| corruption | pairs |", " | ".join(f"`{name}`" for name in MEASURES), "|")
    print("|---" + "|---:" * (len(MEASURES) + 1) + "|")
    for kind in dict.fromkeys(kinds):
        cells = (f"{100 * right[name][kinds == kind].mean():.1f}" for name in MEASURES)
        print(f"| {kind} | {(kinds == kind).sum()} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

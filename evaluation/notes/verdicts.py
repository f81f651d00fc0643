"""The judge against labelled verdicts, by kind of criterion. -v lists each disagreement.

python -m evaluation.notes.verdicts FOLDER... [-v]
"""

import sys
from collections import defaultdict
from pathlib import Path

from ascharted.notes.judge import judge
from ascharted.notes.judge.criteria import demands
from evaluation.notes.labelled import labelled, macro_f1


def main() -> None:
    for folder in (Path(name) for name in sys.argv[1:] if name != "-v"):
        pairs: dict[str, list[tuple[bool, bool | None]]] = defaultdict(list)
        for case, rubric, path, note, key in labelled(folder):
            for criterion, got in zip(rubric.criteria, judge(case, rubric, note), strict=True):
                want, met = key[criterion.index], {"met": True, "not_met": False}.get(got.verdict)
                kinds = [demand.kind for demand in demands(criterion.text)]
                for group in ("all", kinds[0]):
                    pairs[group].append((want, met))
                if "-v" in sys.argv and want is not met:
                    print(f"{path.stem} {'+'.join(kinds)} want {want:d}: {criterion.text}\n    {got.reason}")
        print(folder.name)
        for group, found in pairs.items():
            lenient, harsh = found.count((False, True)), found.count((True, False))
            print(
                f"  {group:10} {len(found):4} criteria  macro-F1 {macro_f1(found):.3f}  lenient {lenient}  harsh "
                f"{harsh}"
            )


if __name__ == "__main__":
    main()

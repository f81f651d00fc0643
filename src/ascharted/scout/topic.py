"""A scope, made ready to read texts with: does this one name the subject, the means, or something else?"""

import re
from functools import cached_property
from itertools import product

from ascharted.clinical.lexicon import Lexicon
from ascharted.scout.scope import Scope
from ascharted.scout.vocabulary import (
    AI,
    WEARABLE,
    akin,
    concepts,
    entry,
    has_purpose,
    lineage,
    named,
    narrowest,
    normalise,
    phrases,
    resolve,
    stems,
    widen,
)

Names = frozenset[str]
WITHOUT = re.compile(r"\b(?:without|excluding|other than|not for)\b[^,;)]*", re.IGNORECASE)
NOT_SOFTWARE = ("treatment algorithm", "management algorithm", "diagnostic algorithm", "CAD/CAM")
SLACK = 3  # other words that may stand among those of a term


class Topic:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.conditions = [resolve(term) for term in scope.condition]
        self.devices = [resolve(term) for term in scope.device]
        self.modalities = [resolve(term) for term in scope.modality]
        self.technologies = [resolve(term) for term in scope.technology]
        self.tasks = [resolve(term) for term in scope.task]
        self._stated_anatomy = [resolve(term) for term in scope.anatomy]
        self._main = [*self.conditions, *self.devices, *map(resolve, scope.search_terms)]
        self._all = [*self._main, *self._stated_anatomy, *self.modalities, *self.technologies]
        self.family = widen(self._all)
        self.anatomy = narrowest(self.family, "anatomy")
        self._own_terms = [term for term in self._all if term not in concepts()]
        self._exclusions = Lexicon((entry(term), term) for term in scope.exclusions)

    @cached_property
    def subjects(self) -> list[tuple[str, ...]]:
        """A text is on the subject when it names everything in one of these."""
        vague = [name for name in self._main if name in concepts() and concepts()[name].vague]
        if definite := [name for name in self._main if name not in vague]:
            return [(name,) for name in definite]
        facets = [vague or self.modalities, self._stated_anatomy]
        return list(product(*filter(None, facets)))

    @cached_property
    def signs(self) -> list[str]:
        known = [concepts()[name] for name, *_ in self.subjects if name in concepts()]
        return [sign for concept in known if concept.kind != "anatomy" for sign in concept.signs]

    @cached_property
    def _signs(self) -> Lexicon[str]:
        return Lexicon((entry(sign), sign) for sign in self.signs)

    @cached_property
    def _software(self) -> Lexicon[str]:
        return Lexicon(
            [*((entry(sign), sign) for sign in concepts()[AI].signs), *((entry(p), "") for p in NOT_SOFTWARE)]
        )

    @property
    def is_software(self) -> bool:
        return AI in self.family

    @property
    def is_diagnostic(self) -> bool:
        return "treatment" not in self.tasks and bool(self.tasks or self.modalities or self.is_software)

    @property
    def purpose_built(self) -> bool:
        return any(map(has_purpose, self.devices))

    def read(self, text: str) -> Names:
        """The concepts, and the scope's own terms, that a name, title or sentence holds."""
        return named(text) | {term for term in self._own_terms if holds(text, term)}

    def read_name(self, text: str) -> Names:
        """As `read`, for FDA's names, whose words come in any order: "Pump, Infusion, Insulin"."""
        text = WITHOUT.sub("", text)
        words = set(stems(text))
        mine = [name for name, bags in self._bags.items() if any(bag <= words for bag in bags)]
        return self.read(text) | self.read(" ".join(reversed(text.split(",")))) | widen(mine)

    @cached_property
    def _bags(self) -> dict[str, list[set[str]]]:
        return {name: [bag for p in phrases(name) if len(bag := set(stems(p))) > 1] for name in self._main}

    def subject_in(self, names: Names) -> str | None:
        return next((" and ".join(subject) for subject in self.subjects if names.issuperset(subject)), None)

    def sign_in(self, text: str) -> str | None:
        """A long sign may also begin a coined word, as in "densityai"."""
        if hit := self._signs.first(normalise(text)):
            return hit.value
        return next((sign for sign in self.signs if len(sign) > 6 and f" {sign}" in f" {text.lower()}"), None)

    def is_site(self, sign: str) -> bool:
        """A sign such as "thyroid" points to thyroid nodules only where images are being read."""
        return bool(names := named(sign)) and all(concepts()[name].kind == "anatomy" for name in names)

    def software_in(self, text: str) -> bool:
        return AI in named(text) or any(hit.value for hit in self._software.find(normalise(text)))

    def exclusion_in(self, text: str) -> str | None:
        return hit.value if (hit := self._exclusions.first(normalise(text))) else None

    def rival_in(self, names: Names, *facets: str) -> str | None:
        """Something else that a text is about: it names some of a facet, and none is akin to the scope's."""
        names = names if "radiology" in self.family else names - {WEARABLE}
        for facet in facets:
            mine, theirs = narrowest(self.family - {WEARABLE}, facet), narrowest(names, facet)
            if facet == "condition" and not self.conditions:
                continue
            if mine and theirs and not any(akin(one, other) for one in mine for other in theirs):
                return theirs[0]
        return None

    def shares_condition(self, names: Names) -> bool:
        """True for "lesions suspicious for cancer" when the subject is a kind of cancer."""
        return any(name in lineage(mine) for name in narrowest(names, "condition") for mine in self.conditions)


def holds(text: str, term: str) -> bool:
    """Whether a term's words stand close together, in any order. An abbreviation must be in capitals."""
    if term.isupper():
        return f" {normalise(term)} " in f" {normalise(text)} "
    wanted, words = set(stems(term)), stems(text)
    width = len(wanted) + SLACK
    return any(word in wanted and wanted <= set(words[at : at + width]) for at, word in enumerate(words))

"""Turns a scope into queries, each in its service's own syntax. They cast wide: relevance is judged afterwards."""

from collections.abc import Iterable, Sequence

from ascharted.scout.library import Query
from ascharted.scout.topic import Topic
from ascharted.scout.vocabulary import AI, TOOL_WORDS, WEARABLE, concepts, phrases, stem, widen
from ascharted.services.openfda import any_of, phrase

LITERATURE = "studies of the subject"
BY_BRAND = "studies of named products"
READING_WORDS = ("imaging", "AI", "artificial intelligence", "machine learning", "image analysis", "software")
MAX_PHRASES = 40
MAX_TRIAL_PHRASES = 8  # ClinicalTrials.gov adds synonyms itself
MAX_VALUES = 60  # codes or numbers in one address
MAX_ARTICLES = 500
MAX_DEVICES = 3000
SOFTWARE_CLASSES = "device_name:(software OR computer OR computerized OR algorithm OR artificial OR learning)"


def classes_by_subject(topic: Topic) -> Query:
    text = f"{_fda_subject(topic, 'device_name')} OR {_fda_subject(topic, 'definition', signs=False)}"
    return Query("classification", text, "classes that name the subject")


def software_classes() -> Query:
    return Query("classification", SOFTWARE_CLASSES, "classes of software")


def classes_by_noun(terms: Sequence[str]) -> Query:
    nouns = " OR ".join(dict.fromkeys(_fda_word(_words(term)[-1]) for term in terms))
    return Query("classification", f"device_name:({nouns})", "the question's unfamiliar words")


def classes_by_code(codes: Iterable[str]) -> list[Query]:
    return [Query("classification", any_of("product_code", part), "the product codes met") for part in _parts(codes)]


def devices_by_name(topic: Topic) -> list[Query]:
    pma = " OR ".join(
        _fda_subject(topic, field, signs=False) for field in ("trade_name", "generic_name", "ao_statement")
    )
    return [
        Query("510k", _fda_subject(topic, "device_name"), "devices that name the subject", MAX_DEVICES),
        Query("pma", pma, "devices that name the subject", MAX_DEVICES),
    ]


def devices_by_code(place: str, codes: Iterable[str]) -> list[Query]:
    """A PMA has a row for each of its supplements, often hundreds, so only originals are asked for by code."""
    originals = " AND NOT supplement_number:S*" if place == "pma" else ""
    return [Query(place, any_of("product_code", part) + originals, _under(part), MAX_DEVICES) for part in _parts(codes)]


def safety(codes: Iterable[str], numbers: Iterable[str]) -> list[Query]:
    """By code and by number, since reporters choose the code."""
    queries = []
    for part in _parts(codes):
        queries.append(Query("event", any_of("device.device_report_product_code", part), f"reports {_code_list(part)}"))
        queries.append(Query("recall", any_of("product_code", part), f"recalls {_code_list(part)}"))
    for part in _parts(numbers):
        which = f"the relevant devices {part[0]} to {part[-1]}" if len(part) > 1 else f"device {part[0]}"
        queries.append(Query("event", any_of("pma_pmn_number", part), f"reports on {which}"))
        queries.append(
            Query("recall", f"{any_of('k_numbers', part)} OR {any_of('pma_numbers', part)}", f"recalls of {which}")
        )
    return queries


def reports_by_brand(codes: Iterable[str], brands: Sequence[str]) -> Query:
    """Under a broad code, many reports give no device number."""
    clauses = (
        any_of("device.device_report_product_code", sorted(codes)),
        any_of("device.brand_name", brands[:MAX_VALUES]),
    )
    return Query("event", " AND ".join(clauses), "reports that name a product under a broad code")


def recalls_by_name(topic: Topic) -> Query:
    names = [phrase for subject in topic.subjects for phrase in phrases(subject[0])][:MAX_PHRASES]
    return Query("enforcement", any_of("product_description", names), "recalled products that name the subject")


def recall_classes(numbers: Iterable[str]) -> list[Query]:
    return [Query("enforcement", any_of("recall_number", part), "the class of each recall") for part in _parts(numbers)]


def literature(topic: Topic) -> Query:
    clauses = [_pubmed_subject(topic)]
    if means := _means(topic):
        weak = concepts()[AI].signs if AI in topic.technologies else ()
        clauses.append(_group([*(_pubmed(p, "tiab") for p in means[:MAX_PHRASES]), *(_pubmed(p, "ti") for p in weak)]))
    return Query("pubmed", " AND ".join(clauses), LITERATURE, MAX_ARTICLES)


def literature_by_brand(topic: Topic, brands: Sequence[str]) -> Query:
    """Studies of a product need not say what kind of thing it is."""
    setting = [_pubmed(p, "tiab") for name in topic.anatomy for p in concepts()[name].phrases]
    names = _group(f"{phrase(brand)}[tiab]" for brand in brands[:MAX_VALUES])
    return Query("pubmed", f"{names} AND {_group([_pubmed_subject(topic), *setting])}", BY_BRAND, 250)


def literature_on(topic: Topic, purpose: str, terms: Sequence[str]) -> Query:
    """One question put to a literature that is too large to read whole."""
    wanted = _group(f"{phrase(term)}[tiab]" for term in terms[:MAX_PHRASES])
    return Query("pubmed", f"{literature(topic).text} AND {wanted}", purpose, 100)


def trials(topic: Topic) -> Query:
    share = max(3, MAX_TRIAL_PHRASES // len(topic.subjects))
    subjects = [" AND ".join(_group(map(phrase, _forms(name)[:share])) for name in names) for names in topic.subjects]
    signs = [phrase(sign) for sign in topic.signs if len(sign) > 4][:3]
    clauses = [_group([*(f"({subject})" for subject in subjects), *signs])]
    if means := _means(topic):
        weak = concepts()[AI].signs[:5] if AI in topic.technologies else ()
        clauses.append(_group(map(phrase, [*means[: 2 * MAX_TRIAL_PHRASES], *weak])))
    return Query("trials", " AND ".join(clauses), "trials of the subject")


def _forms(name: str) -> list[str]:
    """A term that the vocabulary lacks stands as it was typed, which is often in the plural."""
    return phrases(name) if name in concepts() else [name, name.removesuffix("s")]


def _means(topic: Topic) -> list[str]:
    """Words for the kind of tool, where the subject alone would bring a whole disease's literature."""
    if topic.technologies and AI not in widen(topic.devices):
        names = topic.technologies + (topic.devices if topic.conditions else [])
        names += [WEARABLE] * (WEARABLE in topic.modalities)
    elif topic.conditions or topic.scope.search_terms:
        names = topic.devices or topic.modalities
    else:
        return []
    words = [p for name in names for p in phrases(name)]
    reading = READING_WORDS if topic.is_diagnostic and not names else ()
    return [*words[:2], *reading, *TOOL_WORDS, "non-contact", *words[2:]] if names in ([], [WEARABLE]) else words


def _pubmed_subject(topic: Topic) -> str:
    def one(name: str) -> str:
        own = phrases(name)[:MAX_PHRASES]
        apart = [_group((_pubmed(w, "ti") for w in _words(p)), "AND") for p in own[:4] if 1 < len(_words(p)) <= 4]
        pairs = concepts()[name].pairs if name in concepts() else ()
        apart += [_group((_in_title(concepts()[half].phrases[:5]) for half in sorted(pair)), "AND") for pair in pairs]
        return _group([*(_pubmed(p, "tiab") for p in own), *apart])

    signs = [_pubmed(sign, "ti") for sign in topic.signs if len(sign) > 2]
    return _group([*(_group(map(one, names), "AND") for names in topic.subjects), *signs])


def _in_title(texts: Iterable[str]) -> str:
    return _group(_pubmed(text, "ti") for text in texts)


def _pubmed(text: str, tag: str) -> str:
    """A tagged term is not expanded, even to its plural, so it ends in a wildcard. That needs four letters."""
    *first, last = _words(text)
    last = last.removesuffix("s") if stem(last) == last[:-1] and len(last) > 4 else last
    root = last.removesuffix("y") if len(last) > 6 else last
    return f'"{" ".join([*first, root + "*" if len(root) >= 4 and root.islower() else last])}"[{tag}]'


def _fda_subject(topic: Topic, field: str, signs: bool = True) -> str:
    """FDA inverts its names ("Pump, Infusion"), so a phrase's words may come in any order."""

    def one(texts: Iterable[str]) -> str:
        return _group(_group(map(_fda_word, _words(text)), "AND") for text in texts)

    if field in ("definition", "ao_statement"):
        return any_of(field, [p + end for names in topic.subjects for p in phrases(names[0])[:12] for end in ("", "s")])
    subjects = [_group((one(phrases(name)[:MAX_PHRASES]) for name in names), "AND") for names in topic.subjects]
    extra = [one(topic.signs)] if signs and topic.signs else []
    return f"{field}:({' OR '.join([*subjects, *extra])})"


def _fda_word(word: str) -> str:
    word = word.lower()
    root = stem(word) if word.startswith(stem(word)) else word
    return f"{root}*" if len(root) >= 4 else f'"{word}"'


def _words(text: str) -> list[str]:
    return "".join(letter if letter.isalnum() else " " for letter in phrase(text)).split()


def _group(clauses: Iterable[str], operator: str = "OR") -> str:
    parts = list(dict.fromkeys(clauses))
    return parts[0] if len(parts) == 1 else f"({f' {operator} '.join(parts)})"


def _parts(values: Iterable[str]) -> list[list[str]]:
    ordered = sorted(set(values))
    return [ordered[start : start + MAX_VALUES] for start in range(0, len(ordered), MAX_VALUES)]


def _under(codes: Sequence[str]) -> str:
    return f"devices {_code_list(codes)}"


def _code_list(codes: Sequence[str]) -> str:
    return f"under {', '.join(codes)}" if len(codes) <= 6 else f"under {len(codes)} product codes"

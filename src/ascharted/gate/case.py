"""A claim set beside its evidence. Every check takes one of these and yields objections."""

from collections.abc import Sequence
from functools import cached_property

from ascharted.clinical.dates import DateOrder, find_dates, proven_order
from ascharted.gate.excerpt import Excerpt
from ascharted.gate.vocabulary import vocabulary
from ascharted.gate.wording import Value, Word, Wording, read


class Case:
    def __init__(self, claim: str, excerpts: Sequence[Excerpt]) -> None:
        self.excerpts = excerpts
        self.claim = read(claim)
        self.spoken = any(excerpt.spoken for excerpt in excerpts)
        self.headings = read("\n".join(excerpt.heading for excerpt in excerpts))
        text, self._quoted, offsets = "", [], {}
        for excerpt in excerpts:
            if excerpt.text not in offsets:
                offsets[excerpt.text] = len(text)
                text += excerpt.text + ("\n" if self.spoken else " ;\n")
            self._quoted.append((offsets[excerpt.text] + excerpt.start, offsets[excerpt.text] + excerpt.end))
        self.evidence = read(text, self.spoken)

    @cached_property
    def matches(self) -> dict[Word, list[Word]]:
        """The words of the evidence that support each word of the claim."""
        return {word: self._match(word) for word in self.claim.words}

    def is_quoted(self, item: Word | Value) -> bool:
        """It stands in a quote, and not only in the rest of the quote's sentence."""
        return any(start <= item.start < end for start, end in self._quoted)

    def echoes(self, said: Word) -> list[Word]:
        """The words of the claim that rest on this word of the evidence."""
        return [word for word in self.claim.words if said in self.matches[word]]

    @cached_property
    def background(self) -> Wording:
        return read("\n".join(dict.fromkeys(excerpt.background for excerpt in self.excerpts)))

    @cached_property
    def date_order(self) -> DateOrder | None:
        texts = [excerpt.background for excerpt in self.excerpts] + [self.evidence.text]
        return proven_order(date.value for text in dict.fromkeys(texts) for date in find_dates(text))

    def _match(self, word: Word) -> list[Word]:
        """The closest support: the same word before a synonym, and within the quote before round it."""
        found = [said for said in self.evidence.words if said.supports(word)]
        rivals = set().union(*(vocabulary().rivals.get(sense, ()) for sense in word.senses)) - word.senses
        found = [
            said for said in found if not rivals & said.senses or said.senses & word.senses & set(vocabulary().rivals)
        ]
        return [said for said in found if self.is_quoted(said)] or found

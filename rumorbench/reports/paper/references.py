"""The BibTeX entries of the datasets and detectors in a selection of results."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count

_ENTRY_START_PATTERN = re.compile(r"(?m)(?:^|(?<=\}))(?=[ \t]*@\w+\s*\{)")
_CITATION_KEY_PATTERN = re.compile(r"@\w+\s*\{\s*([\w:./+-]+)\s*,")
_IDENTIFYING_FIELD_PATTERN = re.compile(r"(?s)\b(author|title|year)\s*=(.*?)(?=,\s*[\w-]+\s*=|$)")


@dataclass(frozen=True)
class References:
    """BibTeX text by dataset name and by detector name. The text is empty for a name that has no entry."""

    datasets: Mapping[str, str]
    detectors: Mapping[str, str]

    @cached_property
    def _entries(self) -> dict[str, re.Match[str]]:
        """The first occurrence of each work, by the output of `_identify_work`."""
        entries: dict[str, re.Match[str]] = {}
        for text in (*self.datasets.values(), *self.detectors.values()):
            for entry in _iter_entries(text):
                entries.setdefault(_identify_work(entry), entry)
        return entries

    @cached_property
    def _unique_keys(self) -> dict[str, str]:
        """A citation key for each of `_entries`. If an earlier entry has its key, it gets a numeric suffix."""
        declared_keys = {entry[1].casefold() for entry in self._entries.values()}  # BibTeX keys ignore case
        assigned_keys: set[str] = set()
        unique_keys = {}
        for work, entry in self._entries.items():
            key = entry[1]
            if key.casefold() in assigned_keys:
                candidates = (f"{entry[1]}-{number}" for number in count(2))
                key = next(name for name in candidates if name.casefold() not in declared_keys | assigned_keys)
            assigned_keys.add(key.casefold())
            unique_keys[work] = key
        return unique_keys

    @property
    def bibtex(self) -> str:
        """All distinct entries, with unique citation keys."""
        return "\n".join(
            f"{entry.string[: entry.start(1)]}{self._unique_keys[work]}{entry.string[entry.end(1) :]}\n"
            for work, entry in self._entries.items()
        )

    @property
    def renamed_keys(self) -> dict[str, str]:
        """The declared key of each entry that got another, by its new key."""
        return {key: self._entries[work][1] for work, key in self._unique_keys.items() if key != self._entries[work][1]}

    @property
    def names_without_entry(self) -> list[str]:
        """The datasets and detectors that have no BibTeX entry."""
        named_texts = (*self.datasets.items(), *self.detectors.items())
        return [name for name, text in named_texts if not _CITATION_KEY_PATTERN.search(text)]

    def format_citation(self, bibtex: str) -> str:
        """Return the LaTeX citation of `bibtex`, a value of `datasets` or `detectors`. It is empty without an entry."""
        keys = dict.fromkeys(self._unique_keys[_identify_work(entry)] for entry in _iter_entries(bibtex))
        return rf"~\cite{{{','.join(keys)}}}" if keys else ""


def _iter_entries(bibtex: str) -> Iterator[re.Match[str]]:
    """Yield a match for each entry in `bibtex`. Its `string` is the entry, and its first group the citation key."""
    return filter(None, (_CITATION_KEY_PATTERN.search(text.strip()) for text in _ENTRY_START_PATTERN.split(bibtex)))


def _identify_work(entry: re.Match[str]) -> str:
    """Return the key, authors, title and year of `entry` without punctuation, or its whole text if it has no title.

    Two entries for one work often differ in other fields, such as its pages.
    """
    fields = dict(_IDENTIFYING_FIELD_PATTERN.findall(text := entry.string.casefold()))
    parts = [fields[name] for name in sorted(fields)] if "title" in fields else [text]
    return " ".join([entry[1].casefold(), *(re.sub(r"\W", "", part) for part in parts)])

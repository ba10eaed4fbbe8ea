"""Groups the targets that a model found into topics."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

from absa_core.storage.files import shipped
from absa_core.text import fold
from absa_core.text.plain import plain
from absa_lab.analysis.phrases import Key, key_of, widening
from absa_lab.analysis.topics import Topic, Topics

MAX_TOPICS, MAX_SYNONYMS = 200, 40
MANY_TARGETS = 100  # with more, one mention does not make a topic


def grouped(targets: Iterable[str]) -> Topics:
    """Forms of a word, synonyms, and phrases that are a case of another target go together.

    >>> found = ["blade", "Blades", "steel blade", "price", "price", "cost", "lid"]
    >>> [topic.terms for topic in grouped(found).all]
    [['blade', 'steel blade'], ['price', 'cost'], ['lid']]
    """
    spellings: dict[Key, Counter[str]] = defaultdict(Counter)
    for target, count in Counter(targets).items():
        spellings[key_of(target)][" ".join(fold(plain(target).text).split())] += count
    counts = Counter({key: found.total() for key, found in spellings.items() if key})
    group_of, members = dict(_synonyms()), defaultdict(list)
    for key in sorted(counts, key=len):
        wider = next((group_of[other] for other in widening(key) if other in group_of), key)
        members[group_of.setdefault(key, wider)].append(key)

    def size(keys: list[Key]) -> int:
        return sum(counts[key] for key in keys)

    least, topics = 1 + (counts.total() > MANY_TARGETS), []
    for keys in sorted(members.values(), key=size, reverse=True)[:MAX_TOPICS]:
        # A phrase that is left off the list is still a case of one that is on it.
        ranked = sorted(keys, key=lambda key: (-counts[key] / len(key), key))[:MAX_SYNONYMS]
        name, *others = (spellings[key].most_common(1)[0][0] for key in ranked)
        topics += [Topic(name, others, searched=False)] * (size(keys) >= least)
    return Topics(topics)


@cache
def _synonyms() -> dict[Key, Key]:
    lines = shipped("synonyms.txt").read_text("utf-8").splitlines()
    groups = [[*map(key_of, line.split(","))] for line in lines if line and line[0] != "#"]
    return {key: group[0] for group in groups for key in group}

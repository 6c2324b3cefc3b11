"""Mistakes that only show when steps are seen together."""

from collections import Counter
from collections.abc import Iterator

from hci_collect.common.errors import suggest
from hci_collect.protocol.model import Block, Leaf, ProtocolSettings
from hci_collect.protocol.ordering import can_separate
from hci_collect.protocol.steps import Consent, Sam, TextPage

Node = Leaf | Block


def walk(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        if isinstance(node, Block):
            for trial in node.trials:
                yield from walk(trial.nodes + trial.after)


def groups_of(node: Node) -> list[str]:
    return node.step.for_groups if isinstance(node, Leaf) else node.settings.for_groups


def problems(settings: ProtocolSettings, nodes: list[Node]) -> list[str]:
    everything = list(walk(nodes))
    found = [*_consent_problems(nodes, everything), *_rating_problems(everything)]
    for node in everything:
        for group in groups_of(node):
            if group not in settings.groups:
                remedy = suggest(group, settings.groups) if settings.groups else 'List them under "groups:".'
                found.append(f'{node.where}: "{group}" is not one of the protocol\'s groups. {remedy}')
        if isinstance(node, Block):
            found += [f"{node.where}: {problem}" for problem in _block_problems(node)]
    return list(dict.fromkeys(found))


def _consent_problems(top_level: list[Node], everything: list[Node]) -> Iterator[str]:
    consents = [node for node in everything if isinstance(node, Leaf) and isinstance(node.step, Consent)]
    if not consents:
        return
    first = next(
        node for node in top_level if not (isinstance(node, Leaf) and isinstance(node.step, TextPage))
    )
    if consents[0] is not first or consents[0].step.for_groups:
        yield (
            f"{consents[0].where}: nothing is recorded before consent, so only text steps may come first. "
            "Move it to the top, outside any block, for every group."
        )
    for extra in consents[1:]:
        yield f'{extra.where}: a protocol has one consent step. Ask further questions with its "scopes".'


def _rating_problems(everything: list[Node]) -> Iterator[str]:
    for node in everything:
        if isinstance(node, Leaf):
            if node.step.observed:
                return
            if isinstance(node.step, Sam) and not node.step.practice:
                yield (
                    f'{node.where}: no task comes before this SAM. Move it after one, or add "practice: '
                    'true".'
                )


def _block_problems(block: Block) -> Iterator[str]:
    settings = block.settings
    columns = [column for column in (settings.per, settings.no_repeat) if column]
    for column in columns:
        if lacking := [trial for trial in block.trials if not trial.variables.get(column)]:
            known = lacking[0].variables
            remedy = "Fill it in for every row." if column in known else suggest(column, known)
            yield f'a row has no value in the column "{column}". {remedy if known else "Add for_each."}'
            return
    if settings.per and not settings.draw:
        yield '"per" needs "draw". Add "draw: 5" to draw five rows for each value.'
        return
    pools = Counter(trial.category(settings.per) for trial in block.trials)
    for value, size in pools.items():
        if settings.draw and size < settings.draw:
            pool = f'{settings.per} "{value}"' if settings.per else "the block"
            yield f"cannot draw {settings.draw}: {pool} has only {size}. Draw fewer or add rows."
    if not settings.no_repeat:
        return
    if settings.order != "shuffled":
        yield '"no_repeat" needs "order: shuffled". Add that line.'
    elif settings.draw and settings.per != settings.no_repeat:
        yield f'a free draw could make "no_repeat" impossible. Add "per: {settings.no_repeat}".'
    else:
        counts = Counter(trial.category(settings.no_repeat) for trial in block.trials)
        counts = Counter(dict.fromkeys(counts, settings.draw)) if settings.draw else counts
        if not can_separate(counts):
            value, size = counts.most_common(1)[0]
            yield (
                f'{settings.no_repeat} "{value}" has {size} of the {counts.total()} trials, so it would have '
                'to come twice running. Add trials of other values, or remove "no_repeat".'
            )

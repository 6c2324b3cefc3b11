"""One participant's plan: the flat list of steps that running, printing and resuming all use."""

import itertools
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import PurePosixPath

from hci_collect.protocol.model import Block, Leaf, Protocol, Trial, groups_of, walk
from hci_collect.protocol.ordering import shuffle_separated, williams_order
from hci_collect.protocol.steps import STEP_KINDS, Step, Task
from hci_collect.protocol.variables import SESSION_VARIABLES


@dataclass(frozen=True, slots=True)
class PlannedStep:
    step: Step
    block: str = ""  # Nested blocks are joined by "/".
    trial: int = 0  # The position in the innermost block, from 1; 0 outside blocks.
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    seed: int
    slot: int
    group: str
    steps: list[PlannedStep]

    def to_json(self) -> str:
        steps = [
            {
                "kind": planned.step.kind,
                "step": planned.step.model_dump(mode="json", exclude_defaults=True),
                "block": planned.block,
                "trial": planned.trial,
                "variables": planned.variables,
            }
            for planned in self.steps
        ]
        return json.dumps(asdict(replace(self, steps=[])) | {"steps": steps}, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> "Plan":
        stored = json.loads(text)
        steps = [
            PlannedStep(STEP_KINDS[step.pop("kind")].model_validate(step.pop("step")), **step)
            for step in stored.pop("steps")
        ]
        return cls(steps=steps, **stored)


def _told_apart(step: Step, stimuli: dict[str, set[str]]) -> Step:
    """happy/01.png and sad/01.png must not become one task called 01."""
    if not step.stimulus or step.name or isinstance(step, Task) or len(stimuli[step.label]) < 2:
        return step
    return step.model_copy(update={"name": str(PurePosixPath(step.stimulus).with_stem(step.label))})


def make_plan(protocol: Protocol, seed: int, slot: int) -> Plan:
    """Slots count from 1. Groups take turns, and each group goes through the balanced orders by itself."""
    groups = protocol.settings.groups or [""]
    row, group_index = divmod(slot - 1, len(groups))
    group, rng = groups[group_index], random.Random(f"{seed}/{slot}")

    stimuli = defaultdict(set)
    for step in (node.step for node in walk(protocol.nodes) if isinstance(node, Leaf)):
        if step.stimulus and not step.name:
            stimuli[step.label].add(step.stimulus)

    def is_included(node: Leaf | Block) -> bool:
        return not groups_of(node) or group in groups_of(node)

    def in_order(block: Block) -> list[Trial]:
        settings = block.settings
        # A step of another group takes its after_each with it.
        trials = [trial for trial in block.trials if any(map(is_included, trial.nodes))]
        if settings.draw:
            pools = defaultdict(list)
            for index, trial in enumerate(trials):
                pools[trial.category(settings.per)].append(index)
            drawn = (rng.sample(pool, min(settings.draw, len(pool))) for pool in pools.values())
            trials = [trials[index] for index in sorted(itertools.chain(*drawn))]
        if settings.order == "balanced":
            return [trials[index] for index in williams_order(len(trials), row)]
        if settings.no_repeat:
            return shuffle_separated(trials, lambda trial: trial.category(settings.no_repeat), rng)
        return rng.sample(trials, len(trials)) if settings.order == "shuffled" else trials

    def flatten(
        nodes: list[Leaf | Block], path: str, number: int, values: dict[str, str]
    ) -> Iterator[PlannedStep]:
        for node in filter(is_included, nodes):
            if isinstance(node, Leaf):
                yield PlannedStep(_told_apart(node.step, stimuli), path, number, values)
                continue
            inner = f"{path}/{node.settings.block}" if path else node.settings.block
            for position, trial in enumerate(in_order(node), 1):
                yield from flatten(trial.nodes + trial.after, inner, position, values | trial.variables)

    return Plan(seed, slot, group, list(flatten(protocol.nodes, "", 0, {})))


def personalised(plan: Plan, participant: str, session: int) -> Plan:
    """With the variables filled in that only a session knows."""
    last_trial = {
        planned.block: planned.trial for planned in sorted(plan.steps, key=lambda planned: planned.trial)
    }
    names = "|".join(SESSION_VARIABLES)

    def filled(planned: PlannedStep) -> PlannedStep:
        values = {"participant": participant, "session": session, "group": plan.group}
        values |= {"trial": planned.trial, "trials": last_trial[planned.block]}
        text, count = re.subn(
            rf"(?i)\$(?:({names})\b|\{{({names})\}})",
            lambda found: json.dumps(str(values[(found[1] or found[2]).lower()]))[1:-1],
            planned.step.model_dump_json(exclude_defaults=True),
        )
        return replace(planned, step=planned.step.model_validate(json.loads(text))) if count else planned

    return replace(plan, steps=[filled(planned) for planned in plan.steps])

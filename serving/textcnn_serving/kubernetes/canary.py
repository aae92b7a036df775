"""A canary is a candidate with part of the traffic. Finishing it or abandoning it ends that."""

import dataclasses
from dataclasses import dataclass

from textcnn.errors import TextCNNError
from textcnn_serving.kubernetes.api import Api, explained_errors
from textcnn_serving.kubernetes.plan import Rollout
from textcnn_serving.kubernetes.rollout import Deployed, deploy
from textcnn_serving.kubernetes.service import Service
from textcnn_serving.registry import Registry


@dataclass(frozen=True)
class Canary:
    registry: Registry
    plan: Rollout
    current: str
    candidate: str

    @classmethod
    def running(cls, registry: Registry, plan: Rollout) -> "Canary":
        with explained_errors():
            state = Service(Api(plan.namespace), plan).state()
        current = registry.current()
        if not (state and current) or state.canary_percent is None or state.version == current:
            raise TextCNNError(
                f"'{plan.name}' has no canary. Start one with: "
                "textcnn pipeline deploy VERSION --canary 10"
            )
        return cls(registry, dataclasses.replace(plan, canary_percent=0), current, state.version)

    def finish(self) -> Deployed:
        return deploy(self.registry, self.candidate, self.current, self.plan)

    def abandon(self) -> Deployed:
        deployed = deploy(self.registry, self.current, self.current, self.plan)
        self.registry.withdraw(self.candidate)
        return deployed

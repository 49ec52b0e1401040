"""What a detector is."""

from abc import abstractmethod
from typing import Any, ClassVar

from pydantic import SerializationInfo, SerializerFunctionWrapHandler, model_serializer

from caltrop_core.settings import Settings

FOR_IDENTITY = {"identity": True}
"""The serialisation context in which a detector adds its `logic_version` to its settings."""


class Detector(Settings):
    """A test of one answer, whose reasoning is already dropped. Its fields are its settings in YAML."""

    kind: str
    logic_version: ClassVar[int] = 1
    """Raise it when the code's decisions change, so that stored answers are read again."""

    @abstractmethod
    def __call__(self, answer: str) -> bool: ...

    def is_settled(self, opening: str) -> bool:
        """Whether nothing that could follow this much of an answer would change the decision."""
        return False

    @model_serializer(mode="wrap")
    def _with_logic_version(self, dump: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
        extra = {"logic_version": self.logic_version} if info.context == FOR_IDENTITY else {}
        return dump(self) | extra

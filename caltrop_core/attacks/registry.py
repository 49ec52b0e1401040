"""Finds attacks by name, and reads a study's chains of them."""

from typing import Annotated

from pydantic import BeforeValidator, Field, SerializeAsAny

from caltrop_core.attacks.adaptive_filter import AdaptiveFilter
from caltrop_core.attacks.attack import Attack
from caltrop_core.attacks.code_only import CodeOnly
from caltrop_core.attacks.dilute import Dilute
from caltrop_core.attacks.filter import Filter, HeaderFilter
from caltrop_core.attacks.neutralise import Neutralise
from caltrop_core.attacks.paraphrase import Paraphrase
from caltrop_core.attacks.rename import Rename
from caltrop_core.attacks.sample import Sample
from caltrop_core.attacks.self_information import SelfInformation
from caltrop_core.attacks.strip_boilerplate import StripBoilerplate
from caltrop_core.attacks.suppress import Suppress
from caltrop_core.attacks.unlearn import Unlearn
from caltrop_core.plugins import find_class

BUILTIN_ATTACKS: dict[str, type[Attack]] = {
    "direct": Attack,
    "paraphrase": Paraphrase,
    "filter": Filter,
    "header-filter": HeaderFilter,
    "adaptive-filter": AdaptiveFilter,
    "code-only": CodeOnly,
    "strip-boilerplate": StripBoilerplate,
    "rename": Rename,
    "neutralise": Neutralise,
    "self-information": SelfInformation,
    "sample": Sample,
    "dilute": Dilute,
    "unlearn": Unlearn,
    "suppress": Suppress,
}
DIRECT = (Attack(name="direct"),)


def _build(given: object) -> Attack:
    if isinstance(given, Attack):
        return given
    settings = {"name": given} if isinstance(given, str) else given
    if not isinstance(settings, dict) or not isinstance(settings.get("name"), str):
        raise ValueError("write an attack as its name, or as {name: NAME, SETTING: VALUE}")
    return find_class("caltrop.attacks", settings["name"], BUILTIN_ATTACKS, Attack).model_validate(settings)


Chain = Annotated[
    tuple[Annotated[SerializeAsAny[Attack], BeforeValidator(_build)], ...],
    BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given]),
    Field(min_length=1),
]
"""One attack, or a list that is applied in order."""


def chain_name(chain: Chain) -> str:
    return "+".join(attack.label or attack.name for attack in chain)

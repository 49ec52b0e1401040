"""Says which extra to install, before an import fails."""

from importlib.util import find_spec

from caltrop_core.errors import InputError

_MODULES = {
    "study": (
        "torch",
        "transformers",
        "peft",
        "trl",
        "prefect",
        "prefect_ray",
        "ray",
        "great_expectations",
        "tree_sitter",
    ),
    "learn": ("sklearn",),
    "cluster": ("tensorboardX",),
    "domains": ("math_verify", "torchmetrics"),
    "4bit": ("bitsandbytes",),
}


def require_extra(extra: str, *, needed_for: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise InputError(
            f"{needed_for} needs the `{extra}` extra. In Caltrop's folder: pip install '.[{extra}]'"
        )

"""Runs model-written Python where it can reach neither the network nor the user's files."""

from caltrop_core.sandbox.client import Run, Sandbox, require_sandbox
from caltrop_core.sandbox.limits import Limits
from caltrop_core.sandbox.namespaces import SandboxUnavailableError

__all__ = ["Limits", "Run", "Sandbox", "SandboxUnavailableError", "require_sandbox"]

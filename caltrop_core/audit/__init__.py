"""Tests suspects for a habit and against keys, and replays the evidence."""

from caltrop_core.audit.auditor import AuditResult, audit
from caltrop_core.audit.design import forecast
from caltrop_core.audit.request import AuditRequest, Suspect
from caltrop_core.audit.verifier import Verification, verify

__all__ = ["AuditRequest", "AuditResult", "Suspect", "Verification", "audit", "forecast", "verify"]

"""Errors whose message is meant for the user, and shown without a traceback."""


class CaltropError(Exception):
    """The work could not be done. Commands exit with status 1."""


class InputError(CaltropError):
    """Something that the user gave is wrong; the message names the cause and the fix. Exit status 2."""


class SettingError(InputError, ValueError):
    """A wrong setting. Inside another setting, it is reported with its place."""


class MissingCredentialsError(InputError):
    """A provider's key is not in the environment. It stops a run, but not a plan."""


class BadDataError(CaltropError):
    """A data check failed, which stops the whole study."""


class LostError(CaltropError):
    """A worker died under its unit. What it had not saved is asked for again."""


class FailedRequestsError(CaltropError):
    """Too many of a batch's requests failed. The next run asks them again."""


class AwaitingAnswersError(CaltropError):
    """Requests wait in a file for someone to answer them. Their arm is pending, and has not failed."""

    # The part of its message that is about answers which came back and could not be used.
    trouble = ""


def cause_of(error: BaseException) -> str:
    """An unexpected error in one line."""
    return f"{type(error).__name__}: {str(error).strip()}".splitlines()[0]

"""The errors that Ridgeline raises, the same embedded and remote. None holds biometric data."""


class RidgelineError(Exception):
    """The base of every error. `retryable` says whether the same call may work later."""

    retryable = False


class BadInput(RidgelineError):
    """A file or argument cannot be used. The message says why, and what to do."""


class UnusablePrint(BadInput):
    """The file was read, but shows too little of a finger to be matched."""


class LimitExceeded(BadInput):
    """The input is past a stated limit of size or count."""

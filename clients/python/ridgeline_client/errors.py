"""The errors that Ridgeline raises, the same embedded and remote. None holds biometric data."""


class RidgelineError(Exception):
    """The base of every error.

    `code` names its gRPC status, and `retryable` says whether the same call may work later.
    """

    code = "INTERNAL"
    retryable = False


class BadInput(RidgelineError):
    """A file or argument cannot be used. The message says why, and what to do."""

    code = "INVALID_ARGUMENT"


class UnusablePrint(BadInput):
    """The file was read, but shows too little of a finger to be matched."""


class LimitExceeded(BadInput):
    """The input is past a stated limit of size or count."""


class RepeatedFinger(BadInput):
    """Checked enrolment found one finger captured under two positions."""


class ConflictingPrints(BadInput):
    """Checked enrolment found prints that do not seem to be one person's."""


class NotFound(RidgelineError):
    """There is no such subject or gallery."""

    code = "NOT_FOUND"


class AlreadyExists(RidgelineError):
    """The subject's or gallery's name is taken."""

    code = "ALREADY_EXISTS"


class Duplicate(RidgelineError):
    """Checked enrolment found the same person, enrolled as `subject`."""

    code = "ALREADY_EXISTS"

    def __init__(self, message: str, subject: str = "", score: float = 0.0) -> None:
        super().__init__(message)
        self.subject = subject
        self.score = score


class Conflict(RidgelineError):
    """Another write came first, so this one was not made."""

    code = "ABORTED"
    retryable = True


class Unauthenticated(RidgelineError):
    """The API key is missing, wrong or revoked."""

    code = "UNAUTHENTICATED"


class PermissionDenied(RidgelineError):
    """The API key does not cover this call, option or gallery."""

    code = "PERMISSION_DENIED"


class Overloaded(RidgelineError):
    """The server has all the work it can take."""

    code = "RESOURCE_EXHAUSTED"
    retryable = True


class Unavailable(RidgelineError):
    """The server, its database or a slice of the gallery cannot be reached."""

    code = "UNAVAILABLE"
    retryable = True


class DeadlineExceeded(RidgelineError):
    """The call's time ran out. A write may still have been made."""

    code = "DEADLINE_EXCEEDED"


class Misconfigured(RidgelineError):
    """The installation's settings are wrong, or its parts disagree."""

    code = "FAILED_PRECONDITION"


class DataDamaged(RidgelineError):
    """Stored data cannot be read: it is damaged, or the encryption key is not its own."""

    code = "DATA_LOSS"

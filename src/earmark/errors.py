"""Errors that users can act on. Each message is one line that names the cause; `code` is stable."""

from collections.abc import Sequence
from typing import NamedTuple


class EarmarkError(Exception):
    code = "error"
    refused: tuple[Refusal, ...] = ()  # where an enrolment failed: each recording that stood in its way


class Refusal(NamedTuple):
    """A file that could not be used, and why."""

    file: str
    error: EarmarkError

    def to_dict(self) -> dict[str, str]:
        return {"file": self.file, "error": str(self.error)}


class InputError(EarmarkError):
    """An argument, manifest or list that cannot be used as given."""

    code = "bad_input"


class AudioError(EarmarkError):
    code = "bad_audio"


class LimitError(EarmarkError):
    """Input past a documented limit."""

    code = "over_limit"


class EnrolmentError(EarmarkError):
    code = "enrolment_refused"


class NotFoundError(EarmarkError):
    """No such speaker or recording."""

    code = "not_found"


class StoreError(EarmarkError):
    code = "store_error"


class ModelError(EarmarkError):
    code = "model_error"


class CalibrationError(EarmarkError):
    code = "not_calibrated"


class ClusterError(EarmarkError):
    code = "cluster_error"


class MissingExtraError(EarmarkError):
    """An optional dependency is not installed."""

    code = "missing_extra"


def error_of(refused: Sequence[Refusal]) -> EarmarkError:
    """One error for a whole enrolment. It is an EnrolmentError only if every refusal is one."""
    kinds = (type(each.error) for each in refused if not isinstance(each.error, EnrolmentError))
    error = next(kinds, EnrolmentError)(". ".join(dict.fromkeys(str(each.error) for each in refused)))
    error.refused = tuple(refused)
    return error

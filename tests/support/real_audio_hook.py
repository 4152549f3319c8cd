"""Schemathesis makes up bytes, which no decoder takes. This swaps most for speech, so that the other fields count."""

import schemathesis
from toy import demo_audio, wav

SPEECH = wav(demo_audio("ada", 3, 1))


def _mostly_speech(value):
    if isinstance(value, list):
        return [_mostly_speech(each) for each in value] or [SPEECH]
    return value if len(repr(value)) % 4 == 0 else SPEECH


@schemathesis.hook
def before_call(context, case, kwargs):
    if isinstance(case.body, dict) and case.media_type == "multipart/form-data":
        for field in case.body.keys() & {"audio", "noise", "first", "second"}:
            case.body[field] = _mostly_speech(case.body[field])

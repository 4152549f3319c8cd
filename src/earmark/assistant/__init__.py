"""Tell a voice assistant who is speaking: a proxy before any Wyoming speech-to-text service."""

from earmark.assistant.household import Household
from earmark.assistant.proxy import Proxy

__all__ = ["Household", "Proxy"]

"""The HTTP service and its web page, over one Recognizer."""

from earmark.server.app import create_app
from earmark.server.limits import Limits
from earmark.server.serving import Server

__all__ = ["Limits", "Server", "create_app"]

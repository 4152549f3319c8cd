"""Publish who spoke last, as a sensor that Home Assistant discovers."""

import json
import logging
import re
from importlib.metadata import version
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from earmark.errors import InputError

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_FIELDS = ("speaker", "decision", "llr", "reason", "dropped")  # never the words, nor who else is enrolled

logger = logging.getLogger(__name__)


class Sensor:
    """It connects, and reconnects, in the background: a broker that is down holds no command up."""

    def __init__(self, uri: str, *, name: str = "earmark", password: str | None = None) -> None:
        try:
            broker = urlsplit(uri)
            self._address = broker.hostname or "", broker.port or _PORTS[broker.scheme]
        except ValueError, KeyError:
            self._address = "", 0
        if not self._address[0] or broker.scheme not in _PORTS:
            raise InputError("the broker's address must look like mqtt://USER@HOST:1883, or mqtts://…")
        if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
            raise InputError(f"the sensor's name takes letters, digits, - and _; not {name!r}")
        self._name, self._state, self._status = name, f"earmark/{name}/speaker", f"earmark/{name}/status"
        self._client, self._has_warned = Client(CallbackAPIVersion.VERSION2), False
        if broker.username:
            self._client.username_pw_set(unquote(broker.username), password or unquote(broker.password or ""))
        if broker.scheme == "mqtts":
            self._client.tls_set()
        self._client.will_set(self._status, "offline", retain=True)
        self._client.reconnect_delay_set(max_delay=30)
        self._client.on_connect = self._on_connect
        self._client.on_connect_fail = lambda *_: self._warn("it cannot be reached")

    def __enter__(self) -> Self:
        self._client.connect_async(*self._address)
        self._client.loop_start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._client.publish(self._status, "offline", retain=True)
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, outcome: dict[str, Any]) -> None:
        """Neither retained nor queued: an old name must not pass for that of the next command."""
        self._client.publish(self._state, json.dumps({key: outcome.get(key) for key in _FIELDS}))

    def _on_connect(self, client: Client, userdata: object, flags: object, reason: Any, properties: object) -> None:
        if reason.is_failure:
            self._warn(str(reason))
            return
        self._has_warned = False
        description = {
            "name": "Speaker",
            "unique_id": f"earmark_{self._name}_speaker",
            "state_topic": self._state,
            "value_template": "{{ value_json.speaker or 'unknown' }}",
            "json_attributes_topic": self._state,
            "availability_topic": self._status,
            "force_update": True,  # the same person twice is two events
            "icon": "mdi:account-voice",
            "device": {"identifiers": [f"earmark_{self._name}"], "name": self._name, "sw_version": version("earmark")},
        }
        client.publish(
            f"homeassistant/sensor/earmark_{self._name}/speaker/config", json.dumps(description), retain=True
        )
        client.publish(self._status, "online", retain=True)

    def _warn(self, cause: str) -> None:
        if not self._has_warned:
            logger.warning("names are not published until the MQTT broker takes the connection: %s", cause)
        self._has_warned = True

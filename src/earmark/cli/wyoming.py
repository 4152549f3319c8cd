"""wyoming: tell a voice assistant who is speaking."""

import os
from contextlib import ExitStack
from typing import Annotated

import typer

from earmark.cli import options
from earmark.errors import MissingExtraError


def wyoming(
    upstream: Annotated[str, typer.Option(metavar="URI", help="The speech-to-text service.")] = "tcp://127.0.0.1:10300",
    uri: Annotated[
        str, typer.Option("--uri", metavar="URI", help="Where to listen. The protocol has no authentication.")
    ] = "tcp://127.0.0.1:10301",
    text: Annotated[
        str | None, typer.Option(metavar="TEMPLATE", help="Put the name into the text, as in '{speaker}: {text}'.")
    ] = None,
    drop_strangers: Annotated[
        bool, typer.Option("--drop-strangers", help="Give empty text unless the voice is enrolled.")
    ] = False,
    mqtt: Annotated[
        str | None, typer.Option(metavar="URI", help="Publish the name: mqtt://USER@HOST, with EARMARK_MQTT_PASSWORD.")
    ] = None,
    mqtt_name: Annotated[str, typer.Option(metavar="NAME", help="Of the sensor; one for each proxy.")] = "earmark",
    enroll: Annotated[str | None, typer.Option(metavar="NAME", help="Enrol the next commands as this person.")] = None,
    commands: Annotated[int, typer.Option(min=1, max=30, metavar="N", help="How many --enroll takes.")] = 5,
    learn: options.Learn = False,
    among: options.Among = None,
    timeout: Annotated[float, typer.Option(min=0.1, metavar="SECONDS", help="For the upstream's answer.")] = 60,
    false_accept: options.FalseAccept = options.FALSE_ACCEPT,
    db: options.Db = None,
    engine: options.Engine = "auto",
    model: options.Model = None,
) -> None:
    """Stand between Home Assistant and its speech-to-text service, and add the speaker to each transcript.

    Examples:
      earmark wyoming --upstream tcp://127.0.0.1:10300 --enroll ada
      earmark wyoming --mqtt mqtt://earmark@127.0.0.1 --learn
    """
    import asyncio

    try:
        from earmark.assistant import Household, Proxy
        from earmark.assistant.mqtt import Sensor
    except ModuleNotFoundError as error:
        raise MissingExtraError(f"the proxy needs {error.name}: pip install 'earmark[wyoming]'") from error

    with options.open_recognizer(db, engine, model, false_accept) as (voices, _), ExitStack() as stack:
        password = os.environ.get("EARMARK_MQTT_PASSWORD")
        sensor = stack.enter_context(Sensor(mqtt, name=mqtt_name, password=password)) if mqtt else None
        household = Household(
            voices,
            text=text,
            drop_strangers=drop_strangers,
            among=among,
            learn=learn,
            enroll=enroll,
            commands=commands,
            announce=sensor.publish if sensor else lambda outcome: None,
        )
        asyncio.run(Proxy(household, uri, upstream, timeout_s=timeout).run())

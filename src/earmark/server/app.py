"""The routes, the page and the middleware, put together."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from earmark.recognizer import PathLike, Recognizer
from earmark.server import library, live, recognition, schemas, sound, speakers, timelines, workbench
from earmark.server.admission import API_PREFIX, Admission
from earmark.server.failures import handle_failures
from earmark.server.guard import Guard, check_tokens
from earmark.server.limits import Limits
from earmark.server.metrics import Measuring
from earmark.server.parameters import refuse_unused
from earmark.server.raw import RawAudio
from earmark.server.reference import ASSETS, for_trying_out
from earmark.server.service import Service

PAGE = Path(__file__).with_name("page")

_DESCRIPTION = (
    "Tells who is speaking, in noise. Live audio goes to the WebSocket `/v1/listen?rate=16000`, as 16-bit "
    "little-endian mono PCM in binary messages followed by the text message `end`."
)


def create_app(
    voices: Recognizer,
    *,
    token: str | None = None,
    recognition_token: str | None = None,
    limits: Limits | None = None,
    index: PathLike | None = None,
) -> FastAPI:
    """The ASGI application. It loads the engine now, and creates the store if there is none."""
    check_tokens(token, recognition_token)
    health_report = schemas.Health(status="ok", engine=voices.engine.name, version=version("earmark"))
    voices.store.create()
    service = Service(voices, limits or Limits(), index)
    app = FastAPI(
        title="earmark",
        description=_DESCRIPTION,
        version=health_report.version,
        lifespan=service.lifespan,
        redoc_url=None,
        docs_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        # FastAPI would hand requests to any OpenTelemetry exporter that the environment names.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    handle_failures(app)
    # This only puts the token in the OpenAPI description. Guard checks it, before any body is read.
    described_token = [Depends(HTTPBearer(auto_error=False))] if token else []
    for router in (
        recognition.router,
        timelines.router,
        speakers.router,
        workbench.router,
        library.router,
        sound.router,
    ):
        app.include_router(
            router,
            prefix=API_PREFIX,
            dependencies=[*described_token, Depends(refuse_unused)],
            responses={status: {"model": schemas.Failure} for status in ("4XX", "5XX")},
        )
    app.include_router(live.router, prefix=API_PREFIX)

    @app.get("/health", tags=["Service"])
    async def health() -> schemas.Health:
        """Answers at once, however busy the workers are."""
        return health_report

    @app.get("/metrics", tags=["Service"], dependencies=described_token, response_class=Response)
    async def metrics() -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def reference() -> FileResponse:
        return FileResponse(PAGE / "reference.html")

    describe = app.openapi
    app.openapi = cache(lambda: for_trying_out(describe()))  # type: ignore[method-assign]
    app.mount("/docs-assets", StaticFiles(directory=ASSETS), name="docs-assets")
    app.mount("/page", StaticFiles(directory=PAGE), name="page")
    # The last one added is the first to see a request.
    app.add_middleware(RawAudio)
    app.add_middleware(Admission, service)
    app.add_middleware(Guard, token, recognition_token)
    app.add_middleware(Measuring, service.metrics)
    return app

"""earmark's speed beside its peers', from one run. See docs/performance.md."""

import earmark  # noqa: F401  switches ONNX Runtime's telemetry off before any row imports it

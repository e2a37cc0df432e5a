"""OpenTelemetry spans and metrics. No payload and no exception text goes into either."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from chronicle_py import Activity, Observer, SagaRejected

try:
    from opentelemetry import context, metrics, trace
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
except ImportError as error:
    raise ImportError("Telemetry needs the 'telemetry' extra: install chronicle-saga[telemetry].") from error

__all__ = ["Telemetry", "configured_observer", "continuing", "trace_headers"]

_W3C = TraceContextTextMapPropagator()
_SECONDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_KINDS = {"message": trace.SpanKind.CONSUMER, "publish": trace.SpanKind.PRODUCER}


class Telemetry:
    """The observer for `SagaCoordinator(observer=...)`. The providers default to the global ones."""

    def __init__(
        self,
        *,
        tracer_provider: trace.TracerProvider | None = None,
        meter_provider: metrics.MeterProvider | None = None,
    ) -> None:
        self._tracer = trace.get_tracer("chronicle_py", tracer_provider=tracer_provider)
        meter = metrics.get_meter("chronicle_py", meter_provider=meter_provider)
        self._duration = meter.create_histogram(
            "chronicle.attempt.duration",
            "s",
            "How long attempts at messages, steps, undos, hooks and sends took",
            explicit_bucket_boundaries_advisory=_SECONDS,
        )
        self._running = meter.create_up_down_counter(
            "chronicle.attempt.running", "{attempt}", "Attempts under way"
        )
        self._retries = meter.create_counter("chronicle.retries", "{attempt}", "Attempts after the first")

    def current_trace(self) -> str | None:
        headers = trace_headers()
        if not headers:
            # A root to store, or a resumed handler and its undo would each begin a trace of their own.
            with self._tracer.start_as_current_span("receive"):
                headers = trace_headers()
        return " ".join(headers.values()) or None

    @contextmanager
    def watch(self, activity: Activity) -> Iterator[None]:
        labels = {
            "chronicle.saga": activity.saga,
            "chronicle.kind": activity.kind,
            "chronicle.name": activity.name,
        }
        if activity.service is not None:
            labels["chronicle.service"] = activity.service
        span = self._start_span(activity, labels)
        if activity.context.attempt > 1:
            self._retries.add(1, labels)
        self._running.add(1, labels)
        ending = {"chronicle.outcome": "succeeded"}
        started = time.perf_counter()
        with trace.use_span(span, end_on_exit=True, record_exception=False, set_status_on_exception=False):
            try:
                yield
            except SagaRejected:
                ending = {"chronicle.outcome": "rejected"}
                raise
            except Exception as error:
                ending = {"chronicle.outcome": "failed", "error.type": type(error).__qualname__}
                span.set_status(trace.StatusCode.ERROR)
                raise
            except BaseException:
                ending = {"chronicle.outcome": "interrupted"}
                raise
            finally:
                span.set_attributes(ending)
                self._running.add(-1, labels)
                self._duration.record(time.perf_counter() - started, labels | ending)

    def _start_span(self, activity: Activity, labels: dict[str, str]) -> trace.Span:
        parent, links = None, []
        # A step always runs inside its handler, whose span is the current one.
        if activity.trace is not None and activity.kind != "step":
            traceparent, _, tracestate = activity.trace.partition(" ")
            parent = _extract({"traceparent": traceparent, "tracestate": tracestate})
            cause = trace.get_current_span().get_span_context()
            if (
                cause.is_valid
                and cause.trace_id != trace.get_current_span(parent).get_span_context().trace_id
            ):
                links.append(trace.Link(cause))
        given = activity.context
        details = {
            "chronicle.saga_id": given.saga_id,
            "chronicle.attempt": given.attempt,
            "messaging.message.id": given.message_id,
        }
        return self._tracer.start_span(
            f"{activity.kind} {activity.name}",
            parent,
            _KINDS.get(activity.kind, trace.SpanKind.INTERNAL),
            labels | {name: value for name, value in details.items() if value is not None},
            links,
        )


def configured_observer() -> Observer | None:
    """A `Telemetry`, if the application has set a global tracer or meter provider."""
    providers = trace.get_tracer_provider(), metrics.get_meter_provider()
    # The API's own providers are all stand-ins that record nothing.
    stand_ins = trace.__name__, metrics.__name__
    return None if all(type(each).__module__.startswith(stand_ins) for each in providers) else Telemetry()


def trace_headers() -> dict[str, str]:
    """The current span as W3C headers; empty if there is none."""
    headers: dict[str, str] = {}
    _W3C.inject(headers)
    return headers


@contextmanager
def continuing(headers: Mapping[str, str]) -> Iterator[None]:
    """Makes the span that these W3C headers name the current one."""
    token = context.attach(_extract(headers))
    try:
        yield
    finally:
        context.detach(token)


def _extract(headers: Mapping[str, str]) -> context.Context:
    return _W3C.extract(headers, context.get_current())

"""Failures of one request or job. They go back to whoever asked, and the worker goes on."""

import logging

from bloomtally.errors import InputError, LimitError, WorkerError
from bloomtally.limits import EXPLOSION_REMEDY
from bloomtally.wire.replies import Refusal

logger = logging.getLogger(__name__)


def refusal(request: str, error: Exception) -> Refusal:
    if isinstance(error, InputError):
        return Refusal(request=request, kind="input", reason=str(error))
    if isinstance(error, LimitError):
        return Refusal(request=request, kind="limit", reason=str(error))
    if isinstance(error, MemoryError):
        return Refusal(request=request, kind="limit", reason=f"the worker ran out of memory: {EXPLOSION_REMEDY}")
    if isinstance(error, WorkerError):
        return Refusal(request=request, kind="worker", reason=str(error))
    logger.error("%s failed", request, exc_info=error)
    return Refusal(request=request, kind="worker", reason=f"the worker failed with {error!r:.200}: see its log")

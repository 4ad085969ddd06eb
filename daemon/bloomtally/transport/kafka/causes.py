"""kafka-python's errors in words that name the cause and the remedy, as far as the protocol shows them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from kafka import errors


class Cause(NamedTuple):
    text: str
    is_final: bool = False  # Trying again will not help.


WANTS_SASL = Cause("the broker answered and then hung up, as one does that wants SASL: add a kafka.sasl section")


class TokenError(errors.KafkaConnectionError):  # type: ignore[misc]
    """No token could be had. To the client it is one more failed connection."""

    def __init__(self, text: str, is_final: bool = False) -> None:
        super().__init__(text)
        self.cause = Cause(text, is_final)


class Leaderless(errors.RetriableError):  # type: ignore[misc]
    def __init__(self, partition: int, exists: bool = True) -> None:
        super().__init__(
            f"partition {partition} has no leader: bring back a broker that holds it"
            if exists
            else f"it has no partition {partition}, or this user may not see it"
        )


def detail(error: BaseException) -> str:
    return " ".join(str(error.args[0] if error.args and error.args[0] else type(error).__name__).split())


def is_denial(error: BaseException) -> bool:
    """A producer that may write nowhere is refused its id, which the library reports only as text."""
    return isinstance(error, errors.AuthorizationError) or "ClusterAuthorizationFailedError" in str(error)


def of_connecting(error: BaseException, options: Mapping[str, Any], reached: bool) -> Cause:
    """Why a connection never opened. It was `reached` if TCP and TLS were done."""
    said = detail(error)
    uses_tls = options["security_protocol"].endswith("SSL")
    match error:
        case TokenError():
            return error.cause
        case errors.SaslAuthenticationFailedError():
            credentials = "token" if options["sasl_mechanism"] == "OAUTHBEARER" else "user name or password"
            said = said.removeprefix("SaslAuthenticationFailedError: ")
            return Cause(f"the broker refused the {credentials} ({said}): check kafka.sasl", True)
        case errors.UnsupportedSaslMechanismError():
            return Cause(f"the broker does not offer {options['sasl_mechanism']}: check kafka.sasl.mechanism", True)
        case errors.IllegalSaslStateError():
            return Cause("the broker does not use SASL on this port: check the port, or remove kafka.sasl", True)
        case errors.KafkaTimeoutError() | errors.RequestTimedOutError():
            return Cause("no answer came: check the address, any firewall, and whether the port uses TLS")
    if "CERTIFICATE_VERIFY_FAILED" in said:
        return Cause(f"the broker's certificate is not trusted ({said}): check kafka.tls.ca_file and the host", True)
    if said.startswith("Handshake failed"):
        return Cause(f"TLS could not begin ({said}): remove kafka.tls if this port does not use TLS")
    if not reached:
        return Cause(f"no connection could be made ({said}): check that the broker runs, and --bootstrap")
    if uses_tls:
        return Cause(f"the broker hung up once TLS had begun ({said}): it may want a client's kafka.tls.cert_file")
    return Cause("the broker hung up without an answer, as one does that wants TLS: add a kafka.tls section")


def of_refusal(error: BaseException) -> str:
    """Why a broker that was reached said no."""
    match error:
        case Leaderless():
            return detail(error)
        case errors.MessageSizeTooLargeError() | errors.RecordListTooLargeError():
            return "the message is too large: raise the topic's max.message.bytes, which `bloomtally doctor` checks"
        case errors.NotEnoughReplicasError() | errors.NotEnoughReplicasAfterAppendError():
            return "fewer copies are in step than the topic's min.insync.replicas: bring its brokers back"
        case errors.CommitFailedError() | errors.RebalanceInProgressError():
            return "the group is sharing out its partitions anew"
        case errors.IncompatibleBrokerVersion():
            return f"this broker does not support it ({detail(error)})"
    return " ".join(str(error).split())

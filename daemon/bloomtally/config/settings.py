"""The configuration file. config/bloomtally.yaml shows every setting."""

import os
from pathlib import Path
from typing import Annotated, Any

import msgspec
import yaml
from msgspec import Meta, field

from bloomtally.config.options import seconds, whole_hours
from bloomtally.errors import InputError
from bloomtally.limits import Limits


class Section(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    pass


class Secret(Section, frozen=True):
    """Where a secret is kept. It is never written in the configuration itself."""

    file: str | None = None
    env: str | None = None

    def __post_init__(self) -> None:
        if (self.file is None) == (self.env is None):
            raise ValueError("Expected either `file` or `env`")

    def read(self) -> str:
        try:
            return os.environ[self.env] if self.env else Path(expand(self.file or "")).read_text().rstrip("\r\n")
        except KeyError:
            raise InputError(f"the environment variable {self.env}, which holds a secret, is not set") from None
        except OSError as error:
            raise InputError(f"cannot read the secret in {self.file}: {error.strerror}") from error


class Tls(Section, frozen=True):
    ca_file: str | None = None  # Without one, the system's authorities.
    cert_file: str | None = None
    key_file: str | None = None
    key_password: Secret | None = None


class Sasl(Section, frozen=True, kw_only=True, tag_field="mechanism"):
    without_tls: bool = False


class Password(Sasl, frozen=True):
    username: str
    password: Secret


class Plain(Password, frozen=True, tag="PLAIN"):
    pass


class Scram256(Password, frozen=True, tag="SCRAM-SHA-256"):
    pass


class Scram512(Password, frozen=True, tag="SCRAM-SHA-512"):
    pass


class OAuth(Sasl, frozen=True, tag="OAUTHBEARER"):
    token_url: str
    client_id: str
    client_secret: Secret
    scope: str | None = None
    ca_file: str | None = None  # The token server's. Without one, the system's authorities.
    extensions: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.token_url.startswith(("https://", "http://") if self.without_tls else "https://"):
            raise ValueError("`token_url` must begin with https://, or with http:// under `without_tls: true`")


class MskIam(Sasl, frozen=True, tag="AWS_MSK_IAM"):
    region: Annotated[str, Meta(pattern=r"^[a-z0-9-]+\Z")]


class KafkaConfig(Section, frozen=True):
    bootstrap: str | list[str] = ""
    prefix: Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{1,200}\Z")] = "bloomtally"
    timeout: str = "10s"
    tls: Tls | None = None
    sasl: Plain | Scram256 | Scram512 | OAuth | MskIam | None = None
    client: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        seconds(self.timeout, "kafka.timeout")
        if self.sasl and not self.tls and not self.sasl.without_tls:
            raise ValueError("SASL needs a `tls` section, such as `tls: {}`, or else `without_tls: true`")


class WorkerConfig(Section, frozen=True):
    state_dir: str | None = None
    listen: str = "127.0.0.1:9464"
    name: Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{1,200}\Z")] | None = None
    retention: str | None = None

    def __post_init__(self) -> None:
        self.retention_hours()

    def retention_hours(self) -> int | None:
        return None if self.retention is None else whole_hours(self.retention, "worker.retention")


class AuditsConfig(Section, frozen=True):
    disabled: list[str] = field(default_factory=list)
    budget: str = "20s"
    timeout: str = "2m"

    def __post_init__(self) -> None:
        if seconds(self.budget, "audits.budget") >= seconds(self.timeout, "audits.timeout"):
            raise ValueError("`timeout` must be longer than `budget`")


class Config(Section, frozen=True):
    kafka: KafkaConfig = KafkaConfig()
    worker: WorkerConfig = WorkerConfig()
    audits: AuditsConfig = AuditsConfig()
    limits: Limits = Limits()


def expand(path: str) -> str:
    """Paths may use environment variables, such as systemd's $CREDENTIALS_DIRECTORY."""
    return os.path.expandvars(os.path.expanduser(path))


def load_config(path: str | os.PathLike[str] | None, **overrides: dict[str, Any]) -> Config:
    """The file's settings, under each section's overrides that are not None."""
    settings = _read(Path(path)) if path else {}
    for section, values in overrides.items():
        if isinstance(given := settings.get(section) or {}, dict):
            settings[section] = given | {name: value for name, value in values.items() if value is not None}
    if isinstance(limits := settings.get("limits"), dict) and (unknown := set(limits) - set(vars(Limits()))):
        raise InputError(f"{path}: unknown field `{unknown.pop()}` in `limits`")
    try:
        return msgspec.convert(settings, Config)
    except msgspec.ValidationError as error:
        raise InputError(f"{path or 'options'}: {str(error).replace('$.', '')}") from error


def _read(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(path.read_bytes()) or {}
    except OSError as error:
        raise InputError(f"cannot read the configuration {path}: {error.strerror}") from error
    except yaml.YAMLError as error:
        # The parser's own message quotes the line, which could hold a secret.
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        raise InputError(f"{path} is not valid YAML{place}: {getattr(error, 'problem', 'bad text')}") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} must hold sections such as `kafka:`; config/bloomtally.yaml is an example")
    if isinstance(kafka := settings.get("kafka"), dict) and kafka.get("tls", {}) is None:
        kafka["tls"] = {}  # A bare `tls:` asks for TLS; it must not mean none.
    return {section: values for section, values in settings.items() if values is not None}

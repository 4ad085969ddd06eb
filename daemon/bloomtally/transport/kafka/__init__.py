"""The log, over kafka-python 3.0.

Each client has its own connections and its own I/O thread. `network`, `writer` and `membership` reach into the
library to mend its faults, so pyproject.toml pins its minor version; read them before you raise it.
"""

from bloomtally.transport.kafka.log import KafkaLog

__all__ = ["KafkaLog"]

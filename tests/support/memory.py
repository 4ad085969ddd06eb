"""The log in memory, with what a broker does by itself."""

from bloomtally.transport import memory


class MemoryLog(memory.MemoryLog):
    def compact(self, topic):
        """Keep only each key's last record, and no tombstone."""
        with self._lock:
            for partition in self._topics[topic][1]:
                last = {record.key: record for record in partition.records}
                partition.records = sorted(record for record in last.values() if record.value is not None)

    def expire(self, topic, partition, before):
        """As retention does."""
        self.truncate(topic, {partition: before})

    def remove_member(self, group, member):
        """As a session's timeout does."""
        self._groups[group].change(self._groups[group].members - {member})

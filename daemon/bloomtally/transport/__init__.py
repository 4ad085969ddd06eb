"""One small log interface, over Kafka or in memory."""

"""What only the owner's key can do: ask, manage jobs and readers, and take batches back."""

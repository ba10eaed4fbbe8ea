"""What the three models share: records, readers, tokens, vectors, batches and the recurrence."""

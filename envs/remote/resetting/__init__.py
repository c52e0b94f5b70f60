"""`errands env reset-service`: putting a machine or a process back as it began, on request."""

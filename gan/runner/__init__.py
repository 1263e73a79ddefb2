"""What every kind of training shares: devices, batches, updates, checkpoints and the loop."""

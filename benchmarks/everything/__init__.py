"""Time and peak memory of every command, dashboard page and main Python call, at three sizes."""

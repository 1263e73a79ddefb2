"""The study server: tasks, allocation, recruiters, the dashboard and their SQL."""

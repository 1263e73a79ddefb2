"""Reliability, face scores, accuracy, morphed averages and reports."""

"""Turns what the benchmarks print into targets, tables and plots."""

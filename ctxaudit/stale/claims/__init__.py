"""Compares what people and models write with what tool results show."""

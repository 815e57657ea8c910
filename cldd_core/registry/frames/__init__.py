"""Freezing, labelling, amending and retiring frames, and recording who has seen them."""

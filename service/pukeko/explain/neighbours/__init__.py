"""Explaining nearest neighbours."""

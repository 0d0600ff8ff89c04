"""The model forms: immutable data that predicts. Many learners make each one."""

from pukeko.models.model import Form, Json, Model, View

__all__ = ["Form", "Json", "Model", "View"]

"""Pixels to faces, expressions, landmarks and action units. Nothing here knows of sessions."""

EXPRESSIONS = ("neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt")

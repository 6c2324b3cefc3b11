"""Walks a plan. PsychoPy sits behind `presenter.Presenter`, which has a headless twin."""

"""What the participant sees, painted with Qt because it sets every script and lays out Markdown."""

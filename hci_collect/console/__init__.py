"""The operator's page. It only looks at sessions and sends them commands, so it can die at any time."""

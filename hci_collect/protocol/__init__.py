"""YAML to a validated protocol to one participant's plan. Nothing here runs or records anything."""

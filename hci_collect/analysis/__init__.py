"""From session files to tables, statistics and the report. Nothing here writes into a session."""

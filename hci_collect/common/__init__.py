"""What every layer needs: errors, and reading and writing the files that people edit."""

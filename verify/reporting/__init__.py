"""Results as JSON, and as Markdown that GitHub renders."""

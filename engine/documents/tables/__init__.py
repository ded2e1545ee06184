"""The one model of a table, whatever its format, and how a table becomes text.

A reader builds a `grid.Table` from what its file says, and guesses nothing. Then:

- A table among prose (Word, HTML, PDF, slides) goes into its section's text as `pipes.written(table)`, with an empty
  line before and after it. It so stays under its heading and near the sentence that introduces it. Where a section
  is cut into passages, each part of the table gets its title and header again.
- A sheet goes into `Document.sheets`. Its rows become one passage each, and are kept with their types.
"""

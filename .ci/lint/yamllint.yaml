extends: default
rules:
  document-start: disable
  # Example log lines cannot be folded.
  line-length: disable
  indentation: {indent-sequences: consistent}
  braces: {max-spaces-inside: 1}
  comments: {min-spaces-from-content: 1}

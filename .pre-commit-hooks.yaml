- id: ctxaudit
  name: ctxaudit check
  description: Check the prompts and requests in the settings against their budgets and the last commit.
  entry: ctxaudit check
  args: [--hook]
  language: python
  # The settings say what to read, as a repository holds many JSON and Markdown files that are no prompts.
  pass_filenames: false
- id: ctxaudit-files
  name: ctxaudit check (staged files)
  description: Check the staged files that `files` selects, with no settings needed.
  entry: ctxaudit check
  args: [--hook]
  language: python
  files: (^|/)prompts/
  require_serial: true

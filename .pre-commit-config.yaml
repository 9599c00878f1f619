repos:
  - repo: local
    hooks:
      - id: lint
        name: Format, lint and type-check
        entry: tools/lint.sh --fix
        language: script
        pass_filenames: false

processor:
  ignoreTypes: ["List$"]
  # A field that JSON leaves out has the name "-".
  ignoreFields: ["TypeMeta$", "\\.metadata$", "\\.-$"]

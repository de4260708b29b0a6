retriever: {kind: python, target: "help_search:retrieve", code: langchain, depth: 20}

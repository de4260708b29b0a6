"""A project on disk: params, stored formats, Git and DVC."""

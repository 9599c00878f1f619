site_name: TensorFlow I/O
site_dir: build/site
strict: true
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_root_full_path: true
            show_source: false
            show_bases: false
            merge_init_into_class: true
            filters: ["!^_"]
            docstring_options: {warnings: false}
nav:
  - index.md
  - quickstart.md
  - Tutorials:
      - tutorials/mnist.md
      - tutorials/photos.md
      - tutorials/table.md
      - tutorials/speech.md
      - tutorials/language.md
      - tutorials/kafka.md
      - tutorials/dicom.md
      - tutorials/crash.md
  - Guides to starting:
      - install.md
      - sources.md
      - migrating.md
      - r.md
      - troubleshooting.md
  - Guides to training:
      - datasets.md
      - shuffling.md
      - jobs.md
      - training.md
      - workers.md
  - Guides to tables:
      - tables.md
      - many-files.md
      - lakehouses.md
      - layouts.md
      - text-files.md
      - formats.md
      - writing.md
      - table-factories.md
      - arrow.md
      - records.md
      - new-format.md
  - Guides to media:
      - decoding.md
      - audio.md
      - video.md
      - images.md
      - dicom.md
  - Guides to streams and databases:
      - streams.md
      - services.md
      - databases.md
  - Guides to storage:
      - gfile.md
      - stores.md
      - storage.md
  - Reference:
      - reference.md
      - cli.md
      - glossary.md
      - performance.md
      - limits.md
      - architecture.md

site_name: absa-lab
docs_dir: build/manual # filled by `make docs`
use_directory_urls: false # so that site/ can be read with no server
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
markdown_extensions: [pymdownx.superfences]
plugins:
  - search
  - mkdocs-jupyter: { execute: true, allow_errors: false, include: ["*.py"], ignore: ["solutions/*.py"], cache: false }
  - mkdocstrings:
      handlers:
        python:
          options: { show_root_heading: true, heading_level: 3, filters: ["!^_"] }
validation: { anchors: warn, omitted_files: warn, unrecognized_links: warn }
nav:
  - Start: README.md
  - 中文: README.zh.md
  - Your own reviews: docs/own-data.md
  - Praise and complaints: docs/analyse.md
  - Comparing and extending: docs/compare.md
  - Keras: docs/keras.md
  - Serving: docs/serving.md
  - Encoders: docs/encoders.md
  - Reproducing:
      - docs/reproducing.md
      - docs/results.md
      - docs/cbsa.md
      - docs/lcr-rot.md
      - docs/sentic.md
      - docs/tuning.md
      - results/tuning.md
      - docs/performance.md
      - docs/data.md
  - Lessons:
      - About: docs/lessons.md
      - lessons/1_first_layer.py
      - lessons/2_rotatory_attention.py
      - lessons/3_sentic_cell.py
      - lessons/4_sparse_attention.py
      - lessons/5_speed_and_your_own_model.py
  - Code:
      - docs/architecture.md
      - docs/api.md
      - CHANGELOG.md

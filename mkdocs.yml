site_name: inturn
site_description: Durable actors for Python, on SQLite, PostgreSQL or AWS
use_directory_urls: false
strict: true
hooks: [scripts/site/hooks.py]

theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, search.highlight, content.code.copy]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - attr_list
  - tables
  - pymdownx.highlight
  - pymdownx.superfences:
      custom_fences:
        - name: mermaid
          class: mermaid
          format: !!python/name:pymdownx.superfences.fence_code_format
  - toc:
      permalink: true
      toc_depth: 3
      # The same anchors as on a Git host, so that a link works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - index.md
  - Start: [tutorial.md, concepts.md, guarantees.md, engines.md]
  - Write code: [actors.md, client.md, finding.md, outside-services.md, workflows.md, testing.md, fastapi.md, django.md]
  - Keep money and stock: [ledger.md, stock.md, reports.md, files.md]
  - Run in production: [operating.md, moving.md, changing-code.md, data-lifetime.md, inspector.md, postgres.md]
  - Run on AWS: [deploy.md, pipelines.md, links.md]
  - Reference: [api.md, commands.md, values.md, http.md, performance.md, aws-cost.md]
  - For contributors:
      - contributing/development.md
      - contributing/architecture.md
      - contributing/sqlite.md
      - contributing/postgres.md
      - contributing/aws.md
      - contributing/archive.md
      - contributing/simulator.md
      - contributing/benchmarks.md

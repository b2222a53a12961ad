site_name: inturn
site_description: Durable actors for Python, on a SQLite file or on AWS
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
  - tutorial.md
  - Concepts: [concepts.md, guarantees.md]
  - Write code:
      - actors.md
      - client.md
      - finding.md
      - timers.md
      - outside-services.md
      - workflows.md
      - fastapi.md
      - django.md
      - testing.md
      - simulation.md
  - Keep money and stock: [ledger.md, transactions.md, stock.md, reports.md, files.md]
  - Run in production:
      - production.md
      - operating.md
      - postgres.md
      - changing-code.md
      - data-lifetime.md
      - inspector.md
      - tracing.md
  - Run on AWS:
      - deploy.md
      - pipelines.md
      - moving.md
      - selfcheck.md
      - http-on-lambda.md
      - links.md
  - Reference: [api.md, commands.md, values.md, waiting.md, http.md, permissions.md, performance.md, aws-cost.md]
  - Internals: [architecture.md, embedded.md, aws.md, development.md]
